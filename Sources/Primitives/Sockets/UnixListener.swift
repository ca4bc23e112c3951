import CLinux
import Glibc

/// A Unix socket that takes connections. One that made its own file removes it again.
package final class UnixListener: Sendable {
  private static let backlog: Int32 = 128

  package let path: String
  private let socket: UnixSocket
  /// Nil if the file is the service manager's.
  private let ownFile: SocketFile?

  init(_ socket: UnixSocket, path: String, ownFile: SocketFile?) {
    self.socket = socket
    self.path = path
    self.ownFile = ownFile
  }

  /// Makes a socket that only this user can connect to, and with `group` its members too. It replaces nothing
  /// but a socket on which nobody listens.
  package convenience init(path: String, group: UnixGroup?) throws {
    try Self.removeStaleSocket(at: path)
    do throws(Errno) {
      let socket = try UnixSocket()
      // Linux gives the file the socket's mode, so it is never open to others, whatever the umask.
      try Errno.check { fchmod(socket.number, 0o600) }
      try Errno.check { clinux_bind_to_path(socket.number, path) }
      let file = try SocketFile(at: path)
      do throws(Errno) {
        if let group {
          // Neither call follows a link that someone has put in the socket's place.
          try Errno.check { lchown(path, uid_t.max, group.id) }
          try Errno.check { fchmodat(AT_FDCWD, path, 0o660, AT_SYMLINK_NOFOLLOW) }
        }
        try Errno.check { listen(socket.number, Self.backlog) }
      } catch {
        file?.remove()
        throw error
      }
      self.init(socket, path: path, ownFile: file)
    } catch {
      throw Self.failure(error, at: path)
    }
  }

  deinit { ownFile?.remove() }

  /// Nil if no client comes in time.
  package func accept(waitingAtMost wait: Duration) throws -> UnixSocket? {
    var request = pollfd(fd: socket.number, events: Int16(POLLIN), revents: 0)
    do throws(Errno) {
      guard try Errno.check({ poll(&request, 1, wait.pollTimeout) }) > 0 else { return nil }
      return UnixSocket(owning: try Errno.check { clinux_accept(socket.number) })
    } catch {
      if error.code == EAGAIN || error.code == ECONNABORTED { return nil }
      throw StoreError(error, trying: "accept a connection")
    }
  }

  private static func removeStaleSocket(at path: String) throws {
    guard let file = try? SocketFile(at: path) else { return }
    do { _ = try UnixSocket.connected(to: path) } catch {
      if error.code == ECONNREFUSED { return file.remove() }
      if error.code != EAGAIN { throw failure(error, at: path) }
    }
    throw StoreError(
      .alreadyExists, "Another program is listening on \(path).", hint: "Stop it, or choose another path.")
  }

  private static func failure(_ cause: Errno, at path: String) -> StoreError {
    let message = "Could not listen on \(path): \(cause.text)."
    return switch cause.code {
    case EADDRINUSE:
      StoreError(.alreadyExists, "\(path) exists already.", hint: "Choose another path for the socket.")
    case ENAMETOOLONG: StoreError(.invalidArgument, message, hint: "A socket's path may have 107 bytes.")
    case ENOENT, ENOTDIR: StoreError(.invalidArgument, message, hint: "Name a file in an existing directory.")
    case EPERM: StoreError(.permissionDenied, message, hint: "This user must belong to the socket's group.")
    case EACCES, EROFS:
      StoreError(.permissionDenied, message, hint: "Choose a directory that this user can write to.")
    default: StoreError(cause, trying: "listen on \(path)")
    }
  }
}

/// A socket's file, told apart from any that later takes its name.
struct SocketFile: Equatable, Sendable {
  private let path: String
  private let device: dev_t
  private let inode: ino_t

  /// Nil for any other kind of file.
  init?(at path: String) throws(Errno) {
    var status = stat()
    try Errno.check { lstat(path, &status) }
    guard status.st_mode & S_IFMT == S_IFSOCK else { return nil }
    (self.path, device, inode) = (path, status.st_dev, status.st_ino)
  }

  func remove() { if (try? SocketFile(at: path)) == self { unlink(path) } }
}
