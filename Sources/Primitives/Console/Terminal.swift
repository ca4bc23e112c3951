import Glibc

/// The terminal that controls this process. Questions go there, so that they work inside a pipeline.
package final class Terminal: Sendable {
  /// More than the kernel lets one line hold.
  private static let lineCapacity: Int = 4096

  private let descriptor: Int32

  /// Nil if the process has none.
  package init?() {
    guard let descriptor = try? Errno.check({ open("/dev/tty", O_RDWR | O_CLOEXEC) }) else { return nil }
    self.descriptor = descriptor
  }

  deinit { close(descriptor) }

  package func say(_ line: String) { writeMessage(line + "\n", to: descriptor) }

  /// The answer without its line end; nil after Ctrl-D.
  package func ask(_ prompt: String) throws -> String? {
    var line = Bytes(repeating: 0, count: Self.lineCapacity)
    writeMessage(prompt, to: descriptor)
    var count: Int?
    defer { if count == nil { writeMessage("\n", to: descriptor) } }
    count = try line.withUnsafeMutableBytes(readLine)
    return count.map { String(decoding: line[..<$0], as: UTF8.self) }
  }

  /// Reads a line without showing it, straight into protected memory; nil after Ctrl-D.
  package func askSecret(_ prompt: String) throws -> Secret? {
    let turn = try waitForTurn()
    defer { if let turn { close(turn) } }
    var usual = termios()
    try control { tcgetattr(descriptor, &usual) }
    var hidden = usual
    hidden.c_lflag = usual.c_lflag & ~tcflag_t(ECHO | ECHONL) | tcflag_t(ICANON)
    // After Ctrl-Z the shell would turn the echo back on, and Ctrl-\ would leave it off.
    withUnsafeMutableBytes(of: &hidden.c_cc) { keys in for key in [VSUSP, VQUIT] { keys[Int(key)] = 0 } }
    try control { tcsetattr(descriptor, TCSANOW, &hidden) }
    var count: Int?
    defer {
      // Half a secret must not be left for the next program to read.
      tcsetattr(descriptor, count == nil ? TCSAFLUSH : TCSANOW, &usual)
      writeMessage("\n", to: descriptor)
    }
    writeMessage(prompt, to: descriptor)
    let line = try Secret(count: Self.lineCapacity) { count = try readLine(into: $0) }
    return try count.map { try line.slice(0..<$0) }
  }

  /// Two commands of a pipeline may ask at once, and the second would take the hidden echo for the usual one.
  /// The lock is on the device behind stderr, since all terminals share `/dev/tty`. Closing gives it up.
  private func waitForTurn() throws -> Int32? {
    guard StandardStream.error.isTerminal,
      let device = try? Errno.check({ open("/dev/stderr", O_RDONLY | O_NOCTTY | O_CLOEXEC) })
    else { return nil }
    do {
      _ = try Deadline(after: .seconds(600)).poll {
        do throws(Errno) { try Errno.check { flock(device, LOCK_EX | LOCK_NB) } } catch {
          return error.code != EWOULDBLOCK
        }
        return true
      }
    } catch {
      close(device)
      throw error
    }
    return device
  }

  /// A byte at a time, so that nothing typed ahead is taken.
  private func readLine(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
    for index in buffer.indices {
      try waitUntilReady(descriptor, for: POLLIN)
      guard try control({ read(descriptor, buffer.start + index, 1) }) == 1 else { return nil }
      if buffer[index] == UInt8(ascii: "\n") { return index }
    }
    return buffer.count
  }

  @discardableResult
  private func control<Result: SignedInteger>(_ call: () -> Result) throws -> Result {
    do { return try Errno.check(call) } catch { throw StoreError(error, trying: "ask on the terminal") }
  }
}
