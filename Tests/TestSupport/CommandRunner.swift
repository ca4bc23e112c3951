import Foundation

/// Runs the real `secstore` binary with a scratch home, no terminal and none of the caller's settings.
///
/// A copy shares the scratch directory, so `var traced = runner` can get a wrapper of its own.
public struct CommandRunner: Sendable {
  /// The binary that was built together with the tests, unless `SECSTORE_BINARY` names another.
  public static let binary =
    ProcessInfo.processInfo.environment["SECSTORE_BINARY"].map { URL(filePath: $0) }
    ?? URL(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
    .appending(path: "secstore")

  /// The home and working directory.
  public let scratch: Scratch
  /// The whole environment. The store is `store` and its key `keys/store.key`, until these are removed.
  public var environment: [String: String]
  /// Words to put before the binary, such as `["strace", "-f"]`.
  public var wrapper: [String] = []

  /// The binary that the commands run. Scripts find it on the `PATH`, so its name is `secstore`.
  var program = binary
  private var changeOfUser: [String] = []

  /// Makes an empty home. With `unprivileged`, root runs the commands as `nobody`, so that permissions count.
  public init(unprivileged: Bool = false) throws {
    scratch = try Scratch()
    environment = [
      "HOME": scratch.url.path, "TMPDIR": scratch.url.path, "LANG": "C.UTF-8", "TERM": "xterm",
      "NO_COLOR": "1",
      "SECSTORE_DIR": scratch["store"].path, "SECSTORE_KEY_FILE": scratch["keys/store.key"].path,
      // These lead nowhere, so that no test can reach the user's keyring, fingerprint reader or TPM.
      "DBUS_SESSION_BUS_ADDRESS": "unix:path=\(scratch["none"].path)",
      "DBUS_SYSTEM_BUS_ADDRESS": "unix:path=\(scratch["none"].path)",
      "TPM2TOOLS_TCTI": "swtpm:path=\(scratch["none"].path)",
    ]
    for name in ["PATH", "LD_LIBRARY_PATH"] { environment[name] = ProcessInfo.processInfo.environment[name] }
    guard unprivileged, geteuid() == 0 else { return }
    // The build directory may be out of that user's reach.
    try script("mkdir .bin && cp \"$1\" .bin && chown -R 65534:65534 .", Self.binary.path).requireSuccess()
    program = scratch[".bin/secstore"]
    changeOfUser = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
  }

  /// A runner whose store has been made by `init`.
  public static func withStore(unprivileged: Bool = false) throws -> CommandRunner {
    let runner = try CommandRunner(unprivileged: unprivileged)
    try runner.succeed("init")
    return runner
  }

  /// The store's directory.
  public var store: URL { scratch["store"] }
  /// The store's key file.
  public var keyFile: URL { scratch["keys/store.key"] }

  /// Runs a command to its end, with `input` as stdin.
  public func run(_ arguments: [String], input: Data = Data()) throws -> Outcome {
    try launch(wrapper + [program.path] + arguments, input: .data(input)).wait()
  }

  /// Runs a command to its end, with `input` as stdin.
  public func run(_ arguments: String..., input: String = "") throws -> Outcome {
    try run(arguments, input: Data(input.utf8))
  }

  /// Runs a command, and throws with its messages unless it succeeds.
  @discardableResult
  public func succeed(_ arguments: String..., input: String = "") throws -> Outcome {
    try run(arguments, input: Data(input.utf8)).requireSuccess()
  }

  /// Runs a bash script in which `secstore` is the binary, for pipes, redirections and other programs.
  public func script(_ text: String, _ arguments: String...) throws -> Outcome {
    try launch(["bash", "-c", text, "bash"] + arguments, input: .data(Data())).wait()
  }

  /// Starts a command whose stdin is a pipe that stays open.
  public func start(_ arguments: String...) throws -> RunningCommand {
    try launch(wrapper + [program.path] + arguments, input: .pipe)
  }

  /// Starts a command on a pseudo-terminal of its own.
  public func startOnTerminal(_ arguments: String...) throws -> RunningCommand {
    try launch(wrapper + [program.path] + arguments, input: .terminal)
  }

  /// Starts any program as a command would be started, such as an interactive shell on a terminal.
  public func launch(_ words: [String], input: RunningCommand.Input) throws -> RunningCommand {
    var environment = environment
    environment["PATH"] =
      "\(program.deletingLastPathComponent().path):\(environment["PATH"] ?? "/usr/bin:/bin")"
    return try RunningCommand(changeOfUser + words, environment: environment, in: scratch, input: input)
  }

  /// Writes a file in the home directory that the commands can read, and returns its path.
  @discardableResult
  public func write(_ name: String, _ content: Data) throws -> String {
    try content.write(to: scratch[name])
    if !changeOfUser.isEmpty { chown(scratch[name].path, 65534, 65534) }
    return scratch[name].path
  }

  /// Writes a text file in the home directory that the commands can read, and returns its path.
  @discardableResult
  public func write(_ name: String, _ text: String) throws -> String { try write(name, Data(text.utf8)) }
}

/// How a command ended and what it printed.
public struct Outcome: Sendable, CustomStringConvertible {
  /// The exit status, or 128 plus the number of the signal that ended it.
  public let status: Int32
  /// Stdout; on a terminal, everything that was shown.
  public let output: Data
  /// Stderr.
  public let errors: String

  /// Stdout as text.
  public var text: String { String(decoding: output, as: UTF8.self) }
  /// The lines of stdout.
  public var lines: [String] { text.split(whereSeparator: \.isNewline).map(String.init) }
  /// Everything, for a failed expectation to show.
  public var description: String {
    "status \(status), stdout: \(text.prefix(2000)), stderr: \(errors.prefix(2000))"
  }

  /// The `code` of the error that `--json` printed last.
  public var errorCode: String? {
    errors.split(separator: "\n").last.flatMap { try? Self.object(Data($0.utf8))["code"] as? String }
  }

  /// Stdout as one JSON object.
  public func json() throws -> [String: Any] { try Self.object(output) }

  /// Stdout as one JSON object a line.
  public func jsonLines() throws -> [[String: Any]] { try output.split(separator: 0x0A).map(Self.object) }

  /// Throws with the command's messages unless it succeeded.
  @discardableResult
  public func requireSuccess() throws -> Outcome {
    guard status == 0 else { throw HarnessFailure("The command failed: \(self)") }
    return self
  }

  private static func object(_ data: Data) throws -> [String: Any] {
    guard let object = try? JSONSerialization.jsonObject(with: data) as? [String: Any] else {
      throw HarnessFailure("Not a JSON object: \(String(decoding: data, as: UTF8.self))")
    }
    return object
  }
}

struct HarnessFailure: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) { self.description = description }
}
