import CLinux

private let processorCount: Int = Int(clinux_processor_count())

/// Runs `work` on each element, on all cores, and returns the results in order or the first failure.
/// The caller works too, so this ends even if no other thread can be had.
package func parallelMap<Element: Sendable, Output: Sendable>(
  _ elements: [Element], _ work: @Sendable (Element) throws -> Output
) throws -> [Output] {
  let sliceLength = 32
  guard elements.count > sliceLength, processorCount > 1 else { return try elements.map(work) }
  let starts = Array(stride(from: 0, to: elements.count, by: sliceLength))
  let slices = Locked([Result<[Output], any Error>](repeating: .success([]), count: starts.count))
  withoutActuallyEscaping(work) { work in
    SharedLoop(count: starts.count) { index in
      let result = Result { try elements[starts[index]...].prefix(sliceLength).map(work) }
      slices.withLock { $0[index] = result }
    }.run()
  }
  return try slices.withLock { $0 }.flatMap { try $0.get() }
}

/// A loop whose steps several threads take in turn.
private final class SharedLoop: @unchecked Sendable {
  private let count: Int
  private let condition: ConditionLock = ConditionLock()
  /// Dropped before `run` returns, since a helper that starts late still holds the loop.
  private var step: (@Sendable (Int) -> Void)?
  private var started: Int = 0
  private var finished: Int = 0

  init(count: Int, step: @escaping @Sendable (Int) -> Void) {
    self.count = count
    self.step = step
  }

  func run() {
    for _ in 1..<min(count, processorCount) {
      guard Workers.shared.accept({ self.takeSteps() }, whenFull: .refuse) else { break }
    }
    takeSteps()
    condition.withLock {
      while finished < count { condition.wait() }
      step = nil
    }
  }

  private func takeSteps() {
    while takeStep() {
      condition.withLock {
        finished += 1
        if finished == count { condition.signal() }
      }
    }
  }

  /// Not inlined, so that its reference to `step` is gone before the step counts as finished.
  @inline(never) private func takeStep() -> Bool {
    let index: Int? = condition.withLock {
      guard started < count else { return nil }
      started += 1
      return started - 1
    }
    guard let index else { return false }
    step?(index)
    return true
  }
}
