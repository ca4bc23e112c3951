import Foundation
import Primitives
import TestSupport
import Testing

/// The keyring, the TPM and the fingerprint reader, through the real binary and the real daemons.
@Suite struct SlotKindTests {
  private static let withKeyring: ConditionTrait = .enabled(
    if: PrivateKeyring.isAvailable, "gnome-keyring is not installed")
  private static let withTPM: ConditionTrait = .enabled(if: PrivateTPM.isAvailable, "swtpm is not installed")
  private static let withReader: ConditionTrait = .enabled(
    if: PrivateFingerprintReader.isAvailable, "fprintd is not installed")

  private func runner(reaching services: [String: String]...) throws -> CommandRunner {
    var runner = try CommandRunner()
    for service in services { runner.environment.merge(service) { $1 } }
    try runner.write("pin", "pin-marker-2468\n")
    try runner.write("wrong", "1357\n")
    try runner.write("phrase", "a spare passphrase\n")
    return runner
  }

  /// The code with which `get` fails; nil unless it exits with 4 and changes nothing.
  private func refusal(_ runner: CommandRunner, _ flags: String...) throws -> String? {
    let before = try runner.scratch.contents()
    let outcome = try runner.run(["get", "k", "--json"] + flags)
    return try outcome.status == 4 && runner.scratch.contents() == before ? outcome.errorCode : nil
  }

  @Test(withKeyring) func aStoreCanStartInTheKeyring() throws {
    let keyring = try PrivateKeyring()
    let runner = try runner(reaching: keyring.environment)
    #expect(try runner.succeed("init", "--keyring").errors.contains("key add passphrase"))
    try runner.succeed("put", "k", input: "1")
    #expect(try runner.succeed("get", "k").text == "1")
    try keyring.lock()
    #expect(try refusal(runner) == "keyring_locked")
    try keyring.stop()
    #expect(try refusal(runner) == "keyring_unavailable")
    try keyring.restart()
    try keyring.clear()
    #expect(try refusal(runner) == "keyring_item_missing")
  }

  @Test(withTPM) func aStoreCanStartInTheTPMWithAPIN() throws {
    let (tpm, other) = (try PrivateTPM(), try PrivateTPM())
    defer { withExtendedLifetime(other) {} }
    let runner = try runner(reaching: tpm.environment)
    try runner.succeed("init", "--tpm", "--pin-file", "pin")
    try runner.succeed("put", "k", "--pin-file", "pin", input: "1")
    #expect(try refusal(runner) == "pin_required")
    var moved = runner
    moved.environment.merge(other.environment) { $1 }
    #expect(try refusal(moved, "--pin-file", "pin") == "wrong_tpm")
    for _ in 1...3 { #expect(try refusal(runner, "--pin-file", "wrong") == "wrong_pin") }
    #expect(try refusal(runner, "--pin-file", "pin") == "tpm_lockout")
    try tpm.endLockout()
    #expect(try runner.succeed("key", "ls", "--pin-file", "pin").lines.last?.hasSuffix("PIN") == true)
  }

  @Test(withTPM) func onATerminalThePINIsAskedFirstAndCanBeSkipped() throws {
    let tpm = try PrivateTPM()
    defer { withExtendedLifetime(tpm) {} }
    let runner = try runner(reaching: tpm.environment)
    let creation = try runner.startOnTerminal("init", "--tpm", "--pin")
    for prompt in ["New TPM PIN: ", "again: "] {
      try creation.expect(prompt)
      try creation.send("pin-marker-2468\n")
    }
    #expect(try !creation.wait().requireSuccess().text.contains("2468"))
    try runner.succeed("key", "add", "passphrase", "--new-passphrase-file", "phrase", "--pin-file", "pin")

    let listing = try runner.startOnTerminal("ls")
    try listing.expect("TPM PIN: ")
    try listing.send("\n")
    try listing.expect("Passphrase: ")
    try listing.send("a spare passphrase\n")
    try listing.wait().requireSuccess()
    #expect(
      try !runner.startOnTerminal("ls", "--passphrase-file", "phrase").wait().requireSuccess().text.contains(
        "PIN"))
  }

  @Test(withKeyring, withTPM) func afterARotationByOneSlotEveryOtherOpens() throws {
    let (keyring, tpm) = (try PrivateKeyring(), try PrivateTPM())
    let runner = try runner(reaching: keyring.environment, tpm.environment)
    try runner.script("secstore init && printf 1 | secstore put k").requireSuccess()
    #expect(try runner.succeed("key", "add", "keyring").errors.contains("key rm file"))
    try runner.succeed("key", "add", "tpm", "--new-pin-file", "pin")
    let removal = try runner.succeed("key", "rm", "file", "--yes").errors
    #expect(removal.contains("rotate") && removal.contains("key add passphrase"))
    try runner.succeed("key", "add", "passphrase", "--new-passphrase-file", "phrase")

    try keyring.stop()
    try tpm.stop()
    try runner.succeed("rotate", "--passphrase-file", "phrase")
    try tpm.restart()
    #expect(try runner.succeed("get", "k", "--pin-file", "pin").text == "1")
    try keyring.restart()
    #expect(try runner.succeed("get", "k").text == "1")
    try runner.succeed("destroy", "--yes")
    #expect(try keyring.secrets().isEmpty)
  }

  @Test(withKeyring, withTPM) func theOnlySlotThatStillOpensStays() throws {
    let (keyring, tpm, other) = (try PrivateKeyring(), try PrivateTPM(), try PrivateTPM())
    defer { withExtendedLifetime((tpm, other)) {} }
    let runner = try runner(reaching: keyring.environment, tpm.environment)
    try runner.script("secstore init && secstore key add keyring").requireSuccess()
    let addition = ["key", "add", "tpm", "--new-pin-file", "pin"]
    #expect(try !runner.run(addition).requireSuccess().errors.contains("lockout"))
    #expect(try runner.run(addition).requireSuccess().errors.contains("lockout"))
    try keyring.clear()
    var moved = runner
    moved.environment.merge(other.environment) { $1 }
    let before = try runner.scratch.contents()
    #expect(try moved.run("key", "rm", "file", "--yes", "--json").errorCode == "last_slot")
    #expect(try runner.scratch.contents() == before)
    try runner.succeed("key", "rm", "file", "--yes")
  }

  @Test(withKeyring, withTPM) func secretsReachTheToolsByPipeAlone() throws {
    let (keyring, tpm) = (try PrivateKeyring(), try PrivateTPM())
    defer { withExtendedLifetime(tpm) {} }
    var runner = try runner(reaching: keyring.environment, tpm.environment)
    runner.wrapper = [
      "strace", "-fyvA", "-s", "4096", "-o", "trace", "-e", "trace=execve,write,writev,pwrite64",
    ]
    let id = try runner.succeed("init", "--tpm", "--pin-file", "pin", "--json").json()["id"] as? String
    try runner.succeed("key", "add", "keyring", "--pin-file", "pin")

    let authorization = try HKDF.derive(
      from: Secret("pin-marker-2468"), salt: #require(id.flatMap(UUID.init)).bytes,
      info: Bytes("secstore/1/tpm-pin".utf8))
    let calls = String(decoding: try Data(contentsOf: runner.scratch["trace"]), as: UTF8.self).split(
      separator: "\n")
    #expect(!calls.contains { $0.contains("pin-marker") })
    for secret in [authorization.withUnsafeBytes(\.hex), try #require(keyring.secrets().first)] {
      let uses = calls.filter { $0.contains(secret) }
      #expect(!uses.isEmpty && uses.allSatisfy { $0.contains("write(") && $0.contains("<pipe:") }, "\(uses)")
    }
  }

  @Test(withReader) func aSlotCanRequireAFingerprint() throws {
    let reader = try PrivateFingerprintReader()
    let runner = try runner(reaching: reader.environment)
    #expect(try runner.run("init", "--require-fingerprint", "--json").errorCode == "presence_unavailable")
    try reader.enrol("mine")
    _ = try reader.touching("mine") { try runner.succeed("init", "--require-fingerprint") }
    let stored = try reader.touching("mine") { try runner.succeed("put", "k", input: "1") }
    #expect(stored.errors.contains("Touch the fingerprint reader"))
    #expect(try reader.touching("other") { try refusal(runner) } == "presence_refused")
    try reader.stop()
    #expect(try refusal(runner) == "presence_unavailable")
  }

  @Test(arguments: [("keyring", "libsecret-tools"), ("tpm", "tpm2-tools")])
  func aSlotThatCannotBeMadeLeavesNothingBehind(kind: String, package: String) throws {
    let runner = try CommandRunner()
    #expect(try runner.run("init", "--\(kind)").status != 0)
    let withoutTools = try runner.script(
      #"PATH=/nowhere "$1" init "$2""#, CommandRunner.binary.path, "--\(kind)")
    #expect(withoutTools.errors.contains("apt install \(package)"))
    #expect(try FileManager.default.contentsOfDirectory(atPath: runner.scratch.url.path).isEmpty)
    try runner.succeed("init")
    let before = try Data(contentsOf: runner.keyFile)
    #expect(try runner.run("key", "add", kind).status != 0)
    #expect(try Data(contentsOf: runner.keyFile) == before)
  }

  @Test(arguments: [
    "init --store new --key-file new.key --tpm --keyring",
    "init --store new --key-file new.key --pin-file pin",
    "init --store new --key-file new.key --passphrase-file phrase",
    "key add keyring --pin", "key add file --new-passphrase-file phrase", "key add yubikey",
  ])
  func flagsThatTheSlotWouldIgnoreAreRefused(line: String) throws {
    let runner = try runner()
    try runner.succeed("init")
    let before = try runner.scratch.contents()
    #expect(try runner.run(line.components(separatedBy: " ")).status == 2)
    #expect(try runner.scratch.contents() == before)
  }
}
