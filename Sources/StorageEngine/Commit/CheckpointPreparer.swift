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
    /// Without files if it failed. The checkpoint then starts anew, and reports what goes wrong.
    case ended(CheckpointFiles?, epoch: UInt64)
  }

  private static let failureReportWait: Duration = .milliseconds(100)

  private let phase: Locked<Phase> = Locked(.idle)
  private let work: Locked<(any BackgroundWork)?> = Locked(nil)

  /// Whether there may be files that no head names yet.
  var isUnderWay: Bool { phase.withLock { if case .idle = $0 { false } else { true } } }
  var hasEnded: Bool { phase.withLock { if case .ended = $0 { true } else { false } } }
  private var isHurried: Bool { phase.withLock { if case .hurried = $0 { true } else { false } } }

  func start(with writer: JournalWriter) throws {
    writer.assertBusy()
    let (handle, view) = (writer.handle, writer.view)
    try handle.locks.addReader(forCheckpoint: true)
    phase.withLock { $0 = .running }
    let started = handle.layout.store.system.startInBackground {
      let files = Cancellation.ignoringTask { self.prepare(after: view, in: handle) }
      handle.locks.removeReader(forCheckpoint: true)
      self.phase.withLock { $0 = .ended(files, epoch: view.head.epoch) }
    }
    work.withLock { $0 = started }
  }

  /// Lets the thread end after its current step. It needs no lock.
  func wait() { try? hurry()?.wait() }

  /// False if time runs out first.
  func wait(until deadline: Deadline) -> Bool { hurry()?.wait(until: deadline) ?? true }

  /// What was prepared, if it fits the writer's view.
  func takeFiles(for writer: JournalWriter) -> CheckpointFiles? {
    wait()
    defer { phase.withLock { $0 = .idle } }
    guard case .ended(let files?, _) = phase.withLock({ $0 }) else { return nil }
    if (try? files.stillApply(to: writer.view, in: writer.handle.layout)) == true { return files }
    files.abandon(in: writer.handle)
    return nil
  }

  /// Gives up what was prepared if another checkpoint has come first.
  func abandonIfOvertaken(for writer: JournalWriter) {
    guard case .ended(_, let epoch) = phase.withLock({ $0 }), epoch != writer.view.head.epoch else { return }
    _ = takeFiles(for: writer)
  }

  private func hurry() -> (any BackgroundWork)? {
    phase.withLock { if case .running = $0 { $0 = .hurried } }
    return work.withLock { $0 }
  }

  private func prepare(after first: View, in handle: Handle) -> CheckpointFiles? {
    guard
      var files = try? CheckpointFiles(after: first, generation: first.ledger.totals.generation, in: handle)
    else { return nil }
    do {
      try writeBack(in: handle)
      var lastRoundBytes: Int?
      while !isHurried {
        let view = handle.state.withLock { $0.view }
        guard view.head.epoch == files.epoch else { break }
        let byteCount = view.journalEnd - files.journalEnd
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
      return nil
    }
  }

  /// Linux reports a write error once to each descriptor. This goes through another one than the fsync that
  /// counts, which therefore hears of it too.
  private func writeBack(in handle: Handle) throws {
    guard handle.layout.store.canFsyncInBulk else { return }
    do { try handle.layout.catalog.fsync("write-back", extent: .fileSystem) } catch {
      // The lock's holder may be waiting for this thread.
      handle.reportFailedFsync(error, until: Deadline(after: Self.failureReportWait))
      handle.configuration.onWarning(StoreError(error).preceded(by: "A checkpoint failed."))
      throw error
    }
  }
}
