import Foundation

/// The real gnome-keyring-daemon, unlocked, on a bus of its own.
public final class PrivateKeyring {
  /// Whether tests that need it can run.
  public static let isAvailable = Sandbox.has(
    "dbus-daemon", "dbus-send", "gnome-keyring-daemon", "secret-tool")

  private static let service = "org.freedesktop.secrets"

  private let sandbox: Sandbox
  private let bus: RunningCommand
  private var daemon: RunningCommand?

  /// Starts it with an empty login keyring.
  public init() throws {
    sandbox = try Sandbox()
    bus = try sandbox.startBus()
    try restart()
  }

  /// The variables that lead to this keyring.
  public var environment: [String: String] { sandbox.environment.filter { $0.key.hasPrefix("DBUS_SESSION") } }

  /// Ends the daemon, and leaves the bus.
  public func stop() throws {
    daemon = nil
    try bus.waitUntil("the keyring has left") { try !sandbox.isOwned(Self.service) }
  }

  /// Starts the daemon again, unlocked.
  public func restart() throws {
    try stop()
    daemon = try sandbox.startService(
      Self.service, ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"],
      input: "login")
  }

  /// Locks the login keyring. No dialog can appear to unlock it.
  public func lock() throws {
    try sandbox.call(
      Self.service, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock",
      "array:objpath:/org/freedesktop/secrets/collection/login")
  }

  /// The secrets of all items that secstore made.
  public func secrets() throws -> [String] {
    let lines = try sandbox.run("secret-tool", "search", "--all", "application", "secstore").requireSuccess()
      .lines
    return lines.filter { $0.hasPrefix("secret = ") }.map { String($0.dropFirst("secret = ".count)) }
  }

  /// Removes the items that secstore made.
  public func clear() throws {
    try sandbox.run("secret-tool", "clear", "application", "secstore").requireSuccess()
  }
}
