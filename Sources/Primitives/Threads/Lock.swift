import Glibc

/// A mutex that keeps steps in order. To guard a value, use `Locked`.
@usableFromInline
package final class Lock: @unchecked Sendable {
  @usableFromInline let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)

  /// The thread that holds a recursive lock may take it again.
  package init(isRecursive: Bool = false) {
    var attributes = pthread_mutexattr_t()
    pthread_mutexattr_init(&attributes)
    defer { pthread_mutexattr_destroy(&attributes) }
    if isRecursive { pthread_mutexattr_settype(&attributes, Int32(PTHREAD_MUTEX_RECURSIVE)) }
    pthread_mutex_init(mutex, &attributes)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
  }

  @inlinable
  package func withLock<Result, Failure>(_ body: () throws(Failure) -> Result) throws(Failure) -> Result {
    pthread_mutex_lock(mutex)
    defer { pthread_mutex_unlock(mutex) }
    return try body()
  }
}

/// A mutex with a condition variable. Wait only inside `withLock`, and in a loop: a wait may end early.
@usableFromInline
package final class ConditionLock: @unchecked Sendable {
  @usableFromInline let lock: Lock = Lock()
  private let condition: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)

  package init() {
    var attributes = pthread_condattr_t()
    pthread_condattr_init(&attributes)
    defer { pthread_condattr_destroy(&attributes) }
    // Setting the calendar must not stretch a wait.
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
    pthread_cond_init(condition, &attributes)
  }

  deinit {
    pthread_cond_destroy(condition)
    condition.deallocate()
  }

  @inlinable
  package func withLock<Result, Failure>(_ body: () throws(Failure) -> Result) throws(Failure) -> Result {
    try lock.withLock(body)
  }

  package func signal() { pthread_cond_signal(condition) }
  package func broadcast() { pthread_cond_broadcast(condition) }
  package func wait() { pthread_cond_wait(condition, lock.mutex) }

  /// False if the time ran out.
  @discardableResult
  package func wait(atMost limit: Duration) -> Bool {
    var now = timespec()
    clock_gettime(CLOCK_MONOTONIC, &now)
    let due = (Duration.seconds(now.tv_sec) + .nanoseconds(now.tv_nsec) + limit.withinTimerRange).components
    var end = timespec(tv_sec: Int(due.seconds), tv_nsec: Int(due.attoseconds / 1_000_000_000))
    return pthread_cond_timedwait(condition, lock.mutex, &end) != ETIMEDOUT
  }
}
