import Foundation
import Primitives

/// Debian's `age`, with a fresh identity.
public struct AgeTool: Sendable {
  struct Failure: Error {
    let command: String
  }

  private let scratch: Scratch

  /// The identity's public key, `age1…`.
  public let recipient: String
  /// The content of ``identityFile``.
  public let identity: Secret
  /// The file that `age-keygen` wrote.
  public var identityFile: URL { scratch["identity"] }

  /// Runs `age-keygen`.
  public init() throws {
    scratch = try Scratch()
    let output = try Self.run("age-keygen -o identity && age-keygen -y -o out identity", in: scratch)
    recipient = String(decoding: output.dropLast(), as: UTF8.self)
    identity = try Secret(bytes: Data(contentsOf: scratch["identity"]))
  }

  /// Encrypts to the passphrase, or else to ``recipient``.
  public func encrypt(_ plaintext: Data, passphrase: String? = nil) throws -> Data {
    try age(
      passphrase == nil ? "-r \(recipient)" : "-p", on: plaintext, typing: passphrase.map { "\($0)\n\($0)\n" }
    )
  }

  /// Decrypts with the passphrase, or else with ``identity``.
  public func decrypt(_ file: Data, passphrase: String? = nil) throws -> Data {
    try age(passphrase == nil ? "-d -i identity" : "-d", on: file, typing: passphrase.map { "\($0)\n" })
  }

  private func age(_ flags: String, on input: Data, typing keys: String?) throws -> Data {
    try input.write(to: scratch["in"])
    let command = "age \(flags) in > out"
    guard let keys else { return try Self.run(command, in: scratch) }
    // age reads a passphrase only from a terminal, which `script` provides.
    try Data(keys.utf8).write(to: scratch["typed"])
    return try Self.run("script -qec '\(command)' /dev/null < typed", in: scratch)
  }

  private static func run(_ command: String, in scratch: Scratch) throws -> Data {
    let process = Process()
    process.executableURL = URL(filePath: "/bin/sh")
    process.arguments = ["-c", "cd \"$0\" && { \(command); } > /dev/null 2>&1", scratch.url.path]
    let finished = DispatchSemaphore(value: 0)
    process.terminationHandler = { _ in finished.signal() }
    try process.run()
    finished.wait()
    guard process.terminationStatus == 0 else { throw Failure(command: command) }
    return try Data(contentsOf: scratch["out"])
  }
}
