import FoundationEssentials
import Glibc

extension StoreError.Code {
  /// A system tool that the work needs is not installed.
  public static let toolMissing: Self = Self("tool_missing", .system)
  /// A system tool did not finish within its time limit.
  public static let toolTimedOut: Self = Self("tool_timed_out", .system)
}

/// A system tool, run without a shell, through pipes alone and within a time limit.
///
/// Arguments and the environment are visible to other processes, so secrets go in `input` only.
package struct Subprocess: Sendable {
  package struct Outcome<Output: Sendable>: Sendable {
    /// The exit status, or 128 plus the signal that ended the tool.
    package let status: Int32
    package let output: Output
    /// The last 16 KiB of standard error.
    package let errors: String

    /// The first line of `errors`, safe to put in a message.
    package var complaint: String {
      errors.split(whereSeparator: \.isNewline).first?.printable ?? "exit status \(status)"
    }
  }

  package let program: String
  /// The Debian package that provides the program.
  package let provider: String
  package var timeLimit: Duration
  package var environment: [String: String]

  package init(
    _ program: String, providedBy provider: String, timeLimit: Duration,
    environment: [String: String] = ProcessInfo.processInfo.environment
  ) {
    self.program = program
    self.provider = provider
    self.timeLimit = timeLimit
    // Callers read what the tools say, so that must not be translated.
    self.environment = environment.merging(["LC_ALL": "C.UTF-8", "LANGUAGE": ""]) { $1 }
  }

  /// A status other than 0 is not thrown: what it means is for the caller to say.
  package func run(_ arguments: [String], input: Bytes = [], outputLimit: Int = 1 << 20) throws -> Outcome<
    Bytes
  > {
    var output = Bytes()
    let child = try input.withUnsafeBytes { input in
      try runToEnd(arguments, input: input, files: [], outputLimit: outputLimit) { output += $0 }
    }
    return Outcome(
      status: child.status, output: output, errors: String(decoding: child.errorOutput, as: UTF8.self))
  }

  /// Hands the output over piece by piece, for more than should be held in memory.
  package func stream(
    _ arguments: [String], input: Bytes, outputLimit: Int, to consume: (UnsafeRawBufferPointer) throws -> Void
  ) throws -> Outcome<Void> {
    let child = try input.withUnsafeBytes { input in
      try runToEnd(arguments, input: input, files: [], outputLimit: outputLimit, consume: consume)
    }
    return Outcome(
      status: child.status, output: (), errors: String(decoding: child.errorOutput, as: UTF8.self))
  }

  /// Keeps input and output in protected memory. The tool finds `files` at `MemoryFile.path(at:)`.
  package func run(_ arguments: [String], secret: Secret?, files: [MemoryFile] = []) throws -> Outcome<Secret>
  {
    var pieces: [Secret] = []
    let child = try (secret ?? Secret(bytes: Bytes())).withUnsafeBytes { input in
      try runToEnd(arguments, input: input, files: files, outputLimit: 64 << 10) {
        pieces.append(try Secret(bytes: $0))
      }
    }
    return Outcome(
      status: child.status, output: try Secret(joining: pieces),
      errors: String(decoding: child.errorOutput, as: UTF8.self))
  }

  private func runToEnd(
    _ arguments: [String], input: UnsafeRawBufferPointer, files: [MemoryFile], outputLimit: Int,
    consume: (UnsafeRawBufferPointer) throws -> Void
  ) throws -> ChildProcess {
    do {
      let child = try ChildProcess(
        path: locate(), arguments: arguments, environment: environment.map { "\($0)=\($1)" }, files: files)
      var received = 0
      let hasFinished = try child.exchange(input, until: Deadline(after: timeLimit)) { piece in
        received += piece.count
        guard received <= outputLimit else {
          throw StoreError(
            .limitExceeded, "\(program) gave more than the \(outputLimit) bytes that were expected at most.",
            hint: "Check what it was asked to read.")
        }
        try consume(piece)
      }
      // Ctrl-C reaches the tool too, whose failure then says nothing about the work.
      if child.status != 0 { try Cancellation.check() }
      if hasFinished { return child }
    } catch let cause as Errno {
      throw StoreError(cause, trying: "run \(program)")
    }
    throw StoreError(
      .toolTimedOut,
      "\(program) did not finish within \(timeLimit.components.seconds) seconds, and was stopped.",
      hint: "Check that the service or device behind it responds, and try again.")
  }

  /// Relative entries of `PATH` are passed over, so that the working directory cannot supply the tool.
  package func locate() throws -> String {
    let directories = (environment["PATH"] ?? "/usr/local/bin:/usr/bin:/bin").split(separator: ":")
    let candidates = directories.filter { $0.hasPrefix("/") }.map { "\($0)/\(program)" }
    if let path = candidates.first(where: { access($0, X_OK) == 0 }) { return path }
    throw StoreError(
      .toolMissing, "The program \(program) is not installed.",
      hint: "Install the package \(provider): sudo apt install \(provider)")
  }
}

extension StringProtocol {
  /// What a tool said, shortened, and without anything that a terminal would act on.
  package var printable: String {
    let scalars = unicodeScalars.prefix(300).map {
      [.control, .format].contains($0.properties.generalCategory) ? " " : $0
    }
    return String(String.UnicodeScalarView(scalars))
  }
}
