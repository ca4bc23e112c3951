import Primitives

/// Does most of a checkpoint's work on another thread while commits go on, so that none of them waits long.
///
/// It works in rounds, each of which takes in what was committed during the one before. It vouches for nothing:
/// the commit that completes the checkpoint still fsyncs every file, and merely finds little left to write. The
/// thread counts as a reader, so no sweep takes its files meanwhile, and an erasure waits for it.
final class CheckpointPreparer: Sendable {
  private enum Phase {
    case idle
    case running
    /// Running, and someone waits for it.
    case hurried
    /// With no files if it failed. The checkpoint then starts anew, and reports what goes wrong.
    case ended(CheckpointFiles)
  }

  private static let failureReportWait: Duration = .milliseconds(100)

  private let phase: Locked<Phase> = Locked(.idle)
  private let work: Locked<(any BackgroundWork)?> = Locked(nil)

  /// Whether there may be files that no head names yet.
  var isUnderWay: Bool { phase.withLock { if case .idle = $0 { false } else { true } } }
  /// The epoch of the head that it prepared a successor for. Nil until it has ended.
  var preparedEpoch: UInt64? {
    phase.withLock { if case .ended(let files) = $0 { files.epoch } else { nil } }
  }
  private var isHurried: Bool { phase.withLock { if case .hurried = $0 { true } else { false } } }

  /// Call it inside `writing`, so that the files count as this handle's to clear away.
  func start(with writer: JournalWriter) throws {
    let (handle, view) = (writer.handle, writer.view)
    try handle.locks.addReader(forCheckpoint: true)
    phase.withLock { $0 = .running }
    let started = handle.layout.store.system.startInBackground {
      let files = Cancellation.ignoringTask { self.prepare(after: view, in: handle) }
      handle.locks.removeReader(forCheckpoint: true)
      self.phase.withLock { $0 = .ended(files) }
    }
    work.withLock { $0 = started }
  }

  /// Returns once the round that is running has ended. It needs no lock.
  func wait() {
    phase.withLock { if case .running = $0 { $0 = .hurried } }
    try? work.withLock { $0 }?.wait()
  }

  /// The files that a checkpoint goes on from, which are none unless they fit the writer's view.
  func takeFiles(for writer: JournalWriter) -> CheckpointFiles {
    wait()
    let prepared: CheckpointFiles? = phase.withLock { phase in
      defer { phase = .idle }
      return if case .ended(let files) = phase { files } else { nil }
    }
    if let prepared, (try? prepared.stillApply(to: writer.view, in: writer.handle.layout)) == true {
      return prepared
    }
    prepared?.abandon(in: writer.handle)
    return CheckpointFiles(after: writer.view)
  }

  private func prepare(after first: View, in handle: Handle) -> CheckpointFiles {
    var files = CheckpointFiles(after: first)
    do {
      try writeBack(in: handle)
      var lastRoundBytes: Int?
      while !isHurried {
        let view = handle.state.withLock { $0.view }
        let byteCount = view.journalEnd - files.journalEnd
        guard view.head.epoch == files.epoch else { break }
        // Another round pays only while much is left, and the rounds are catching up with the commits.
        if let lastRoundBytes,
          byteCount <= handle.tuning.unpreparedJournalBytes || byteCount > lastRoundBytes / 4 * 3
        {
          break
        }
        try files.advance(to: view, in: handle)
        if !isHurried { try writeBack(in: handle) }
        lastRoundBytes = byteCount
      }
      return files
    } catch {
      files.discard(in: handle)
      return CheckpointFiles(after: first)
    }
  }

  /// Linux reports a write error once to each descriptor. This goes through another one than the fsync that
  /// counts, which therefore hears of it too.
  private func writeBack(in handle: Handle) throws {
    guard handle.layout.store.canFsyncInBulk else { return }
    do { try handle.layout.catalog.fsync("write-back", extent: .fileSystem) } catch {
      report(StoreError(error), in: handle)
      throw error
    }
  }

  /// Calls for a recovery at once, unless the lock is taken: its holder may be waiting for this thread.
  private func report(_ failure: StoreError, in handle: Handle) {
    try? handle.locks.journal.withLock(until: Deadline(after: Self.failureReportWait)) {
      var shared = try handle.locks.sharedState() ?? handle.locks.assumedState()
      shared.activity = .fsyncFailed
      try handle.locks.write(shared)
      handle.state.withLock { $0.failure = $0.failure ?? failure }
    }
    handle.configuration.onWarning(failure.preceded(by: "A checkpoint failed."))
  }
}
