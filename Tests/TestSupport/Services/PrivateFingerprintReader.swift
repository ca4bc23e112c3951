import Foundation
import Primitives

/// The real fprintd with libfprint's virtual reader, on a bus of its own where polkit allows everything.
public final class PrivateFingerprintReader {
  /// Whether tests that need it can run.
  public static let isAvailable = Sandbox.has(
    "dbus-daemon", "dbus-send", "fprintd-verify", daemonPath, "/usr/lib/python3/dist-packages/dbusmock")

  private static let daemonPath = "/usr/libexec/fprintd"
  private static let service = "net.reactivated.Fprint"
  private static let scansToEnrol = 5
  private static let sender = Samples.repository.appending(path: "Tests/Scripts/touch_virtual_reader.py").path

  private let sandbox: Sandbox
  private let bus: RunningCommand
  private let polkit: RunningCommand
  private var daemon: RunningCommand?

  /// Starts it with no finger enrolled, or with no reader at all.
  public init(isConnected: Bool = true) throws {
    sandbox = try Sandbox()
    bus = try sandbox.startBus()
    let authority = "org.freedesktop.PolicyKit1"
    polkit = try sandbox.startService(
      authority, ["/usr/bin/python3", "-m", "dbusmock", "--system", "--template", "polkitd"])
    try sandbox.call(
      authority, "/org/freedesktop/PolicyKit1/Authority", "org.freedesktop.DBus.Mock.AllowUnknown",
      "boolean:true")
    // The list of drivers, whose name changed in libfprint 1.94.7, keeps it off the machine's own reader.
    let settings =
      ["STATE_DIRECTORY=\(sandbox.scratch.url.path)"]
      + ["FP_DRIVERS_WHITELIST=virtual_device", "FP_DRIVERS_ALLOWLIST=virtual_device"]
      + (isConnected ? ["FP_VIRTUAL_DEVICE=\(sandbox.scratch["reader"].path)"] : [])
    daemon = try sandbox.startService(Self.service, ["env"] + settings + [Self.daemonPath, "--no-timeout"])
  }

  /// The variables that lead to this reader.
  public var environment: [String: String] { sandbox.environment.filter { $0.key.hasPrefix("DBUS_SYSTEM") } }

  /// Enrols the print called `print` for the current Unix user.
  public func enrol(_ print: String, as finger: String = "right-index-finger") throws {
    try sending(Array(repeating: "SCAN \(print)", count: Self.scansToEnrol)) {
      _ = try sandbox.run("fprintd-enroll", "-f", finger, SystemIdentity.login).requireSuccess()
    }
  }

  /// Puts a finger on the reader as soon as `body` asks for one.
  public func touching<Value>(_ print: String, _ body: () throws -> Value) throws -> Value {
    try sending(["SCAN \(print)"], body)
  }

  /// Gives the virtual reader its commands, such as `RETRY 1` or `ERROR 0`, while `body` runs.
  public func sending<Value>(_ commands: [String], _ body: () throws -> Value) throws -> Value {
    let sender = try sandbox.start(["/usr/bin/python3", Self.sender, "reader"] + commands)
    return try withExtendedLifetime(sender, body)
  }

  /// Kills the daemon, and leaves the bus.
  public func stop() throws {
    daemon = nil
    try bus.waitUntil("fprintd has left") { try !sandbox.isOwned(Self.service) }
  }
}
