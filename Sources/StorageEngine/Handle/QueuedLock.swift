import Glibc
import Primitives

/// A lock that excludes both the threads of a handle and other handles, and serves them in turn.
///
/// Threads queue in order. Between handles, a waiter holds the next byte of the file as a turnstile, so
/// that a long job which unlocks between its batches cannot take the lock straight back.
final class QueuedLock: @unchecked Sendable {
  private let file: File?
  private let byte: Int
  private let mode: LockMode
  private let holder: String

  private let condition: ConditionLock = ConditionLock()
  /// The first one has the lock, or is taking it.
  private var threads: [pthread_t] = []

  init(_ file: File?, byte: Int, mode: LockMode, holder: String) {
    self.file = file
    self.byte = byte
    self.mode = mode
    self.holder = holder
  }

  var isHeldByThisThread: Bool { condition.withLock { threads.first == pthread_self() } }
  func assertHeld() { assert(isHeldByThisThread, "This code needs the lock.") }

  var isWanted: Bool { condition.withLock { !threads.isEmpty } }

  /// For the holder: whether another thread or handle waits for the lock.
  func isAwaited() throws -> Bool {
    try condition.withLock { threads.count > 1 } || file?.isLockedByAnother(byte: turnstile) == true
  }

  private var turnstile: Int { byte + 1 }

  /// `holder` names whoever may be in the way, if not the usual one.
  func withLock<Result>(until deadline: Deadline, holder: String? = nil, _ body: () throws -> Result) throws
    -> Result
  {
    try amongThreads(until: deadline, holder: holder) {
      guard try lockFile(until: deadline) else { throw StoreError.busy(holder ?? self.holder) }
      defer { file?.unlock(byte: byte) }
      return try body()
    }
  }

  /// Excludes only this handle's other threads.
  func amongThreads<Result>(until deadline: Deadline, holder: String? = nil, _ body: () throws -> Result)
    throws -> Result
  {
    try refuseNesting()
    let thread = pthread_self()
    defer {
      condition.withLock {
        threads.removeAll { $0 == thread }
        if !threads.isEmpty { condition.broadcast() }
      }
    }
    let isFirst = try condition.withLock {
      threads.append(thread)
      return try deadline.wait(on: condition) { threads.first == thread }
    }
    guard isFirst else { throw StoreError.busy(holder ?? self.holder) }
    return try body()
  }

  func refuseNesting() throws {
    guard isHeldByThisThread else { return }
    throw StoreError(
      .invalidArgument, "The store was asked to write from inside one of its own transactions.",
      hint: "Inside the block, use the transaction that it is given.")
  }

  private func lockFile(until deadline: Deadline) throws -> Bool {
    guard let file else { return true }
    guard mode == .exclusive else { return try file.lock(byte: byte, mode, until: deadline) }
    if try !file.isLockedByAnother(byte: turnstile), try file.tryLock(byte: byte, mode) { return true }
    guard try file.lock(byte: turnstile, mode, until: deadline) else {
      return try file.tryLock(byte: byte, mode)
    }
    defer { file.unlock(byte: turnstile) }
    return try file.lock(byte: byte, mode, until: deadline)
  }
}
