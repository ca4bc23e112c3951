import Foundation

/// Runs blocking work on threads of our own, so that syncs, lock waits and password hashing never
/// hold up Swift's cooperative pool.
package func offload<Result: Sendable>(_ work: @escaping @Sendable () throws -> Result) async throws -> Result
{
  try await Cancellation.suspend { cancellation, continuation in
    Workers.shared.run(isWaitedFor: false) {
      continuation.resume(with: Swift.Result { try Cancellation.following(cancellation, work) })
    }
  }
}

/// Starts blocking work on one of those threads at once. It never queues, since all the others may be
/// waiting for it.
package func inBackground(_ work: @escaping @Sendable () -> Void) {
  Workers.shared.run(isWaitedFor: true, work)
}

/// Runs `work` on each element, on all cores, and returns the results in order or the first failure.
package func parallelMap<Element: Sendable, Output: Sendable>(
  _ elements: [Element], _ work: @Sendable (Element) throws -> Output
) throws -> [Output] {
  let sliceLength = 32
  guard elements.count > sliceLength else { return try elements.map(work) }
  let starts = Array(stride(from: 0, to: elements.count, by: sliceLength))
  let slices = Locked([Result<[Output], any Error>](repeating: .success([]), count: starts.count))
  DispatchQueue.concurrentPerform(iterations: starts.count) { index in
    let result = Result { try elements[starts[index]...].prefix(sliceLength).map(work) }
    slices.withLock { $0[index] = result }
  }
  return try slices.withLock { $0 }.flatMap { try $0.get() }
}

/// A pool that grows while work waits and shrinks when idle.
private final class Workers: @unchecked Sendable {
  static let shared: Workers = Workers()

  private static let maximumThreads: Int = 128
  private static let idleSeconds: TimeInterval = 10

  private let condition: NSCondition = NSCondition()
  private var queue: [@Sendable () -> Void] = []
  private var threads: Int = 0
  private var idleThreads: Int = 0

  func run(isWaitedFor: Bool, _ job: @escaping @Sendable () -> Void) {
    let needsThread: Bool = condition.withLock {
      queue.insert(job, at: isWaitedFor ? 0 : queue.count)
      guard queue.count > idleThreads, isWaitedFor || threads < Self.maximumThreads else { return false }
      threads += 1
      return true
    }
    guard needsThread else { return condition.signal() }
    let thread = Thread { while let job = self.nextJob() { job() } }
    // Decoding a deeply nested document recurses.
    thread.stackSize = 8 << 20
    thread.start()
  }

  private func nextJob() -> (@Sendable () -> Void)? {
    condition.withLock {
      idleThreads += 1
      while queue.isEmpty && condition.wait(until: Date(timeIntervalSinceNow: Self.idleSeconds)) {}
      idleThreads -= 1
      if !queue.isEmpty { return queue.removeFirst() }
      threads -= 1
      return nil
    }
  }
}
