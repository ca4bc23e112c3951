import Foundation
import TestSupport
import Testing

@Suite struct PrivateCommandTests {
  static let ada = "ada@example.org"
  static let marker = "chronic-marmalade-deficiency"
  static let privately = ["--me", "--private", "--password-file", "password"]
  let runner: CommandRunner
  let age: AgeTool

  init() throws {
    (runner, age) = try (CommandRunner.withStore(), AgeTool())
    try runner.write("password", "Correct-horse-1")
    try runner.succeed("user", "add", Self.ada, "--name", "Ada", "--password-file", "password")
    try runner.write("code", runner.succeed("user", "private", Self.ada, "--password-file", "password").text)
    try runner.succeed("login", Self.ada, "--password-file", "password")
    try runner.run(["put", "diary"] + Self.privately, input: Data(#"{"hivStatus":"\#(Self.marker)"}"#.utf8))
      .requireSuccess()
    try runner.succeed("backup", "b.age", "--recipient", age.recipient)
  }

  func readIndependently(_ flags: String) throws -> Outcome {
    let reader = Samples.repository.appending(path: "Tests/Readers/read_private.py").path
    return try runner.script(#"/usr/bin/python3 -B "$1" keys/store.key store \#(flags)"#, reader)
  }

  func restore(_ flags: String...) throws -> Outcome {
    try runner.run(["restore", "b.age", "--identity", age.identityFile.path] + flags)
  }

  @Test func theKeyFileAndABackupDoNotOpenThem() throws {
    try runner.run(["find", "--filter", "hivStatus exists"] + Self.privately).requireSuccess()
    try runner.succeed("put", "control", input: #""plain-for-comparison""#)
    for (text, count) in [(Self.marker, 0), ("plain-for-comparison", 1)] {
      #expect(try readIndependently("--search \(text)").json()["found"] as? Int == count)
    }
    #expect(try readIndependently("--password-file password").text.contains(Self.marker))
    #expect(try readIndependently("--password-file code").status == 1)
    let backup = try age.decrypt(Data(contentsOf: runner.scratch["b.age"]))
    #expect(MarkerSearch([Self.marker]).findings(in: backup) == [])
    #expect(try !runner.succeed("audit", "--json").text.contains("hivStatus"))
    #expect(try runner.run("get", "diary", "--user", Self.ada, "--private").status == 4)
    #expect(try runner.succeed("export", "--user", Self.ada).errors.contains("1 private record"))
  }

  @Test func afterARestoreTheCodeOpensThemHoweverItIsTyped() throws {
    let typed = try runner.script("tr 'A-Z01-' 'a-zol ' < code").text
    try runner.script("rm -r store keys").requireSuccess()
    try restore().requireSuccess()
    try runner.write("password", "Another-horse-2")
    try runner.succeed(
      "user", "recover", Self.ada, "--code-file", "-", "--new-password-file", "password", input: typed)
    try runner.succeed("login", Self.ada, "--password-file", "password")
    #expect(try runner.run(["get", "diary"] + Self.privately).text.contains(Self.marker))
  }

  @Test func restoringAUserRevivesNoReplacedCode() throws {
    try runner.succeed("user", "private", Self.ada, "--new-code", "--password-file", "password")
    try runner.run(["rm", "diary"] + Self.privately).requireSuccess()
    try runner.succeed("user", "update", Self.ada, "--name", "Ada King")
    #expect(try restore("--only-user", Self.ada, "--json").json()["accountRestored"] as? Bool == false)
    #expect(try runner.run(["get", "diary"] + Self.privately).text.contains(Self.marker))
    #expect(
      try restore("--only-user", Self.ada, "--replace", "--json").json()["accountRestored"] as? Bool == true)
    #expect(
      try runner.run("user", "recover", Self.ada, "--code-file", "code", "--new-password-file", "password")
        .status == 4)
  }

  @Test func erasedPrivateRecordsAndTheirKeysStayOutOfARestore() throws {
    try runner.run(["rm", "diary"] + Self.privately).requireSuccess()
    try runner.succeed("user", "private", Self.ada, "--erase", "--yes")
    try runner.script("secstore erasures export -o list && rm -r store keys").requireSuccess()
    try restore("--erasures", "list").requireSuccess()
    #expect(try runner.succeed("status", "--json").json()["records"] as? Int == 0)
    try runner.succeed("user", "private", Self.ada, "--password-file", "password")
  }
}
