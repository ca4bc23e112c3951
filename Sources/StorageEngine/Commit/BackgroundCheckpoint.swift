import Primitives

/// Writes a checkpoint's files on another thread while commits go on, so that no commit waits for them.
///
/// Each round takes in the frames that came during the one before. The thread counts as a reader, so nothing
/// that it reads or writes is removed meanwhile, and an erasure waits for it. It never replaces the head: the
/// next holder of the journal lock does that, once little is left. All calls are made under that lock.
final class BackgroundCheckpoint: Sendable {
  private struct State {
    var work: (any BackgroundWork)?
    /// Nil while a round runs.
    var outcome: Result<CheckpointFiles, any Error>?
    var rounds: Int = 0
  }

  static let failureConsequence: String =
    "A checkpoint failed, so committed changes stay in the journal for now."
  private static let maximumRounds: Int = 3
  private static let failureReportWait: Duration = .milliseconds(100)

  private let state: Locked<State> = Locked(State())

  /// Whether there may be files that no head names yet.
  var isUnderWay: Bool { state.withLock { $0.rounds > 0 } }
  var isRunning: Bool { state.withLock { $0.rounds > 0 && $0.outcome == nil } }

  /// Starts a round, unless what is left is best done at once.
  func startRound(with writer: JournalWriter) throws -> Bool {
    let (handle, view) = (writer.handle, writer.view)
    let (outcome, rounds) = state.withLock { ($0.outcome, $0.rounds) }
    var files = CheckpointFiles(after: view)
    if let outcome {
      guard case .success(let earlier) = outcome, rounds < Self.maximumRounds,
        view.journalEnd - earlier.journalEnd > handle.tuning.foregroundCheckpointBytes,
        try earlier.stillApply(to: view, in: handle.layout)
      else { return false }
      files = earlier
    }
    try handle.locks.addReader(forCheckpoint: true)
    state.withLock { $0 = State(rounds: rounds + 1) }
    let work = handle.layout.store.system.startInBackground { [files] in
      let outcome = Result { try Cancellation.ignoringTask { try Self.advance(files, to: view, in: handle) } }
      handle.locks.removeReader(forCheckpoint: true)
      self.state.withLock { $0.outcome = outcome }
    }
    state.withLock { $0.work = work }
    return true
  }

  /// Returns once no round is running. This alone needs no lock.
  func wait() { try? state.withLock { $0.work }?.wait() }

  /// The files to go on from. Only a failed fsync is thrown: after any other failure the work starts anew.
  func finish(with writer: JournalWriter) throws -> CheckpointFiles {
    wait()
    let outcome: Result<CheckpointFiles, any Error>? = state.withLock { state in
      defer { state = State() }
      return state.outcome
    }
    switch outcome {
    case .success(let files):
      if (try? files.stillApply(to: writer.view, in: writer.handle.layout)) == true { return files }
      files.discard(in: writer.handle)
    case .failure(let error) where error.has(.syncFailed): throw error
    case .failure, nil: break
    }
    return CheckpointFiles(after: writer.view)
  }

  private static func advance(_ files: CheckpointFiles, to view: View, in handle: Handle) throws
    -> CheckpointFiles
  {
    var (files, ledger) = (files, view.ledger)
    do { try files.advance(to: view, ledger: &ledger, in: handle) } catch {
      if error.has(.syncFailed) { report(StoreError(error), in: handle) }
      files.discard(in: handle)
      throw error
    }
    return files
  }

  /// Other handles must hear of a failed fsync before they checkpoint. If the lock is taken, `finish` tells them.
  private static func report(_ failure: StoreError, in handle: Handle) {
    try? handle.locks.journal.withLock(until: Deadline(after: failureReportWait)) {
      var shared = try handle.locks.sharedState() ?? handle.locks.assumedState()
      shared.activity = .syncFailed
      try handle.locks.write(shared)
      handle.state.withLock { $0.failure = $0.failure ?? failure }
    }
    handle.configuration.onWarning(failure.preceded(by: failureConsequence))
  }
}
