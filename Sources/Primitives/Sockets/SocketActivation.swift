import CLinux
import Glibc

extension UnixListener {
  /// Where systemd puts the first socket: see sd_listen_fds(3).
  private static let passedDescriptor: Int32 = 3

  /// The socket that systemd passed to this process, if any. Call it once, before any file is opened.
  ///
  /// Only a Unix socket with a path is taken, since no other has permissions that say who may connect.
  package static func passedByServiceManager() throws -> UnixListener? {
    guard ThisProcess.variable("LISTEN_PID") == String(getpid()),
      let count = ThisProcess.variable("LISTEN_FDS"), count != "0"
    else { return nil }
    var path = [CChar](repeating: 0, count: 128)
    let length = clinux_listening_path(passedDescriptor, &path, Int32(path.count))
    guard count == "1", length > 0 else {
      throw StoreError(
        .invalidArgument, "What the service manager passed is not one listening Unix socket with a path.",
        hint: "Give the socket unit one ListenStream, which is a path, and Accept=no.")
    }
    do throws(Errno) {
      try Errno.check { fcntl(passedDescriptor, F_SETFD, FD_CLOEXEC) }
      try Errno.check { fcntl(passedDescriptor, F_SETFL, O_NONBLOCK) }
    } catch {
      throw StoreError(error, trying: "take over the socket")
    }
    let name = String(decoding: path.prefix(Int(length)).map(UInt8.init(bitPattern:)), as: UTF8.self)
    return UnixListener(UnixSocket(owning: passedDescriptor), path: name, ownFile: nil)
  }
}
