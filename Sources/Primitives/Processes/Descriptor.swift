import CLinux
import Glibc

/// A descriptor that can be given to a child process, closed when the last reference goes.
final class Descriptor: Sendable {
  /// Above the numbers that the child will know its descriptors by, so that none is overwritten on the way.
  private static let lowestNumber: Int32 = 16

  let number: Int32

  init(copying original: Int32) throws(Errno) {
    number = try Errno.check { fcntl(original, F_DUPFD_CLOEXEC, Self.lowestNumber) }
  }

  deinit { close(number) }

  static func pipe() throws(Errno) -> (reading: Descriptor, writing: Descriptor) {
    var ends: [Int32] = [-1, -1]
    try Errno.check { clinux_pipe(&ends) }
    defer { for end in ends { close(end) } }
    return (try Descriptor(copying: ends[0]), try Descriptor(copying: ends[1]))
  }
}

/// A nameless file in memory, for a tool that insists on seeking. Not for secrets: those go by pipe.
package struct MemoryFile: Sendable {
  let descriptor: Descriptor

  package init(holding bytes: Bytes = []) throws {
    do {
      let original = try Errno.check { clinux_memory_file() }
      defer { close(original) }
      descriptor = try Descriptor(copying: original)
      let number = descriptor.number
      guard try Errno.check({ pwrite(number, bytes, bytes.count, 0) }) == bytes.count else {
        throw Errno(ENOSPC)
      }
    } catch let cause as Errno {
      throw StoreError(cause, trying: "make a file in memory")
    }
  }

  /// The path by which a child finds the file at `index` of those that it was given.
  package static func path(at index: Int) -> String { "/dev/fd/\(3 + index)" }

  package func read(upTo limit: Int) throws -> Bytes {
    var bytes = Bytes(repeating: 0, count: limit + 1)
    let count: Int
    // A file in memory gives a short count only at its end.
    do { count = try Errno.check { pread(descriptor.number, &bytes, limit + 1, 0) } } catch {
      throw StoreError(error, trying: "read a file in memory")
    }
    guard count <= limit else { throw StoreError(Errno(EOVERFLOW), trying: "read a tool's result") }
    return Bytes(bytes[..<count])
  }
}
