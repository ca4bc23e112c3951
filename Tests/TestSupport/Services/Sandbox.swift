import Foundation
import Primitives

/// A scratch home for daemons that a test starts, cut off from the machine's own bus and TPM.
/// The daemons end when their owner goes.
final class Sandbox {
  let scratch: Scratch
  let environment: [String: String]

  init() throws {
    scratch = try Scratch()
    let bus = "unix:path=\(scratch["bus"].path)"
    environment = [
      "PATH": ProcessInfo.processInfo.environment["PATH"] ?? "/usr/bin:/bin", "HOME": scratch.url.path,
      "XDG_RUNTIME_DIR": scratch.url.path, "DBUS_SESSION_BUS_ADDRESS": bus, "DBUS_SYSTEM_BUS_ADDRESS": bus,
      "TPM2TOOLS_TCTI": "swtpm:path=\(scratch["tpm"].path)",
    ]
  }

  /// Whether the programs and files are installed. In CI the answer is always yes, so that a test fails
  /// where it would have been skipped.
  static func has(_ needs: String...) -> Bool {
    ProcessInfo.processInfo.environment["SECSTORE_REQUIRE_SERVICES"] != nil
      || ProcessInfo.processInfo.environment["CI"] == "true"
      || needs.allSatisfy { need in
        need.hasPrefix("/")
          ? FileManager.default.fileExists(atPath: need)
          : (try? Subprocess(need, providedBy: need, timeLimit: .zero).locate()) != nil
      }
  }

  func start(_ words: [String], input: String = "") throws -> RunningCommand {
    try RunningCommand(words, environment: environment, in: scratch, input: .data(Data(input.utf8)))
  }

  @discardableResult
  func run(_ words: String..., input: String = "") throws -> Outcome { try start(words, input: input).wait() }

  /// A bus that starts no service by itself.
  func startBus() throws -> RunningCommand {
    let configuration = """
      <busconfig>
        <listen>unix:path=\(scratch["bus"].path)</listen>
        <auth>EXTERNAL</auth>
        <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
      </busconfig>
      """
    try Data(configuration.utf8).write(to: scratch["bus.conf"])
    let bus = try start(["dbus-daemon", "--config-file=bus.conf", "--nofork", "--print-address"])
    try bus.expect("guid=")
    return bus
  }

  /// Returns once the daemon owns `name` on the bus.
  func startService(_ name: String, _ words: [String], input: String = "") throws -> RunningCommand {
    let daemon = try start(words, input: input)
    try daemon.waitUntil("it owns \(name)") { try isOwned(name) }
    return daemon
  }

  func isOwned(_ name: String) throws -> Bool {
    try call("org.freedesktop.DBus", "/", "org.freedesktop.DBus.NameHasOwner", "string:\(name)").text
      .contains("true")
  }

  @discardableResult
  func call(_ service: String, _ object: String, _ method: String, _ argument: String) throws -> Outcome {
    try run("dbus-send", "--session", "--print-reply", "--dest=\(service)", object, method, argument)
      .requireSuccess()
  }
}
