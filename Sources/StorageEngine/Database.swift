import FoundationEssentials
import KeyFile
import Primitives

/// One open handle on a store of encrypted entities and catalog values.
///
/// This, `ReadTransaction`, `WriteTransaction` and `Keyspace` are the way into the engine, and `Layers` is how
/// the engine calls back. Every call blocks, and is safe from any thread beside any other process.
package struct Database: Sendable {
  let handle: Handle

  package var id: UUID { handle.layout.id }
  /// As given, without the credentials.
  package var configuration: Configuration { handle.configuration }
  package var paths: StorePaths { handle.paths }
  package var masterKeys: MasterKeys { handle.keys.masterKeys }
  /// Stands for this machine in this store's audit log, and tells nothing about it elsewhere.
  package var deviceID: UUID { handle.deviceID }

  // MARK: Opening and closing

  /// Checks the store against its anchor, and recovers it if it was not closed.
  package static func open(_ configuration: Configuration) throws -> Database {
    Database(handle: try Opening.open(configuration))
  }

  /// The store and its key come to exist only if `populate`, its first transaction, succeeds.
  package static func create(
    _ configuration: Configuration, slot: NewSlot, masterKey: Secret?, from position: StorePosition,
    populate: (WriteTransaction) throws -> Void
  ) throws -> Database {
    let creation = Creation(
      configuration: configuration, slot: slot, masterKey: masterKey, position: position)
    return Database(handle: try creation.run(populate: populate))
  }

  /// Removes the store, its key file and its anchors, and returns the foreign files that it left. `check`
  /// sees the store first, unless its catalog is lost, and throws to keep it.
  package static func destroy(_ configuration: Configuration, after check: (any EntityReader) throws -> Void)
    throws -> [String]
  {
    try Destruction.run(configuration, after: check)
  }

  /// Wipes the keys. Calls that are still running get `refusal`. Trouble is only a warning, since every
  /// commit is durable already.
  package func close(until deadline: Deadline, refusing refusal: StoreError) {
    Cleanup(handle).close(until: deadline, refusing: refusal)
  }

  // MARK: Reading

  /// A short read that holds nothing in place. `body` runs again if a file is replaced under it.
  package func read<Result>(_ body: (ReadTransaction) throws -> Result) throws -> Result {
    try handle.read { try body(ReadTransaction(handle, view: $0, holdsFiles: false)) }
  }

  /// The store as it is now, whose files stay on disk while the result lives. It blocks no writer.
  package func beginRead() throws -> ReadTransaction { try ReadTransaction(holding: handle) }

  /// Calls `wake`, on any thread, when any process may have committed, until the result is released.
  package func observeCommits(_ wake: @escaping @Sendable () -> Void) throws -> CommitListener {
    try handle.commitSignal.listen(in: handle.layout, wake)
  }

  // MARK: Writing

  /// Runs `body` as the store's one write transaction. Returning commits it durably; throwing undoes it.
  @discardableResult
  package func write<Result>(waiting wait: Duration? = nil, _ body: (WriteTransaction) throws -> Result)
    throws -> Result
  {
    try handle.withWriteLock(waiting: wait) { try $0.write(body) }
  }

  /// As `write`, and gives the store as that left it, before any other transaction changes it.
  package func writeAndBeginRead<Result>(_ body: (WriteTransaction) throws -> Result) throws -> (
    Result, ReadTransaction
  ) {
    try handle.withWriteLock { (try $0.write(body), try beginRead()) }
  }

  /// As `write` for a quick, small change, which may run on another thread and share an fsync with others.
  package func writeInGroup(_ body: @escaping @Sendable (WriteTransaction) throws -> Void) throws {
    try handle.commitQueue.submit(to: handle, body)
  }

  package func writeInGroup(_ body: @escaping @Sendable (WriteTransaction) throws -> Void) async throws {
    try await handle.commitQueue.submit(to: handle, body)
  }

  /// Commits audit entries by themselves, without waiting for a write transaction.
  package func log(_ events: [some LoggedEvent], until deadline: Deadline? = nil) throws {
    try Committer.log(events, in: handle, until: deadline)
  }

  /// Throws if the handle is read-only, closed, or has met a failed fsync.
  package func requireWritable() throws { try handle.requireWritable() }

  /// Throws if this thread is inside a write transaction, where a second one would wait for ever.
  package func requireNoOpenWrite() throws { try handle.locks.transaction.refuseNesting() }

  /// Runs a long job of which one runs at a time across all processes, with transactions beside it.
  package func exclusively<Result>(_ job: LongJob, _ body: () throws -> Result) throws -> Result {
    try handle.exclusively(job, body)
  }

  /// For work of several transactions, whose traces others must remove if it dies.
  package func claim() throws -> Claim { try Claim(in: handle.locks) }
  package func isClaimed(_ number: UInt32) throws -> Bool { try handle.locks.isClaimed(number) }

  // MARK: Maintenance

  /// Removes the copies of what committed transactions erased, waiting for readers that still hold them.
  package func finishErasure() throws { try Cleanup(handle).finishErasure() }

  /// Removes every replaced file and empties the journal, waiting likewise.
  package func purge() throws { try Cleanup(handle).purge(alwaysSweeping: true) }

  /// Reads the head, the journal, and every page and entity of `reader` from the disk.
  package func verify(_ reader: ReadTransaction, progress: ((Int) -> Void)?) throws -> Findings {
    try Verifier.run(on: reader, progress: progress)
  }

  /// Encrypts everything again under a new master key, or resumes doing so.
  package func rotate(progress: ((Int) -> Void)?) throws -> RotationOutcome {
    try exclusively(.maintenance) { try Rotator.run(on: handle, progress: progress) }
  }

  /// Whether an anchor outside the store protects against putting back an older copy.
  package func hasAnchor() throws -> Bool {
    try handle.anchor.isKept || (configuration.isReadOnly && handle.anchor.read() != nil)
  }

  /// Drops an owner's derived keys from memory. They are derived again when needed.
  package func wipeKeys(of owner: UUID) { handle.keys.wipeKeys(of: owner) }

  /// For work whose failure must not fail the call that it follows.
  package func warnIfFails(_ consequence: String, _ work: () throws -> Void) {
    handle.warnIfFails(consequence, work)
  }
}
