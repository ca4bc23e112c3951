import Dispatch
import Glibc

/// Reports writes to a file for as long as it lives.
package final class FileWatch: Sendable {
  private let stop: @Sendable () -> Void

  package init(stop: @escaping @Sendable () -> Void) { self.stop = stop }

  deinit { stop() }
}

extension LinuxFileSystem {
  private static let watchQueue: DispatchQueue = DispatchQueue(label: "secstore.watch")

  package func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch {
    let events = try Errno.check { inotify_init1(O_CLOEXEC | O_NONBLOCK) }
    do { try Errno.check { inotify_add_watch(events, path, UInt32(IN_MODIFY | IN_DONT_FOLLOW)) } } catch {
      close(events)
      throw error
    }
    let source = DispatchSource.makeReadSource(fileDescriptor: events, queue: Self.watchQueue)
    source.setEventHandler {
      var discarded = Bytes(repeating: 0, count: 4096)
      while Glibc.read(events, &discarded, 4096) == 4096 {}
      onWrite()
    }
    source.setCancelHandler { close(events) }
    source.activate()
    let running = Locked(source)
    return FileWatch { running.withLock { $0.cancel() } }
  }
}
