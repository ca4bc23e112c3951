import Glibc

/// A file of the user's, read from start to end. Unlike a `File`, it may be a pipe or a symbolic link.
package final class InputFile: ByteSource, Sendable {
  package let name: String
  private let descriptor: Int32
  private let ownsDescriptor: Bool

  package init(path: String) throws {
    // Waiting for a named pipe's writer is left to `read`, which can be cancelled.
    do { descriptor = try Errno.check { open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) } } catch {
      throw Self.failure(error, reading: path)
    }
    name = path
    ownsDescriptor = true
  }

  private init(borrowing descriptor: Int32, name: String) {
    self.descriptor = descriptor
    self.name = name
    ownsDescriptor = false
  }

  deinit { if ownsDescriptor { close(descriptor) } }

  package static func standardInput() -> InputFile {
    InputFile(borrowing: STDIN_FILENO, name: "standard input")
  }

  /// Nil for a pipe or a device.
  package var size: Int? {
    (try? LinuxFileSystem().status(descriptor)).flatMap { $0.kind == .file ? $0.size : nil }
  }

  package func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    try waitUntilReady(descriptor, for: POLLIN)
    do { return try Errno.check { Glibc.read(descriptor, buffer.start, buffer.count) } } catch {
      throw Self.failure(error, reading: name)
    }
  }

  private static func failure(_ cause: Errno, reading name: String) -> StoreError {
    let message = "Could not read \(name): \(cause.text)."
    switch cause.code {
    case ENOENT, ENOTDIR, EISDIR, ENAMETOOLONG:
      return StoreError(.invalidArgument, message, hint: "Give the path of a file.", systemCode: cause.code)
    case EACCES:
      return StoreError(
        .permissionDenied, message, hint: "Check its owner and permissions.", systemCode: cause.code)
    default: return StoreError(cause, trying: "read \(name)")
    }
  }
}

/// Waits in short steps, so that a stalled pipe does not keep its work from being cancelled.
func waitUntilReady(_ descriptor: Int32, for event: Int32) throws {
  var request = pollfd(fd: descriptor, events: Int16(event), revents: 0)
  do {
    repeat { try Cancellation.check() } while try Errno.check({ poll(&request, 1, 100) }) == 0
  } catch let cause as Errno {
    // Going on would take a named pipe that has no writer yet for an empty one.
    throw StoreError(cause, trying: "wait for a file or pipe")
  }
}
