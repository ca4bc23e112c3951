import Foundation
import TestSupport
import Testing

/// Login's second step and the lock screen, through the real binary and the real fprintd.
@Suite(.enabled(if: PrivateFingerprintReader.isAvailable, "fprintd is not installed"))
struct FingerprintLoginTests {
  private static let login = ["login", "ada@example.org", "--password-file", "password", "--json"]

  let reader: PrivateFingerprintReader
  var runner: CommandRunner

  init() throws {
    reader = try PrivateFingerprintReader()
    runner = try CommandRunner.withAda()
    runner.environment.merge(reader.environment) { $1 }
    try reader.enrol("ada")
    _ = try reader.touching("ada") { [runner] in
      try runner.succeed("user", "biometric", "ada@example.org", "on")
    }
  }

  private func count(_ type: String) throws -> Int {
    try runner.succeed("audit", "--type", type, "--json").lines.count
  }

  @Test func theSecondStepPassesOnlyWithAMatch() throws {
    for commands in [["SCAN other"], ["ERROR 0"]] {
      let refused = try reader.sending(commands) { try runner.run(Self.login) }
      #expect(refused.status == 8 && refused.errorCode == "biometric_failed", "\(refused)")
      #expect(try runner.run("whoami").status == 8)
    }
    try reader.touching("ada") { _ = try runner.run(Self.login).requireSuccess() }
    #expect(try runner.succeed("whoami").lines == ["ada@example.org"])
    #expect(try count("biometric_auth_failure") == 2)
  }

  @Test func withTheDaemonGoneThePasswordLogsInAndNoMatchIsClaimed() throws {
    let matches = try count("biometric_auth_success")
    try reader.stop()
    let notice = try runner.run(Self.login).requireSuccess().json()["notice"] as? String
    #expect(notice == "biometric_temporarily_unavailable")
    #expect(try count("biometric_auth_success") == matches)
  }

  @Test func onlyAMatchOfTheVouchedFingersUnlocks() throws {
    try reader.touching("ada") { _ = try runner.run(Self.login).requireSuccess() }
    let shell = try runner.startOnTerminal("shell", "--relock", "0")
    func unlock(typing answer: String = "", expecting text: String) throws {
      try shell.answer("secstore (locked)> ", "whoami")
      try shell.answer("finger): ", answer)
      try shell.expect(text)
    }
    try reader.touching("other") { try unlock(expecting: "Biometric authentication failed") }
    try reader.touching("ada") { try unlock(expecting: "ada@example.org") }
    try shell.answer("secstore> ", "lock")

    try reader.enrol("newcomer", as: "left-thumb")
    try unlock(expecting: "fingerprints have changed")
    try unlock(typing: CommandRunner.password, expecting: "ada@example.org")
    try shell.answer("secstore> ", "lock")

    try reader.stop()
    try unlock(expecting: "not available")
    try shell.answer("secstore (locked)> ", "exit")
    try shell.wait()
  }
}
