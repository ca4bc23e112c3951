import Foundation
import Primitives
import TestSupport

/// Lets one thread run at a time, and draws from a seed which one makes the next change to the disk.
///
/// Threads take turns only at those calls and when one waits for another, so a thread must not make such a
/// call while it holds a mutex that the other needs.
final class SeededScheduler: @unchecked Sendable {
  /// The thread that started the first job is number 0.
  private typealias ThreadID = Int

  private struct Job: BackgroundWork {
    let scheduler: SeededScheduler
    let id: ThreadID

    func wait() throws { try scheduler.wait(for: id).get() }

    /// A simulated disk takes no time.
    func wait(until deadline: Deadline) -> Bool {
      _ = scheduler.wait(for: id)
      return true
    }
  }

  private static let deadlockSeconds: TimeInterval = 300

  private let condition: NSCondition = NSCondition()
  private var random: SeededGenerator
  private var switchRate: Double = 0
  private var running: ThreadID = 0
  private var lastID: ThreadID = 0
  private var ready: [ThreadID] = []
  /// The threads that wait, by the job that they wait for.
  private var waiters: [ThreadID: [ThreadID]] = [:]
  private var outcomes: [ThreadID: Result<Void, any Error>] = [:]

  init(seed: UInt64) { random = SeededGenerator(seed: seed) }

  var isInBackground: Bool { condition.withLock { running != 0 } }

  var hasWork: Bool { condition.withLock { !ready.isEmpty } }

  func start(_ work: @escaping @Sendable () throws -> Void) -> any BackgroundWork {
    let id: ThreadID = condition.withLock {
      // A low rate lets one thread get far ahead of the other, which a fair coin would seldom do.
      switchRate = [0, 0.1, 0.5, 0.9][random.below(4)]
      lastID += 1
      ready.append(lastID)
      return lastID
    }
    inBackground { [self] in
      condition.withLock { awaitTurn(of: id) }
      let outcome = Result(catching: work)
      condition.withLock {
        outcomes[id] = outcome
        ready += waiters.removeValue(forKey: id) ?? []
        handOver()
      }
    }
    yield(probability: 0.3)
    return Job(scheduler: self, id: id)
  }

  /// Perhaps lets another thread go first.
  func yield(probability: Double? = nil) {
    condition.withLock {
      guard !ready.isEmpty, random.chance(probability ?? switchRate) else { return }
      let id = running
      handOver()
      ready.append(id)
      awaitTurn(of: id)
    }
  }

  /// Runs to their end the jobs that nobody has waited for.
  func finishAll() {
    while let id = condition.withLock({ ready.first }) { _ = wait(for: id) }
  }

  private func wait(for job: ThreadID) -> Result<Void, any Error> {
    condition.withLock {
      while true {
        if let outcome = outcomes[job] { return outcome }
        let id = running
        waiters[job, default: []].append(id)
        handOver()
        awaitTurn(of: id)
      }
    }
  }

  // MARK: With the condition locked

  private func handOver() {
    precondition(!ready.isEmpty, "Every thread waits for another.")
    running = ready.remove(at: random.below(ready.count))
    condition.broadcast()
  }

  private func awaitTurn(of id: ThreadID) {
    while running != id {
      let isSignalled = condition.wait(until: Date(timeIntervalSinceNow: Self.deadlockSeconds))
      precondition(isSignalled || running == id, "A thread waits for another without telling the disk.")
    }
  }
}
