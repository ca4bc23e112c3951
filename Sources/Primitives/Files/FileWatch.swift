import Glibc

/// Reports writes to a file for as long as it lives.
package final class FileWatch: Sendable {
  private let stop: @Sendable () -> Void

  package init(stop: @escaping @Sendable () -> Void) { self.stop = stop }

  deinit { stop() }
}

extension LinuxFileSystem {
  package func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch {
    let original = try Errno.check { inotify_init1(O_CLOEXEC | O_NONBLOCK) }
    defer { close(original) }
    try Errno.check { inotify_add_watch(original, path, UInt32(IN_MODIFY | IN_DONT_FOLLOW)) }
    let (events, stop) = (try Descriptor(copying: original), try Descriptor.pipe())
    try startThread {
      var discarded = Bytes(repeating: 0, count: 4096)
      var watched = [events, stop.reading].map { pollfd(fd: $0.number, events: Int16(POLLIN), revents: 0) }
      while watched[1].revents == 0 {
        // It can fail only for want of memory, which passes.
        guard poll(&watched, 2, -1) > 0, watched[0].revents != 0 else { continue }
        while Glibc.read(events.number, &discarded, 4096) == 4096 {}
        onWrite()
      }
    }
    return FileWatch { _ = Glibc.write(stop.writing.number, "\n", 1) }
  }
}
