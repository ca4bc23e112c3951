import Glibc

/// A value behind a mutex. Unlike the standard library's `Mutex`, the thread sanitizer understands it.
@usableFromInline
package final class Locked<Value>: @unchecked Sendable {
  @usableFromInline let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
  /// Behind a pointer, which spares each access the exclusivity check that the mutex makes needless.
  @usableFromInline let value: UnsafeMutablePointer<Value> = .allocate(capacity: 1)

  package init(_ value: Value) {
    self.value.initialize(to: value)
    pthread_mutex_init(mutex, nil)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
    value.deinitialize(count: 1).deallocate()
  }

  @inlinable package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    pthread_mutex_lock(mutex)
    defer { withExtendedLifetime(self) { _ = pthread_mutex_unlock(mutex) } }
    return try body(&value.pointee)
  }
}
