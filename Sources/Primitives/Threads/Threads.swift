import Glibc

// All our threads start here. libdispatch is not used: it calls setpriority, for which a service's system
// call filter kills the process, and it waits for ever when the system allows no more threads.

/// Runs `body` on a new thread. Fails with `EAGAIN` if the system allows no more.
package func startThread(_ body: @escaping @Sendable () -> Void) throws(Errno) {
  var attributes = pthread_attr_t()
  pthread_attr_init(&attributes)
  defer { pthread_attr_destroy(&attributes) }
  pthread_attr_setdetachstate(&attributes, Int32(PTHREAD_CREATE_DETACHED))
  // Decoding a deeply nested document recurses.
  pthread_attr_setstacksize(&attributes, 8 << 20)
  let argument = Unmanaged.passRetained(ThreadBody(body))
  var thread = pthread_t()
  let failure = pthread_create(
    &thread, &attributes,
    { pointer in
      if let pointer { Unmanaged<ThreadBody>.fromOpaque(pointer).takeRetainedValue().run() }
      return nil
    }, argument.toOpaque())
  guard failure != 0 else { return }
  argument.release()
  throw Errno(failure)
}

private final class ThreadBody: Sendable {
  let run: @Sendable () -> Void

  init(_ run: @escaping @Sendable () -> Void) { self.run = run }
}
