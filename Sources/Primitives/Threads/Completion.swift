import Foundation

/// The outcome of work on another thread, for a thread that blocks until it is known.
package final class Completion: @unchecked Sendable {
  private let condition: NSCondition = NSCondition()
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
}
