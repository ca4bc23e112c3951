import Foundation

/// Collects the entries of a session's reads, so that a read need not wait for a sync. They are written
/// within a second, and before the store is locked or closed.
final class DeferredReadLog: Sendable {
  private static let delay: DispatchTimeInterval = .milliseconds(500)
  private static let capacity: Int = 1024

  private struct State {
    var events: [AuditEvent] = []
    var isScheduled: Bool = false
    /// After a failure, reads log at once, and so fail, until the log works again.
    var hasFailed: Bool = false
  }

  private let state: Locked<State> = Locked(State())
  private let flushing: NSLock = NSLock()
  private let queue: DispatchQueue = DispatchQueue(label: "secstore.read-log")

  func add(_ events: [AuditEvent], to engine: Engine) throws {
    try engine.requireWritable()
    if state.withLock({ $0.hasFailed || $0.events.count >= Self.capacity }) { try flush(to: engine) }
    let needsTimer: Bool = state.withLock { state in
      state.events += events
      defer { state.isScheduled = true }
      return !state.isScheduled
    }
    guard needsTimer else { return }
    queue.asyncAfter(deadline: .now() + Self.delay) { [weak engine] in
      self.state.withLock { $0.isScheduled = false }
      guard let engine else { return }
      engine.warnIfFails("Reads are not in the audit log yet.") { try self.flush(to: engine) }
    }
  }

  func flush(to engine: Engine, until deadline: Deadline? = nil) throws {
    try flushing.withLock {
      let events = state.withLock { $0.events }
      guard !events.isEmpty else { return }
      do { try engine.log(events, until: deadline) } catch {
        state.withLock { $0.hasFailed = true }
        throw error
      }
      state.withLock {
        $0.events.removeFirst(events.count)
        $0.hasFailed = false
      }
    }
  }
}

extension Engine {
  /// Writes the entries of sessions' reads now, so that a query of the log finds them.
  package func flushReadLog() throws { try readLog.flush(to: self) }
}
