import Foundation
import TestSupport
import Testing

/// All that release 2 added must open, whole, in every later one.
@Suite struct FormatTwoFixtureTests {
  static let restore = ["restore", "backup.age", "--identity", "backup-identity.txt"]
  let runner: CommandRunner

  init() throws {
    runner = try CommandRunner()
    let fixture = Samples.repository.appending(path: "Fixtures/format-2").path
    try runner.script(
      #"cp -r "$1"/. . && chmod -R u+w . && install -D -m 600 test.key keys/store.key"#, fixture
    ).requireSuccess()
    try runner.write("password", "Fixture-password-1")
  }

  /// Stdout of a command line.
  func output(_ line: String) throws -> String { try runner.script("secstore " + line).requireSuccess().text }

  func expectEverything() throws {
    #expect(try output("export") == String(contentsOf: runner.scratch["records.jsonl"], encoding: .utf8))
    #expect(
      try output("file get Scan/1") == "second scan"
        && output("history ls Patient/2 --json").contains(#""deleted":true"#))
    let first = try #require(
      runner.succeed("history", "ls", "Scan/1", "--json").jsonLines().first?["revision"] as? Int)
    #expect(try output("file get Scan/1 --revision \(first)") == "first scan")
    #expect(
      try runner.succeed("find", "Patient/", "--filter", "note matches asth", "--explain").description
        .contains("by-word"))
    #expect(try output("find Patient/ --filter 'note matches asth' --keys") == "Patient/1\n")
    #expect(try runner.run("put", "Patient/9", input: #"{"clinic":"north","number":1}"#).status == 6)
    #expect(try runner.run("rm", "Patient/1").status == 6)
    #expect(
      try runner.succeed("import", "--dry-run", input: #"{"key":"Patient/3","value":1}"#).errors.contains(
        "erased"))

    try runner.succeed("login", "li@example.org", "--password-file", "-", input: "U*U")
    #expect(
      try output("ls Patient/ --me") == "Patient/1\n"
        && runner.run("put", "Patient/8", "--me", input: "1").status == 8)
    try runner.succeed(
      "user", "recover", "ada@example.org", "--code-file", "private-code.txt", "--new-password-file",
      "password")
    try expectPrivateRecords()
    try runner.succeed("verify")
    try runner.succeed("audit", "verify")
  }

  func expectPrivateRecords() throws {
    try runner.succeed("login", "ada@example.org", "--password-file", "password")
    #expect(try output("get diary --me --private --password-file password") == #""only mine""#)
    #expect(try output("file get photo --me --private --password-file password") == "private photo")
  }

  @Test func theStoreOpensWholeAndRotates() throws {
    try expectPrivateRecords()
    try expectEverything()
    #expect(try output("sync status").contains("Front desk"))
    let conflicts = try runner.succeed("sync", "conflicts", "--json").jsonLines()
    #expect(conflicts.map { $0["key"] as? String } == ["Patient/1", "Rota/1"])
    #expect(conflicts.first?["waitsFor"] as? String == "hold" && conflicts.last?["ancestor"] as? Int == 0)
    try runner.succeed("key", "rm", "file", "--yes", "--passphrase-file", "key-code.txt")
    try runner.succeed("rotate", "--passphrase-file", "key-code.txt")
    #expect(try output("key ls --passphrase-file key-code.txt").contains("In the safe"))
  }

  @Test func theBackupRestoresWholeWithItsListOfErasures() throws {
    try runner.script("rm -r store keys").requireSuccess()
    try runner.run(Self.restore + ["--erasures", "erasures.jsonl"]).requireSuccess()
    try expectEverything()
  }
}
