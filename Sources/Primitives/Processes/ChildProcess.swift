import CLinux
import Glibc

/// A running program with a pipe on each standard stream. Dropping it kills the program.
///
/// An embedder that ignores SIGCHLD, or reaps every child in its handler, loses us the exit status. The
/// program then runs under a shell, which reports the status through a pipe.
final class ChildProcess {
  private static let pollMilliseconds: Int32 = 50
  private static let maximumErrorLength: Int = 16 << 10

  private let id: pid_t
  /// Kept open, so that a program that stops reading cannot raise SIGPIPE in this process.
  private let inputReadingEnd: Descriptor
  private var input: Descriptor?
  private var output: Descriptor?
  private var errors: Descriptor?
  /// Where that shell reports; nil without one.
  private let statusReport: Descriptor?
  private var isReaped: Bool = false
  /// The exit status, or 128 plus the signal that ended it.
  private(set) var status: Int32 = -1
  private(set) var errorOutput: Bytes = []

  init(path: String, arguments: [String], environment: [String], files: [MemoryFile]) throws(Errno) {
    let pipes = (input: try Descriptor.pipe(), output: try Descriptor.pipe(), errors: try Descriptor.pipe())
    try Errno.check { fcntl(pipes.input.writing.number, F_SETFL, O_NONBLOCK) }
    var given = [pipes.input.reading, pipes.output.writing, pipes.errors.writing] + files.map(\.descriptor)
    var words = [path] + arguments
    let report = clinux_keeps_exit_statuses() ? nil : try Descriptor.pipe()
    if let report {
      words = ["/bin/sh", "-c", #""$@" \#(given.count)>&-; echo $? >&\#(given.count)"#, "sh"] + words
      given.append(report.writing)
    }
    let argumentList = words.map { strdup($0) } + [nil]
    let environmentList = environment.map { strdup($0) } + [nil]
    defer {
      for string in argumentList + environmentList { free(string) }
      withExtendedLifetime(given) {}
    }
    id = try Errno.check {
      clinux_spawn(
        words[0], argumentList, environmentList, given.map(\.number), Int32(given.count), report != nil)
    }
    statusReport = report?.reading
    inputReadingEnd = pipes.input.reading
    input = pipes.input.writing
    output = pipes.output.reading
    errors = pipes.errors.reading
  }

  deinit {
    guard !isReaped else { return }
    kill(statusReport == nil ? id : -id, SIGKILL)
    _ = try? Errno.check { waitpid(id, nil, 0) }
  }

  /// Feeds the program and drains it at once, until it exits. False if time runs out first.
  func exchange(
    _ bytes: UnsafeRawBufferPointer, until deadline: Deadline,
    consume: (UnsafeRawBufferPointer) throws -> Void
  ) throws -> Bool {
    // The output may be a secret.
    let buffer = try GuardedMemory.shared.allocate(16 << 10)
    defer { GuardedMemory.shared.release(buffer) }
    var sent = 0
    while output != nil || errors != nil {
      if deadline.hasPassed { return false }
      try Cancellation.check()
      if sent == bytes.count { input = nil }
      // A daemon that the program started may hold the pipes open for ever.
      let hadExited = try reap()
      var watched = zip([input, output, errors], [POLLOUT, POLLIN, POLLIN]).map {
        pollfd(fd: $0?.number ?? -1, events: Int16($1), revents: 0)
      }
      let ready = try Errno.check { poll(&watched, 3, hadExited ? 0 : Self.pollMilliseconds) }
      if ready == 0 && hadExited { break }
      if watched[0].revents != 0 {
        sent += try Errno.check { write(watched[0].fd, bytes.start + sent, bytes.count - sent) }
      }
      if watched[1].revents != 0, let piece = try Self.read(from: &output, into: buffer) {
        try consume(piece)
      }
      if watched[2].revents != 0, let piece = try Self.read(from: &errors, into: buffer) {
        errorOutput = (errorOutput + piece).suffix(Self.maximumErrorLength)
      }
    }
    input = nil
    return try deadline.poll(reap)
  }

  /// At the end of the stream, closes it and gives nil.
  private static func read(
    from stream: inout Descriptor?, into buffer: UnsafeMutableRawBufferPointer
  ) throws -> UnsafeRawBufferPointer? {
    let count = try Errno.check { Glibc.read(stream?.number ?? -1, buffer.start, buffer.count) }
    if count > 0 { return UnsafeRawBufferPointer(rebasing: buffer[..<count]) }
    stream = nil
    return nil
  }

  private func reap() throws -> Bool {
    if isReaped { return true }
    if let statusReport { return try reap(reportingTo: statusReport) }
    var result: Int32 = 0
    // If waiting fails, someone else has reaped the child, and its id must not be signalled any more.
    isReaped = true
    isReaped = try Errno.check { waitpid(id, &result, WNOHANG) } == id
    if isReaped { status = result & 0x7F == 0 ? (result >> 8) & 0xFF : 128 + (result & 0x7F) }
    return isReaped
  }

  private func reap(reportingTo report: Descriptor) throws -> Bool {
    var request = pollfd(fd: report.number, events: Int16(POLLIN), revents: 0)
    guard try Errno.check({ poll(&request, 1, 0) }) == 1 else { return false }
    var line = Bytes(repeating: 0, count: 8)
    let count = try Errno.check { Glibc.read(report.number, &line, 8) }
    // Without a report the shell was killed.
    status = Int32(String(decoding: line[..<count].dropLast(), as: UTF8.self)) ?? 128 + SIGKILL
    isReaped = true
    // This fails if the embedder has reaped the shell already.
    _ = try? Errno.check { waitpid(id, nil, 0) }
    return true
  }
}
