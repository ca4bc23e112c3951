import Glibc

/// Lets a process tidy up between Ctrl-Z and being stopped.
package enum Suspension {
  /// Posting to a semaphore is one of the few things that a signal handler may do.
  nonisolated(unsafe) private static let requests: UnsafeMutablePointer<sem_t> = .allocate(capacity: 1)

  /// From now on SIGTSTP runs `handler`, on a thread of its own, whatever the others are doing. It must
  /// call `stop`. Call this once.
  package static func handle(with handler: @escaping @Sendable () -> Void) throws {
    sem_init(requests, 0, 0)
    do { try startThread { while (try? Errno.check { sem_wait(requests) }) != nil { handler() } } } catch {
      throw StoreError(error, trying: "start the thread that wipes the keys on Ctrl-Z")
    }
    signal(SIGTSTP) { _ in sem_post(Suspension.requests) }
  }

  /// Stops the process, and returns once it runs again.
  package static func stop() {
    raise(SIGSTOP)
    // Requests that came meanwhile were met by this stop.
    while sem_trywait(requests) == 0 {}
    waitForForeground()
  }

  /// A job in the background is stopped without warning when it reads its terminal, so it must hold no key.
  package static func waitForForeground() {
    while case let group = tcgetpgrp(STDIN_FILENO), group > 0, group != getpgrp() {
      // A request to end needs a moment to reach the handler of another thread.
      usleep(20_000)
      if Cancellation.process.isCancelled { return }
      raise(SIGSTOP)
    }
  }
}
