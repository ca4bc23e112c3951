import Foundation

/// A new software TPM on a socket of its own. It locks out after three wrong PINs.
public final class PrivateTPM {
  /// Whether tests that need it can run.
  public static let isAvailable = Sandbox.has("swtpm", "tpm2_unseal")

  private let sandbox: Sandbox
  private var daemon: RunningCommand?

  /// Starts it.
  public init() throws {
    sandbox = try Sandbox()
    try restart()
  }

  /// The variables that lead to this TPM.
  public var environment: [String: String] { sandbox.environment.filter { $0.key == "TPM2TOOLS_TCTI" } }

  /// Shuts it down in order.
  public func stop() throws {
    if daemon != nil { try sandbox.run("tpm2_shutdown", "-c").requireSuccess() }
    daemon = nil
  }

  /// Ends it without a shutdown, and starts it again.
  public func cutPower() throws {
    daemon = nil
    try restart()
  }

  /// As a reboot would.
  public func restart() throws {
    try stop()
    let socket = sandbox.scratch["tpm"].path
    daemon = try sandbox.start([
      "swtpm", "socket", "--tpm2", "--tpmstate", "dir=\(sandbox.scratch.url.path)",
      "--server", "type=unixio,path=\(socket)", "--ctrl", "type=unixio,path=\(socket).ctrl",
      "--flags", "not-need-init,startup-clear",
    ])
    try daemon?.waitUntil("the TPM answers") { try sandbox.run("tpm2_getrandom", "1").status == 0 }
  }

  /// Ends a lockout, as the TPM's owner can.
  public func endLockout() throws { try sandbox.run("tpm2_dictionarylockout", "-c").requireSuccess() }
}
