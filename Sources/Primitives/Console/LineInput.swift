import Glibc

/// One line of stdin, read a byte at a time so that the rest stays for whoever reads next.
package enum LineInput {
  /// Without its line feed.
  case line(Bytes)
  case end
  /// Nothing had come when the caller gave up.
  case abandoned

  private static let maximumLength: Int = 1 << 20

  /// Waits for a line, asking `givesUp` ten times a second until it begins.
  package init(givesUp: () -> Bool) throws {
    var request = pollfd(fd: STDIN_FILENO, events: Int16(POLLIN), revents: 0)
    while (try? Errno.check { poll(&request, 1, 100) }) == 0 {
      try Cancellation.check()
      if givesUp() {
        self = .abandoned
        return
      }
    }
    var (line, byte): (Bytes, UInt8) = ([], 0)
    while line.count <= Self.maximumLength {
      try waitUntilReady(STDIN_FILENO, for: POLLIN)
      let count: Int
      do { count = try Errno.check { read(STDIN_FILENO, &byte, 1) } } catch {
        throw StoreError(error, trying: "read standard input")
      }
      guard count == 1, byte != UInt8(ascii: "\n") else {
        self = count == 0 && line.isEmpty ? .end : .line(line)
        return
      }
      line.append(byte)
    }
    throw StoreError(
      .limitExceeded, "A line may have at most 1 MiB.", hint: "Put a document in a file, and name that.")
  }
}
