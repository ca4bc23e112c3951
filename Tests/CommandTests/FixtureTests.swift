import Foundation
import TestSupport
import Testing

/// What a release wrote must open, whole, in every later one.
@Suite struct FixtureTests {
  struct Expected: Decodable {
    let user: String?
    let key: String
    let revision: Int
    let document: String
  }

  let runner: CommandRunner

  init() throws {
    runner = try CommandRunner()
    let fixture = Samples.repository.appending(path: "Fixtures/format-1").path
    try runner.script(#"cp -r "$1" fixture && chmod -R u+w fixture"#, fixture).requireSuccess()
  }

  func useTheStore() throws {
    try runner.script("mv fixture/store store && install -D -m 600 fixture/test.key keys/store.key")
      .requireSuccess()
  }

  func expectEverything(lackingAuditEntries lacking: Int = 0) throws {
    let logged = try String(contentsOf: runner.scratch["fixture/audit.jsonl"], encoding: .utf8)
      .split(separator: "\n").map(String.init)
    let kept = logged.count - lacking
    #expect(try runner.succeed("audit", "--json").lines.prefix(kept) == logged.prefix(kept))

    let records = try JSONDecoder().decode(
      [Expected].self, from: Data(contentsOf: runner.scratch["fixture/records.json"]))
    #expect(try runner.succeed("status", "--json").json()["records"] as? Int == records.count)
    for record in records {
      let owner = record.user.map { ["--user", $0] } ?? []
      #expect(try runner.run(["get", record.key] + owner).output == Data(record.document.utf8))
      #expect(
        try runner.run(["inspect", record.key, "--json"] + owner).json()["revision"] as? Int
          == record.revision)
    }
    #expect(try runner.succeed("find", "Patient/", "--where", "address.city=Åre", "--count").lines == ["3"])
    #expect(
      try runner.succeed("find", "Patient/", "--where", "address.city=Åre", "--explain").description.contains(
        "by-city"))
    #expect(try runner.run("put", "Patient/10", input: #"{"number":9}"#).status == 6)
    try runner.succeed("login", "ada@example.org", "--password-file", "-", input: "Fixture-password-1")
    try runner.succeed("login", "li@example.org", "--passcode-file", "-", input: "481516")
    try runner.succeed("verify")
    try runner.succeed("audit", "verify")
  }

  @Test func aStoreOfFormatOneOpensWholeAndRotates() throws {
    try useTheStore()
    try expectEverything()
    #expect(try runner.succeed("sync", "status").text.contains("family"))
    try runner.succeed("rotate")
    try runner.succeed("verify")
  }

  @Test func itsPassphraseSlotOpens() throws {
    try useTheStore()
    let passphrase = try runner.write("passphrase", "fixture passphrase")
    try runner.succeed("key", "rm", "file", "--yes", "--passphrase-file", passphrase)
    #expect(try runner.run("get", "numbers").status == 4)
    try runner.succeed("verify", "--passphrase-file", passphrase)
  }

  @Test func aBackupOfFormatOneRestoresWhole() throws {
    try runner.succeed("restore", "fixture/backup.age", "--identity", "fixture/backup-identity.txt")
    // The last two entries, of the backup itself and of a read, came after its snapshot.
    try expectEverything(lackingAuditEntries: 2)
  }
}
