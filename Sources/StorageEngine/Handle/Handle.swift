import FoundationEssentials
import KeyFile
import Primitives

/// What is behind a `Database`: its files, its keys, its locks and its latest view.
///
/// Reading needs no lock. Changing needs a `Committer`, which exists only under the transaction lock, and
/// writing to the journal or the head a `JournalWriter`, which exists only under the journal lock.
final class Handle: Sendable {
  struct State {
    var view: View
    /// The shared state when the view was last loaded under the lock, which need not describe it.
    var seenState: SharedState?
    /// The journal's copies, while a recovery is due and could not be done.
    var copies: [FileID: Bytes] = [:]
    /// Why this handle writes no more.
    var failure: StoreError?
    /// Whether this handle has cleared the closed mark and counted itself among the untidy handles.
    var hasWritten: Bool = false
    /// Whether the last recovery failed, which every use tries again but only the first warns of.
    var hasFailedToRecover: Bool = false
    /// After a failed checkpoint, the journal length at which to try again.
    var nextCheckpointAttempt: Int = 0
    /// What other handles had left in the journal when this one was opened, until its first checkpoint.
    var viewOnJoining: View?
  }

  let configuration: Configuration
  let layout: Layout
  let paths: StorePaths
  let deviceID: UUID
  let keys: KeyCache
  let entities: EntityFiles
  let pages: PageFiles
  let journal: Journal
  let locks: LockFile
  let anchor: Anchor
  let deadFiles: DeadFiles
  let fileWriter: FileWriter
  let commitQueue: CommitQueue = CommitQueue()
  let checkpointPreparer: CheckpointPreparer = CheckpointPreparer()
  let commitSignal: CommitSignal = CommitSignal()
  let state: Locked<State>

  /// Assembles the parts; `Opening` then brings them up to date.
  init(_ files: StoreFiles, head: Head) throws {
    var configuration = files.configuration
    configuration.credentials = Credentials()
    self.configuration = configuration
    (layout, paths, keys, anchor) = (files.layout, files.paths, files.keys, files.anchor)
    (entities, pages, deadFiles, fileWriter) = (
      files.entities, files.pages, files.deadFiles, files.fileWriter
    )
    deviceID =
      UUID(bytes: Bytes(SHA256.hash(layout.idBytes, Bytes(SystemIdentity.machine.utf8)).prefix(16)))
      ?? layout.id
    journal = try Journal(
      layout: layout, keys: keys, access: configuration.isReadOnly ? .reading : .updating,
      restingSize: configuration.tuning.journalRestingBytes)
    locks = try LockFile(layout: layout, isReadOnly: configuration.isReadOnly)
    state = Locked(State(view: View(head: head, pages: pages)))
  }

  var tuning: Tuning { configuration.tuning }
  var kinds: EntityKinds { configuration.layers.kinds }
  var deadline: Deadline { Deadline(after: configuration.wait) }

  // MARK: Reading

  /// A view with every commit that has returned, in any process. It takes no lock unless a checkpoint
  /// has passed.
  func currentView() throws -> View { try currentView(given: locks.sharedState()) }

  func currentView(given shared: SharedState?) throws -> View {
    var (view, seenState) = state.withLock { ($0.view, $0.seenState) }
    if let shared, !shared.isBeyond(view) || shared == seenState { return view }
    if let shared, shared.epoch == view.head.epoch {
      while view.journalEnd < shared.journalEnd,
        let next = try journal.frame(at: view.journalEnd, after: view.head)
      {
        view = try view.applying(next.frame, at: next.position)
      }
      if shared.isAt(view) {
        install(view, seeing: shared)
        return view
      }
    }
    return try withJournal { $0.view }
  }

  /// Both at once: a thread that found the new state beside the old view would take that for current.
  func install(_ view: View, seeing shared: SharedState?) {
    state.withLock { state in
      if view.isLater(than: state.view) { state.view = view }
      state.seenState = shared
    }
  }

  /// Runs a short read. A file may be replaced under it, so a failure counts only if it happens again
  /// while the journal lock keeps every commit out.
  func read<Result>(_ body: (View) throws -> Result) throws -> Result {
    let view = try currentView()
    do { return try body(view) } catch  where error.has(category: .integrity) {
      return try withJournal { try body($0.view) }
    }
  }

  @Sendable func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    try entities.document(of: entity, copy: state.withLock { $0.copies[entity.entry.file] })
  }

  // MARK: Locks

  func withWriteLock<Result>(waiting wait: Duration? = nil, _ body: (Committer) throws -> Result) throws
    -> Result
  {
    try requireWritable()
    return try locks.transaction.withLock(until: wait.map(Deadline.init) ?? deadline) {
      try body(Committer(self))
    }
  }

  /// Takes the journal lock, catches up with the store, and recovers it if a writer died.
  func withJournal<Result>(until deadline: Deadline? = nil, _ body: (inout JournalWriter) throws -> Result)
    throws -> Result
  {
    try locks.journal.withLock(until: deadline ?? self.deadline) {
      var writer = try Recovery(self).catchUp()
      return try body(&writer)
    }
  }

  func exclusively<Result>(_ job: LongJob, _ body: () throws -> Result) throws -> Result {
    try requireWritable()
    try locks.transaction.refuseNesting()
    switch job {
    case .maintenance: return try locks.maintenance.withLock(until: deadline, body)
    case .other(let name): return try locks.job.withLock(until: deadline, holder: name, body)
    }
  }

  // MARK: Failures

  var isWritable: Bool { !configuration.isReadOnly && state.withLock { $0.failure == nil } }

  func requireWritable() throws {
    if configuration.isReadOnly { throw StoreError.storeReadOnly }
    if let failure = state.withLock({ $0.failure }) { throw failure }
  }

  /// For an fsync outside the journal lock, whose failure may belong to files that earlier commits wrote. It
  /// calls for a recovery, which writes those anew. If it cannot, the other handles' own fsyncs tell them.
  func reportFailedFsync(_ error: any Error, until deadline: Deadline) {
    state.withLock { $0.failure = $0.failure ?? StoreError(error) }
    try? locks.journal.withLock(until: deadline) {
      var shared = try locks.sharedState() ?? locks.assumedState()
      shared.activity = .fsyncFailed
      try locks.write(shared)
    }
  }

  func warnIfFails(_ consequence: String, _ work: () throws -> Void) {
    do { try work() } catch { configuration.onWarning(StoreError(error).preceded(by: consequence)) }
  }
}
