/// Work that was started on another thread.
package protocol BackgroundWork: Sendable {
  /// Returns when the work has ended, and throws what it threw.
  func wait() throws
  /// Whether the work has ended by then, however it went. No cancellation cuts the wait short.
  func wait(until deadline: Deadline) -> Bool
}

/// The outcome of work on another thread, for a thread that blocks until it is known.
package final class Completion: BackgroundWork, @unchecked Sendable {
  private let condition: ConditionLock = ConditionLock()
  private var outcome: Result<Void, any Error>?

  package init() {}

  package func finish(_ outcome: Result<Void, any Error>) {
    condition.withLock {
      self.outcome = outcome
      condition.broadcast()
    }
  }

  package func wait() throws {
    try condition.withLock {
      while outcome == nil { condition.wait() }
      try outcome?.get()
    }
  }

  package func wait(until deadline: Deadline) -> Bool {
    condition.withLock {
      while outcome == nil, !deadline.hasPassed { condition.wait(atMost: .milliseconds(50)) }
      return outcome != nil
    }
  }
}
