import Foundation

/// Lets the small writes of many threads share one frame, and so one sync.
///
/// Whoever finds no leader becomes it, runs every waiting write in order, and commits them together. A
/// write that throws is undone alone.
final class CommitQueue: @unchecked Sendable {
  private static let largestGroup: Int = 64

  private final class Job {
    let body: (Workspace) throws -> Void
    var outcome: Result<Void, any Error>?

    init(_ body: @escaping (Workspace) throws -> Void) { self.body = body }
  }

  private let condition: NSCondition = NSCondition()
  private var waiting: [Job] = []
  private var hasLeader: Bool = false

  /// `body` must be quick and small, and may run on another thread.
  func submit(to engine: Engine, _ body: @escaping (Workspace) throws -> Void) throws {
    try engine.requireWritable()
    try engine.locks.transaction.refuseNesting()
    try Cancellation.check()
    let deadline = engine.deadline
    let job = Job(body)
    condition.lock()
    defer { condition.unlock() }
    waiting.append(job)
    while true {
      if let outcome = job.outcome { return try outcome.get() }
      guard !hasLeader else {
        condition.wait()
        continue
      }
      hasLeader = true
      condition.unlock()
      let led = Result { try engine.locks.transaction.withLock(until: deadline) { commitGroup(in: engine) } }
      condition.lock()
      hasLeader = false
      condition.broadcast()
      switch led {
      case .success(let outcomes):
        for (member, outcome) in outcomes { member.outcome = outcome }
      case .failure(let error):
        waiting.removeAll { $0 === job }
        throw error
      }
    }
  }

  private func commitGroup(in engine: Engine) -> [(Job, Result<Void, any Error>)] {
    let group: [Job] = condition.withLock {
      defer { waiting.removeFirst(min(waiting.count, Self.largestGroup)) }
      return Array(waiting.prefix(Self.largestGroup))
    }
    do {
      // The leader's task may be cancelled; the others' writes must not be.
      return try Cancellation.ignoringTask {
        try engine.transactHoldingLock { workspace in
          workspace.staysInMemory = true
          return group.map { job in
            let before = workspace.draft
            let outcome = Result { try job.body(workspace) }
            if case .failure = outcome { workspace.rollBack(to: before) }
            return (job, outcome)
          }
        }
      }
    } catch {
      return group.map { ($0, .failure(error)) }
    }
  }
}
