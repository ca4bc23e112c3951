import CLinux
import Glibc

/// Both directions of a conversation, on a socket or on stdin and stdout. It is for one thread.
///
/// What the other end has not taken yet waits in a bounded queue. So a client may send a good many requests
/// before it reads the first reply, and one that never reads costs a fixed amount of memory.
package final class Channel: ByteSink {
  private static let queueBytes: Int = 4 << 20
  /// How often a wait looks for cancellation.
  private static let step: Duration = .milliseconds(200)

  private let input: Int32
  private let output: Int32
  /// Nil for the standard streams.
  private let socket: UnixSocket?
  private let patience: Duration?
  private var queue: Bytes = []
  private var sentCount: Int = 0
  /// When to give up, unless the other end takes something first.
  private var stall: Deadline?

  /// A write fails once the other end has taken nothing for as long as `patience`.
  package init(_ socket: UnixSocket, patience: Duration) {
    (input, output) = (socket.number, socket.number)
    self.socket = socket
    self.patience = patience
  }

  private init() { (input, output, socket, patience) = (STDIN_FILENO, STDOUT_FILENO, nil, nil) }

  /// Refuses streams that a program like inetd has joined to the network.
  package static func standardStreams() throws -> Channel {
    let families = [STDIN_FILENO, STDOUT_FILENO].map(clinux_socket_family)
    guard families.allSatisfy({ $0 == -1 || $0 == AF_UNIX }) else {
      throw StoreError(
        .invalidArgument, "Standard input or output is a network socket.",
        hint: "Use pipes or a Unix socket.")
    }
    return Channel()
  }

  /// Fills the start of the buffer and returns how much: zero at the end, and nil if nothing came in time.
  /// It may return nil early. Meanwhile it sends what is queued.
  package func read(into buffer: UnsafeMutableRawBufferPointer, waitingAtMost wait: Duration) throws -> Int? {
    let hasInput = try waitForEither(wantsInput: true, atMost: min(wait, Self.step))
    try sendWhatFits()
    guard hasInput else { return nil }
    do { return try Errno.check { Glibc.read(input, buffer.start, buffer.count) } } catch {
      if error.code == EAGAIN { return nil }
      throw StoreError(error, trying: "read from the connection")
    }
  }

  /// Blocks only while the queue is full.
  package func write(_ bytes: UnsafeRawBufferPointer) throws {
    queue.append(contentsOf: bytes.assumingMemoryBound(to: UInt8.self))
    try send(leaving: Self.queueBytes)
  }

  /// Returns once everything is sent.
  package func flush() throws { try send(leaving: 0) }

  private var unsentCount: Int { queue.count - sentCount }

  private func send(leaving rest: Int) throws {
    try sendWhatFits()
    while unsentCount > rest {
      _ = try waitForEither(wantsInput: false, atMost: Self.step)
      try sendWhatFits()
    }
  }

  /// Returns whether there is input.
  private func waitForEither(wantsInput: Bool, atMost wait: Duration) throws -> Bool {
    try Cancellation.check()
    // `poll` passes over a negative descriptor.
    var requests = [
      pollfd(fd: wantsInput ? input : -1, events: Int16(POLLIN), revents: 0),
      pollfd(fd: unsentCount > 0 ? output : -1, events: Int16(POLLOUT), revents: 0),
    ]
    do { try Errno.check { poll(&requests, 2, wait.pollTimeout) } } catch {
      throw StoreError(error, trying: "wait for the connection")
    }
    return requests[0].revents != 0
  }

  private func sendWhatFits() throws {
    while unsentCount > 0, case let count = try sendOnce(), count > 0 {
      sentCount += count
      stall = nil
    }
    if sentCount > unsentCount { (queue, sentCount) = (Bytes(queue[sentCount...]), 0) }
    guard unsentCount > 0, let patience else { return }
    stall = stall ?? Deadline(after: patience)
    if stall?.hasPassed == true { throw StoreError(Errno(ETIMEDOUT), trying: "write to the connection") }
  }

  /// Never blocks. Zero if there is no room.
  private func sendOnce() throws -> Int {
    do {
      return try queue[sentCount...].withUnsafeBytes { rest in
        if socket != nil {
          return try Errno.check { Glibc.send(output, rest.start, rest.count, Int32(MSG_NOSIGNAL)) }
        }
        // Stdout is shared with other programs, so it stays blocking. A pipe that is ready takes this much.
        var request = pollfd(fd: output, events: Int16(POLLOUT), revents: 0)
        guard try Errno.check({ poll(&request, 1, 0) }) > 0 else { return 0 }
        return try Errno.check { Glibc.write(output, rest.start, min(rest.count, Int(PIPE_BUF))) }
      }
    } catch let cause as Errno {
      if cause.code == EAGAIN { return 0 }
      throw StoreError(cause, trying: "write to the connection")
    }
  }
}
