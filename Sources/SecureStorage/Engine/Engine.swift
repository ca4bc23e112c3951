import Foundation

/// One open handle on a store: its files, its keys and its latest view. Every call blocks.
///
/// Reading is here. All that writes to the journal or the head goes through a `JournalWriter`.
package final class Engine: Sendable {
  struct State {
    var view: View
    /// The marks when the view was last loaded under the lock, which need not describe it.
    var seenMarks: Marks?
    /// The journal's copies, while a recovery is due and could not be done.
    var copies: [FileID: Bytes] = [:]
    /// Why this handle writes no more.
    var failure: StoreError?
    /// Whether this handle has cleared the closed mark and counted itself among the debtors.
    var hasWritten: Bool = false
    /// After a failed checkpoint, the journal length at which to try again.
    var nextCheckpointAttempt: Int = 0
  }

  package let layout: Layout
  package let options: StoreOptions
  package let keyFilePath: String
  package let stateDirectoryPath: String
  /// Stands for this machine in this store's audit log, and tells nothing about it elsewhere.
  package let deviceID: UUID
  let keys: KeyCache
  let entities: EntityFiles
  let pages: PageFiles
  let journal: Journal
  let locks: LockFile
  let anchor: Anchor
  let deadFiles: DeadFiles
  let commitQueue: CommitQueue = CommitQueue()
  let readLog: ReadLog = ReadLog()
  let commitSignal: CommitSignal = CommitSignal()
  let indexCache: SettingsCache<IndexSet> = SettingsCache()
  let schemaCache: SettingsCache<Int> = SettingsCache()
  /// Whether the store syncs.
  let syncCache: SettingsCache<Bool> = SettingsCache()
  /// The newest schema version that the app knows; nil if it has not said.
  let knownSchema: Locked<Int?>
  let state: Locked<State>

  /// Assembles the parts; `start` then brings them up to date.
  init(_ site: Site, head: Head) throws {
    var options = site.options
    options.credentials = Credentials()
    self.options = options
    knownSchema = Locked(options.schemaVersion)
    layout = site.layout
    keyFilePath = site.keyFilePath
    stateDirectoryPath = site.stateDirectoryPath
    deviceID =
      UUID(bytes: Bytes(SHA256.hash(layout.idBytes, Bytes(SystemIdentity.machine.utf8)).prefix(16)))
      ?? layout.id
    keys = site.keys
    entities = EntityFiles(layout: layout, keys: keys)
    deadFiles = site.deadFiles
    pages = site.pages
    journal = try Journal(
      layout: layout, keys: keys, access: options.isReadOnly ? .reading : .updating,
      restingSize: options.tuning.journalRestingBytes)
    locks = try LockFile(layout: layout, isReadOnly: options.isReadOnly)
    anchor = site.anchor
    state = Locked(State(view: View(head: head, pages: pages)))
  }

  var tuning: Tuning { options.tuning }
  var deadline: Deadline { Deadline(after: options.wait) }

  /// A view with every commit that has returned, in any process. It takes no lock unless a checkpoint
  /// has passed.
  package func currentView() throws -> View { try currentView(given: locks.marks()) }

  func currentView(given marks: Marks?) throws -> View {
    var (view, seenMarks) = state.withLock { ($0.view, $0.seenMarks) }
    if let marks, !marks.isBeyond(view) || marks == seenMarks { return view }
    if let marks, marks.epoch == view.head.epoch {
      while view.journalEnd < marks.journalEnd,
        let next = try journal.frame(at: view.journalEnd, after: view.head)
      {
        try view.apply(next.frame, at: next.position)
      }
      if marks.isAt(view) {
        install(view, seeing: marks)
        return view
      }
    }
    return try withJournal { $0.view }
  }

  /// Both at once: a thread that found the new marks beside the old view would take that for current.
  func install(_ view: View, seeing marks: Marks?) {
    state.withLock { state in
      if view.isLater(than: state.view) { state.view = view }
      state.seenMarks = marks
    }
  }

  /// Runs a short read. A file may be replaced under it, so a failure counts only if it happens again
  /// while the journal lock keeps every commit out.
  package func read<Result>(_ body: (View) throws -> Result) throws -> Result {
    let view = try currentView()
    do { return try body(view) } catch  where error.has(category: .integrity) {
      return try withJournal { try body($0.view) }
    }
  }

  /// For an entity of a view that `read` gave.
  package func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    try entities.document(of: entity, copy: state.withLock { $0.copies[entity.entry.file] })
  }

  /// For an entity that a snapshot or transaction holds in place, which only a recovery can disturb.
  package func heldDocument(of entity: Entity) throws -> ArraySlice<UInt8> {
    do { return try document(of: entity) } catch  where error.has(category: .integrity) {
      return try withJournal { _ in try document(of: entity) }
    }
  }

  func requireWritable() throws {
    if options.isReadOnly { throw StoreError.storeReadOnly }
    if let failure = state.withLock({ $0.failure }) { throw failure }
  }

  /// For work whose failure must not fail the call that it follows.
  func warnIfFails(_ consequence: String, _ work: () throws -> Void) {
    do { try work() } catch {
      let cause = StoreError(error)
      options.onWarning(
        StoreError(
          cause.code, "\(consequence) \(cause.message)", hint: cause.hint, systemCode: cause.systemCode))
    }
  }

  /// Drops a user's derived keys from memory. They are derived again when needed.
  package func wipeKeys(of owner: UUID) { keys.wipeKeys(of: owner) }
}
