/// A store while it is unlocked: the engine's database, and the rules that this module installs on it.
package final class OpenStore: Sendable {
  package let database: Database
  /// Holds no credentials.
  package let options: StoreOptions
  package let indexes: IndexObserver = IndexObserver()
  package let changeNotes: ChangeNotes = ChangeNotes()
  package let schema: SchemaCheck
  package let retention: RetentionObserver = RetentionObserver()
  let files: FileObserver = FileObserver()
  let readLog: ReadLog = ReadLog()
  /// The private keys that sessions hold, which closing wipes with the store's own. Nil from then on.
  let privateKeys: Locked<[PrivateKeys.Reference]?> = Locked([])

  /// `connect` opens, creates or repairs the database.
  init(at location: Location, connect: (Configuration) throws -> Database) throws {
    var options = location.options
    options.credentials = Credentials()
    self.options = options
    schema = SchemaCheck(known: options.schemaVersion)
    // Those that may refuse a change come first.
    database = try connect(
      location.configuration(observers: [schema, ErasedUsers(), retention, indexes, files, changeNotes]))
    retention.expiry.attach(to: self)
  }

  static func open(_ location: Location) throws -> OpenStore {
    let opened = try OpenStore(at: location, connect: Database.open)
    do { try opened.database.read(opened.schema.requireKnown) } catch {
      try? opened.close(wait: location.options.wait)
      throw error
    }
    opened.tidy()
    return opened
  }

  /// Removes what has outlived its use. It waits for nobody: whoever is writing now, or comes next, does it.
  private func tidy() {
    guard !options.isReadOnly else { return }
    database.warnIfFails("The chunks of a stored file that was never finished remain.") {
      do { try Uploads.removeAbandoned(in: database, waiting: .zero) } catch  where error.has(.busy) {}
    }
    retention.expiry.runIfDue(waiting: .zero)
  }

  /// Throws only if reads could not be logged. Calls that are still running get `refusal`.
  func close(wait: Duration, refusal: StoreError = .storeClosed) throws {
    guard Cancellation.process.isCancelled else {
      return try close(until: Deadline(after: wait), refusal: refusal)
    }
    // The interrupt is why the store closes. It shortens the wait for other writers, and cancels nothing here.
    try Cancellation.ignoringAll {
      try close(until: Deadline(after: min(wait, .seconds(2))), refusal: refusal)
    }
  }

  private func close(until deadline: Deadline, refusal: StoreError) throws {
    for reference in privateKeys.withLock({ $0.take() }) ?? [] { reference.keys?.wipe() }
    retention.expiry.stop()
    defer { database.close(until: deadline, refusing: refusal) }
    try readLog.close(refusing: refusal, in: database, until: deadline)
  }

  /// Logs reads whose content has not been handed over yet. A read-only handle logs nothing.
  package func logReads(_ events: [AuditEvent], as logging: Scope.ReadLogging) throws {
    guard !events.isEmpty, !options.isReadOnly, logging != .never else { return }
    guard logging == .deferred else { return try readLog.write(events, to: database) }
    for event in events { try readLog.note(event, in: database) }
    readLog.writeSoon(for: self)
  }

  /// Writes the reads that are only noted so far, so that a query of the log finds them.
  package func writeNotedReads() throws { try readLog.write(to: database) }
}
