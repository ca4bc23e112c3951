import Foundation
import Primitives

/// A child process in a session of its own. It is killed if the test lets go of it.
public final class RunningCommand {
  /// What the process reads.
  public enum Input {
    /// These bytes, and then the end.
    case data(Data)
    /// What `send` writes, until `closeInput`.
    case pipe
    /// A pseudo-terminal, which is also its stdout, its stderr and its controlling terminal.
    case terminal
  }

  /// Only a hung process gets near it.
  private static let patience: Duration = .seconds(120)

  /// The process id.
  public private(set) var id: pid_t = 0

  private let home: Scratch
  private let captures: Scratch
  private let isOnTerminal: Bool
  /// The pipe's end, or the terminal's master.
  private var keyboard: Int32 = -1
  /// Held open so that the terminal keeps its settings and its last output after the process ends.
  private var childsEnd: Int32 = -1
  private var screen = Data()
  private var matchedCount = 0
  private var status: Int32?

  init(_ words: [String], environment: [String: String], in home: Scratch, input: Input) throws {
    self.home = home
    captures = try Scratch()
    if case .terminal = input { isOnTerminal = true } else { isOnTerminal = false }
    let paths = try prepareStreams(for: input)

    var actions = posix_spawn_file_actions_t()
    posix_spawn_file_actions_init(&actions)
    defer { posix_spawn_file_actions_destroy(&actions) }
    for (descriptor, path) in zip(Int32(0)..., paths) {
      let access = isOnTerminal ? O_RDWR : descriptor == 0 ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND
      posix_spawn_file_actions_addopen(&actions, descriptor, path, access, 0o600)
    }

    var attributes = posix_spawnattr_t()
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    // The test runner's threads block signals, and a child would inherit that.
    var signals = sigset_t()
    posix_spawnattr_setsigmask(&attributes, &signals)
    sigfillset(&signals)
    posix_spawnattr_setsigdefault(&attributes, &signals)
    let newSession: Int32 = 0x80
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | newSession))

    let arguments = (["env", "-C", home.url.path] + words).map { strdup($0) } + [nil]
    let variables = environment.map { strdup("\($0.key)=\($0.value)") } + [nil]
    defer { for text in arguments + variables { free(text) } }
    let failure = posix_spawn(&id, "/usr/bin/env", &actions, &attributes, arguments, variables)
    guard failure == 0 else { throw Errno(failure) }
  }

  deinit {
    if id > 0 && status == nil {
      kill(-id, SIGKILL)
      waitpid(id, nil, 0)
    }
    for descriptor in [keyboard, childsEnd] where descriptor >= 0 { close(descriptor) }
  }

  /// Writes to stdin, or types on the terminal: `"\u{3}"` is Ctrl-C.
  public func send(_ text: String) throws {
    try FileHandle(fileDescriptor: keyboard).write(contentsOf: Data(text.utf8))
  }

  /// Ends a piped stdin.
  public func closeInput() {
    close(keyboard)
    keyboard = -1
  }

  /// Sends a signal to the process.
  public func signal(_ number: Int32) { if status == nil { kill(id, number) } }

  /// Waits until `text` is printed, after whatever was expected last, and returns what came up to its end.
  @discardableResult
  public func expect(_ text: String) throws -> String {
    let start = matchedCount
    try waitUntil("it prints \(text)") {
      guard let found = output[start...].firstRange(of: Data(text.utf8)) else { return false }
      matchedCount = found.upperBound
      return true
    }
    return String(decoding: output[start..<matchedCount], as: UTF8.self)
  }

  /// Waits until the process has taken all that was sent to its piped stdin.
  public func waitUntilInputIsRead() throws {
    var request = pollfd(fd: childsEnd, events: Int16(POLLIN), revents: 0)
    try waitUntil("it reads its input") { poll(&request, 1, 0) == 0 }
  }

  /// Waits for a condition, and throws if the process ends or hangs first.
  public func waitUntil(_ goal: String, _ isReached: () throws -> Bool) throws {
    var reached = false
    _ = try Deadline(after: Self.patience).poll {
      let isOver = hasEnded
      readScreen()
      reached = try isReached()
      return reached || isOver
    }
    guard reached else { throw HarnessFailure("Waited in vain until \(goal): \(outcome)") }
  }

  /// Waits for the end.
  @discardableResult
  public func wait() throws -> Outcome {
    try waitUntil("it ends") { status != nil }
    return outcome
  }

  /// Whether the process is over.
  public var hasEnded: Bool {
    var raw: Int32 = 0
    if status == nil && waitpid(id, &raw, WNOHANG) == id {
      status = raw & 0x7F == 0 ? raw >> 8 : 128 + raw & 0x7F
    }
    return status != nil
  }

  /// Whether the terminal shows what is typed.
  public var isEchoing: Bool {
    var settings = termios()
    return tcgetattr(childsEnd, &settings) == 0 && settings.c_lflag & tcflag_t(ECHO) != 0
  }

  private var output: Data { isOnTerminal ? screen : captured("stdout") }

  private var outcome: Outcome {
    Outcome(status: status ?? -1, output: output, errors: String(decoding: captured("stderr"), as: UTF8.self))
  }

  private func captured(_ name: String) -> Data { (try? Data(contentsOf: captures[name])) ?? Data() }

  private func readScreen() {
    guard isOnTerminal else { return }
    var chunk = [UInt8](repeating: 0, count: 4096)
    var request = pollfd(fd: keyboard, events: Int16(POLLIN), revents: 0)
    while poll(&request, 1, 0) == 1, case let count = read(keyboard, &chunk, chunk.count), count > 0 {
      screen.append(contentsOf: chunk[..<count])
    }
  }

  /// The paths that the child opens as stdin, stdout and stderr.
  private func prepareStreams(for input: Input) throws -> [String] {
    let paths = ["stdin", "stdout", "stderr"].map { captures[$0].path }
    switch input {
    case .data(let data):
      try data.write(to: captures["stdin"])
    case .pipe:
      // A named pipe, because both its ends can be opened close-on-exec while other tests spawn.
      try Errno.check { mkfifo(paths[0], 0o600) }
      childsEnd = try Errno.check { open(paths[0], O_RDONLY | O_NONBLOCK | O_CLOEXEC) }
      keyboard = try Errno.check { open(paths[0], O_WRONLY | O_CLOEXEC) }
    case .terminal:
      keyboard = try Errno.check { open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC) }
      // TIOCSPTLCK and TIOCGPTN, which are unlockpt and ptsname; Swift's Glibc has none of the four.
      var number: Int32 = 0
      try Errno.check { ioctl(keyboard, 0x4004_5431, &number) }
      try Errno.check { ioctl(keyboard, 0x8004_5430, &number) }
      let path = "/dev/pts/\(number)"
      childsEnd = try Errno.check { open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) }
      return [path, path, path]
    }
    return paths
  }
}
