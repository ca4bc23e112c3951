import Foundation

/// Runs blocking work on threads of our own, so that syncs, lock waits and password hashing never
/// hold up Swift's cooperative pool.
package func offload<Result: Sendable>(_ work: @escaping @Sendable () throws -> Result) async throws -> Result {
  let cancellation = Cancellation()
  return try await withTaskCancellationHandler {
    try await withCheckedThrowingContinuation { continuation in
      Workers.shared.run {
        continuation.resume(with: Swift.Result { try Cancellation.$current.withValue(cancellation, operation: work) })
      }
    }
  } onCancel: {
    cancellation.cancel()
  }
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

  func run(_ job: @escaping @Sendable () -> Void) {
    let needsThread: Bool = condition.withLock {
      queue.append(job)
      guard queue.count > idleThreads, threads < Self.maximumThreads else { return false }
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
