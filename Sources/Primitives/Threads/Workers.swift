/// Runs blocking work on threads of our own, so that fsyncs, lock waits and password hashing never
/// hold up Swift's cooperative pool. If the system allows no more threads, the caller does the work.
package func offload<Result: Sendable>(_ work: @escaping @Sendable () throws -> Result) async throws -> Result
{
  try await Cancellation.suspend { cancellation, continuation in
    let job: Workers.Job = {
      continuation.resume(with: Swift.Result { try Cancellation.following(cancellation, work) })
    }
    if !Workers.shared.accept(job, whenFull: .queue) { job() }
  }
}

/// Starts blocking work on one of those threads at once. It never queues, since all the others may be
/// waiting for it. If the system allows no more threads, the work is done before this returns.
package func inBackground(_ work: @escaping @Sendable () -> Void) {
  if !Workers.shared.accept(work, whenFull: .grow) { Cancellation.ignoringTask(work) }
}

/// A pool that grows while work waits and shrinks when idle.
final class Workers: @unchecked Sendable {
  typealias Job = @Sendable () -> Void

  /// What becomes of a job when the pool is at its limit and every thread is busy.
  enum Overflow {
    case queue
    case grow
    case refuse
  }

  static let shared: Workers = Workers()

  private static let maximumThreads: Int = 128
  private static let idleTime: Duration = .seconds(10)

  private let condition: ConditionLock = ConditionLock()
  private var queue: [Job] = []
  private var threads: Int = 0
  private var idleThreads: Int = 0

  /// False if no thread will run the job.
  func accept(_ job: @escaping Job, whenFull overflow: Overflow) -> Bool {
    condition.withLock {
      if queue.count < idleThreads {
        condition.signal()
      } else if threads < Self.maximumThreads || overflow == .grow {
        do { try startThread { self.serve() } } catch { return false }
        threads += 1
        idleThreads += 1
      } else if overflow == .refuse {
        return false
      }
      queue.insert(job, at: overflow == .grow ? 0 : queue.count)
      return true
    }
  }

  /// A thread counts as idle from its start, so that no second one is started for the same job.
  private func serve() {
    while let job = nextJob() {
      job()
      condition.withLock { idleThreads += 1 }
    }
  }

  private func nextJob() -> Job? {
    condition.withLock {
      while queue.isEmpty && condition.wait(atMost: Self.idleTime) {}
      idleThreads -= 1
      if !queue.isEmpty { return queue.removeFirst() }
      threads -= 1
      return nil
    }
  }
}
