import Foundation
import TestSupport
import Testing

/// The binary hashes at cost 12, so each test gets as much as it can out of a login.
@Suite struct PeopleTests {
  private static let ada = "ada@example.org"
  private let runner: CommandRunner

  init() throws { runner = try CommandRunner.withAda() }

  private func login(_ email: String = ada, password: String = CommandRunner.password) throws -> Outcome {
    try runner.run("login", email, "--password-file", "-", "--json", input: password)
  }

  @Test func anAccountIsListedShownAndNotMadeTwice() throws {
    let user = try runner.succeed("user", "show", "ADA@example.org", "--json").json()
    #expect(user["email"] as? String == Self.ada && user["fullName"] as? String == "Ada Lovelace")
    #expect(user["status"] as? String == "active" && user["authMethod"] as? String == "password")
    #expect(
      user["lastLoginAt"] is NSNull && user["biometricEnabled"] as? Bool == false
        && user["createdAt"] is String)
    let id = try #require(user["id"] as? String)
    #expect(try runner.succeed("user", "ls").lines == ["\(id)  active  \(Self.ada)  Ada Lovelace"])
    #expect(try runner.succeed("user", "show", id).text.contains("last login  never"))
    #expect(try runner.run("user", "show", "nobody@example.org").status == 3)
    let twice = try runner.run("user", "add", "Ada@Example.org", "--name", "A", "--password-file", "password")
    #expect(twice.status == 6 && twice.errors.contains("An account with this email already exists"))
    let weak = try runner.run(
      "user", "add", "notanemail", "--name", "A", "--password-file", "-", input: "short")
    #expect(
      weak.status == 2
        && weak.errors.contains("Please enter a valid email address; Password must be at least 12"))
    let biometric = try runner.run("user", "biometric", Self.ada, "on")
    #expect(
      biometric.status == 8
        && biometric.errors.contains("Biometric authentication not available on this device"))
  }

  @Test func ofTwoProcessesThatRegisterAtOnceOneSucceeds() throws {
    let both = try ["new@example.org", "NEW@example.org"].map {
      try runner.start("user", "add", $0, "--name", "N", "--password-file", "password")
    }
    #expect(try both.map { try $0.wait().status }.sorted() == [0, 6])
  }

  @Test func aSessionCarriesOverToLaterCommands() throws {
    #expect(try runner.run("whoami").status == 8 && runner.run("ls", "--me").status == 8)
    try login(password: "\u{FEFF}\(CommandRunner.password)\r\n").requireSuccess()
    #expect(try runner.succeed("whoami").lines == [Self.ada])
    try runner.succeed("put", "note", "--me", input: "1")
    #expect(try runner.succeed("get", "note", "--me").text == "1" && runner.run("get", "note").status == 3)
    #expect(try runner.succeed("ls", "--user", Self.ada).lines == ["note"])
    #expect(try runner.run("ls", "--user", Self.ada, "--me").status == 2)
    #expect(try runner.run("ls", "--user", "nobody@example.org").status == 3)
    let read = try runner.succeed("audit", "--type", "data_accessed", "--key", "note", "--json").jsonLines()
    #expect(read.count == 1 && read[0]["actor"] as? String == read[0]["userId"] as? String)

    try runner.succeed("login", Self.ada, "--password-file", "password", "--session-file", "second")
    #expect(
      try runner.succeed("sessions", "--json").jsonLines().map { $0["current"] as? Bool } == [true, false])
    #expect(try runner.succeed("logout", "--all", "--json").json()["ended"] as? Int == 2)
    #expect(
      try runner.run("whoami").status == 8 && runner.run("whoami", "--session-file", "second").status == 8)
  }

  @Test func neitherParallelAttemptsNorKillsGetExtraGuesses() throws {
    try runner.write("wrong", "wrong")
    func counts() throws -> Set<String> {
      try Set(runner.scratch.contents(of: "store").keys.filter { $0.hasSuffix(".enc") })
    }
    let before = try counts()
    let killed = try runner.start("login", Self.ada, "--password-file", "wrong")
    try killed.waitUntil("it has counted the attempt") {
      try runner.succeed("status", "--read-only")
      return try counts().subtracting(before).contains {
        try runner.run("inspect", $0, "--read-only").text.contains("accounts/")
      }
    }
    killed.signal(SIGKILL)
    try killed.wait()
    let attempts = try (0..<6).map { _ in
      try runner.start("login", Self.ada, "--password-file", "wrong", "--json")
    }
    #expect(try attempts.map { try $0.wait().errorCode }.filter { $0 == "invalid_credentials" }.count == 4)
    try runner.succeed("user", "unlock", Self.ada)
    try login().requireSuccess()
  }

  @Test func secretsAreChangedAndReset() throws {
    try runner.write("new", "Difference-Engine-2")
    try runner.succeed(
      "user", "passcode", Self.ada, "--password-file", "password", "--passcode-file", "-", input: "135790\n")
    try runner.succeed("login", Self.ada, "--passcode-file", "-", input: "135790")
    try runner.succeed(
      "user", "passwd", Self.ada, "--password-file", "password", "--new-password-file", "new")
    try runner.succeed("whoami")
    let code = try runner.succeed("user", "reset", Self.ada).text
    let reset = ["user", "passwd", Self.ada, "--reset-code-file", "-", "--new-password-file", "password"]
    #expect(try runner.run(reset, input: Data(code.utf8)).status == 0 && runner.run("whoami").status == 8)
    try login().requireSuccess()
  }

  @Test func aTypedPasswordIsHiddenAndConfirmed() throws {
    let command = try runner.startOnTerminal("user", "add", "bob@example.org", "--name", "Bob")
    for (prompt, answer) in [
      ("Password: ", CommandRunner.password), ("Password again: ", "Another-Password-2"),
    ] {
      try command.expect(prompt)
      try command.send(answer + "\n")
    }
    let outcome = try command.wait()
    #expect(
      outcome.status == 2 && outcome.text.contains("Passwords do not match")
        && !outcome.text.contains(CommandRunner.password))
  }

  @Test func tamperingLocksTheAccountUntilItIsRepairedAndUnlocked() throws {
    try runner.succeed("put", "note", "--user", Self.ada, input: "1")
    let file = try #require(try runner.succeed("ls", "--user", Self.ada, "--json").json()["file"] as? String)
    try runner.write("store/\(file)", "changed")
    let read = try runner.run("get", "note", "--user", Self.ada)
    #expect(read.status == 5 && read.errors.contains("Data integrity check failed. Please contact support."))
    #expect(try runner.succeed("user", "ls", "--json").json()["status"] as? String == "security_locked")
    #expect(
      try runner.succeed("audit", "--flagged", "--json").json()["eventType"] as? String
        == "security_alert_tampering")
    #expect(try login().errorCode == "account_locked" && runner.run("user", "unlock", Self.ada).status == 5)
    try runner.succeed("repair", "--drop", file, "--yes")
    try runner.succeed("user", "unlock", Self.ada)
    #expect(try runner.succeed("user", "show", Self.ada, "--json").json()["status"] as? String == "active")
  }

  @Test func aPersonIsExportedDeletedAndPurged() throws {
    try runner.succeed("put", "note", "--user", Self.ada, input: #"{"a": 1}"#)
    let export = try runner.succeed("user", "export", Self.ada).json()
    #expect((export["records"] as? [[String: Any]])?.first?["value"] as? [String: Int] == ["a": 1])
    let age = try AgeTool()
    let sealed = try runner.succeed("user", "export", Self.ada, "--recipient", age.recipient).output
    #expect(String(decoding: try age.decrypt(sealed), as: UTF8.self).contains("Ada Lovelace"))

    try runner.succeed("user", "delete", Self.ada, "--retain", "1")
    #expect(try runner.succeed("user", "purge", "--json").json()["erased"] as? Int == 0)
    try runner.succeed("user", "delete", Self.ada, "--retain", "0")
    #expect(try runner.succeed("user", "purge", "--dry-run").text.contains(Self.ada))
    #expect(try runner.run("user", "purge").status == 2 && runner.run("user", "erase", Self.ada).status == 2)
    #expect(try runner.succeed("user", "purge", "--yes").errors.contains("What remains"))
    #expect(try runner.run("user", "erase", Self.ada, "--yes").status == 3)
  }

  @Test func nothingThatIsWrittenHoldsAnEmailANameOrAPassword() throws {
    let (email, name) = ("wilhelmina@quarrington.example", "Wilhelmina Quarrington")
    let search = MarkerSearch([email, name, CommandRunner.password])
    let trace = try WriteTrace(runner)
    let steps = [
      ["user", "add", email, "--name", name, "--password-file", "-"],
      ["login", email, "--password-file", "-"],
      ["whoami"], ["user", "erase", email, "--yes"],
    ]
    for step in steps {
      #expect(search.findings(in: try trace.run(step, input: CommandRunner.password)) == [], "\(step)")
    }
  }
}

extension CommandRunner {
  static let password = "Analytical-Engine-1843"

  /// A store with one account, whose password is in the file `password`.
  static func withAda() throws -> CommandRunner {
    let runner = try withStore()
    try runner.write("password", password + "\n")
    try runner.succeed(
      "user", "add", "ada@example.org", "--name", "Ada Lovelace", "--password-file", "password")
    return runner
  }
}
