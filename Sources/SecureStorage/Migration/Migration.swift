import FoundationEssentials

/// The one transaction in which an app brings every owner's records to a new version of its model.
/// It is valid only inside the block that receives it.
public final class Migration {
  /// The version that the records are at; 0 if the store was never migrated.
  public let previousVersion: Int
  private let opened: OpenStore
  fileprivate var writer: WriteTransaction?

  fileprivate init(_ writer: WriteTransaction, of opened: OpenStore, from version: Int) {
    self.writer = writer
    previousVersion = version
    self.opened = opened
  }

  /// Runs `body` on the records that have no owner, and then on each owner's. Private records are left out,
  /// with a warning: the app converts them when their user has logged in.
  public func forEachOwner(_ body: (_ owner: UUID?, _ records: Transaction) throws -> Void) throws {
    guard let writer else {
      throw StoreError(
        .closed, "A migration was used after its block had ended.", hint: "Use it only inside the block.")
    }
    let owners = try writer.catalog.entities(of: .owner).compactMap { UUID(uuidString: $0.address.key) }
      .take()
    for owner in [nil] + owners {
      try Cancellation.check()
      if let owner, try PrivateOwner.user(behind: owner, in: writer.catalog) != nil { continue }
      try Transaction.run(in: writer, of: opened, scope: Scope(owner: owner, options: opened.options)) {
        try body(owner, $0)
      }
    }
  }

  /// Replaces every owner's records under `prefix` by what `convert` makes of them, in bounded memory.
  public func convert<Old: Decodable>(
    _ type: Old.Type, withPrefix prefix: String, _ convert: (Old) throws -> some Encodable
  ) throws {
    try forEachOwner { _, records in
      try records.forEachRecord(withPrefix: prefix) {
        try records.save(convert($0.decode(type)), forKey: $0.key)
      }
    }
  }
}

extension AuditEventType {
  /// The records were brought to a new version of the app's model.
  public static let storeMigrated: Self = "store_migrated"
}

extension SecureStore {
  /// The version of the app's model that the records are at; 0 if the store was never migrated.
  public func schemaVersion() throws -> Int {
    let opened = try opened()
    return try opened.database.read(opened.schema.version)
  }

  /// Brings the records to `version` of the app's model by running `body`, unless they are there already.
  /// It is one transaction over every owner's records, and of several processes exactly one runs it.
  ///
  /// ```swift
  /// try store.migrate(to: 2) { migration in
  ///   try migration.convert(OldProfile.self, withPrefix: "child.profile.") { Profile($0) }
  /// }
  /// ```
  ///
  /// From then on this handle refuses records of a later version, as if it had been opened with
  /// ``StoreOptions/schemaVersion``.
  ///
  /// - Returns: Whether `body` ran.
  /// - Throws: ``StoreError/Code/newerSchema`` if the records are past both `version` and the version in
  ///   the options; or whatever `body` throws, which undoes all of it.
  @discardableResult
  public func migrate(to version: Int, _ body: (Migration) throws -> Void) throws -> Bool {
    guard version > 0 else {
      throw StoreError(.invalidArgument, "A schema version is 1 or more.", hint: "Count the versions from 1.")
    }
    let opened = try opened()
    let newest = max(version, options.schemaVersion ?? 0)
    func isDue(_ stored: Int) throws -> Bool {
      guard stored <= newest else { throw StoreError.newerSchema(stored, than: newest) }
      return stored < version
    }
    for known in [knownSchema, opened.schema.known] { known.withLock { $0 = max($0 ?? 0, newest) } }
    guard try isDue(schemaVersion()) else { return false }
    return try opened.database.write { writer in
      let migration = Migration(writer, of: opened, from: try opened.schema.version(in: writer.base))
      defer { migration.writer = nil }
      guard try isDue(migration.previousVersion) else { return false }
      try opened.changeNotes.whileMigrating { try body(migration) }
      if case let count = try PrivateOwner.recordCount(in: writer.catalog), count > 0 {
        options.onWarning(.privateRecordsSkipped(count, by: "The migration"))
      }
      try writer.write(Bytes(String(version).utf8), to: SchemaCheck.address)
      let details = ["from": String(migration.previousVersion), "to": String(version)]
      try writer.log(AuditEvent(.storeMigrated, details: details))
      return true
    }
  }
}
