import CLinux
import Glibc

/// A Unix stream socket, closed when the last reference goes.
package final class UnixSocket: Sendable {
  let number: Int32

  init(owning number: Int32) { self.number = number }

  init() throws(Errno) { number = try Errno.check { clinux_unix_socket() } }

  deinit { close(number) }

  /// Fails with `EAGAIN` if a listener is there, but has too many connections waiting.
  package static func connected(to path: String) throws(Errno) -> UnixSocket {
    let socket = try UnixSocket()
    try Errno.check { clinux_connect_to_path(socket.number, path) }
    return socket
  }

  /// The Unix user at the other end, which that end cannot choose.
  package func peerUser() throws -> UInt32 {
    do { return UInt32(truncatingIfNeeded: try Errno.check { clinux_peer_user(number) }) } catch {
      throw StoreError(error, trying: "identify a client")
    }
  }
}

extension Duration {
  /// As `poll` takes it.
  var pollTimeout: Int32 { Int32(clamping: Int64(withinTimerRange / .milliseconds(1))) }
}
