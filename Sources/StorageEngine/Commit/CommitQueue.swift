import Glibc
import Primitives

/// Lets the small writes of many threads and tasks share one frame, and so one fsync.
///
/// One leader at a time runs every waiting write in order and commits them together. A write that throws
/// is undone alone. A blocking caller who finds no leader commits its own write. Groups are led
/// by a worker thread, so a waiting task holds no thread.
final class CommitQueue: Sendable {
  private static let largestGroup: Int = 64
  private static let lingering: Duration = .microseconds(100)

  /// It must be quick and small, and may run on another thread.
  typealias Write = @Sendable (WriteTransaction) throws -> Void

  private struct Job: Sendable {
    let write: Write
    let deadline: Deadline
    let cancellation: Cancellation?
    let finish: @Sendable (Result<Void, any Error>) -> Void
  }

  /// Nil while there is no leader.
  private let waiting: Locked<[Job]?> = Locked(nil)

  func submit(to handle: Handle, _ write: @escaping Write) throws {
    try handle.requireWritable()
    try handle.locks.transaction.refuseNesting()
    if takeLead() {
      defer { if keepLead() { leadInBackground(handle) } }
      return try handle.withWriteLock { try $0.write(write) }
    }
    let completion = Completion()
    enqueue(
      Job(write: write, deadline: handle.deadline, cancellation: .current, finish: completion.finish),
      in: handle)
    try completion.wait()
  }

  func submit(to handle: Handle, _ write: @escaping Write) async throws {
    try handle.requireWritable()
    try await Cancellation.suspend { (cancellation, continuation: CheckedContinuation<Void, any Error>) in
      let job = Job(write: write, deadline: handle.deadline, cancellation: cancellation) {
        continuation.resume(with: $0)
      }
      enqueue(job, in: handle)
    }
  }

  /// False if there is a leader already.
  private func takeLead() -> Bool {
    waiting.withLock { jobs in
      guard jobs == nil else { return false }
      jobs = []
      return true
    }
  }

  /// Gives the lead up, and returns false, unless a write is waiting.
  private func keepLead() -> Bool {
    waiting.withLock { jobs in
      if jobs?.isEmpty == true { jobs = nil }
      return jobs != nil
    }
  }

  private func enqueue(_ job: Job, in handle: Handle) {
    let hasLeader = waiting.withLock { jobs in
      let hasLeader = jobs != nil
      if hasLeader { jobs?.append(job) } else { jobs = [job] }
      return hasLeader
    }
    if !hasLeader { leadInBackground(handle) }
  }

  private func leadInBackground(_ handle: Handle) {
    inBackground { repeat { self.lead(handle) } while self.keepLead() }
  }

  /// Commits one group, or fails the oldest write if it cannot get the lock.
  private func lead(_ handle: Handle) {
    guard let oldest = waiting.withLock({ $0?.first }) else { return }
    let outcomes: [(Job, Result<Void, any Error>)]
    do {
      outcomes = try Cancellation.following(oldest.cancellation) {
        try handle.locks.transaction.withLock(until: oldest.deadline) {
          commit(take(Self.largestGroup), with: Committer(handle))
        }
      }
    } catch {
      outcomes = take(1).map { ($0, .failure(error)) }
    }
    let writerCount = outcomes.count + waiting.withLock { $0?.count ?? 0 }
    for (job, outcome) in outcomes { job.finish(outcome) }
    if writerCount > 1 { linger(for: min(writerCount, Self.largestGroup)) }
  }

  /// Writers that were just answered often write again at once. Without a short wait for them, they would
  /// split into two groups that take turns, each with an fsync of its own. Each arrival starts the wait anew.
  private func linger(for writerCount: Int) {
    var (arrived, deadline) = (0, Deadline(after: Self.lingering))
    while case let count = waiting.withLock({ $0?.count ?? 0 }), count < writerCount {
      if count > arrived {
        (arrived, deadline) = (count, Deadline(after: Self.lingering))
      } else if deadline.hasPassed {
        return
      }
      sched_yield()
    }
  }

  private func take(_ limit: Int) -> [Job] {
    waiting.withLock { jobs in
      let group = Array(jobs?.prefix(limit) ?? [])
      jobs?.removeFirst(group.count)
      return group
    }
  }

  private func commit(_ group: [Job], with committer: Committer) -> [(Job, Result<Void, any Error>)] {
    do {
      // One task's cancellation stops its own write, never the commit that others share.
      return try Cancellation.following(nil) {
        try committer.write { transaction in
          transaction.staysInMemory = true
          return group.map { job in
            let before = transaction.draft
            let outcome = Result {
              try Cancellation.check(job.cancellation)
              try job.write(transaction)
            }
            if case .failure = outcome { transaction.rollBack(to: before) }
            return (job, outcome)
          }
        }
      }
    } catch  where error.has(.diskFull) && group.count > 1 {
      // A delete may use the journal's reserve, but not in one frame with a save.
      return group.flatMap { commit([$0], with: committer) }
    } catch {
      return group.map { ($0, .failure(error)) }
    }
  }
}
