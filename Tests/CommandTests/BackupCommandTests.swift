import Foundation
import TestSupport
import Testing

struct BackupCommandTests {
  static let document =
    "{\n  \"n\": 123456789012345678901234567890,\n  \"at\": \"2024-01-02T03:04:05.123456789Z\"\n}\n"

  let runner: CommandRunner
  let elsewhere: CommandRunner
  let age: AgeTool
  var file: String { runner.scratch["backup.age"].path }

  init() throws {
    runner = try CommandRunner.withStore()
    elsewhere = try CommandRunner()
    age = try AgeTool()
    try runner.succeed("put", "a", input: Self.document)
    try runner.succeed("put", "b", input: "1.10")
  }

  @Test func everythingReturnsAfterTheStoreAndItsKeyAreGone() throws {
    let digest = try runner.succeed("backup", file, "--recipient", age.recipient).lines[0]
    #expect(try runner.script("sha256sum < backup.age").text.hasPrefix(digest))
    try runner.succeed("rotate")
    let exported = try runner.succeed("export").text
    try runner.succeed("destroy", "--yes")

    let checked = try elsewhere.succeed(
      "restore", file, "--identity", age.identityFile.path, "--dry-run", "--json")
    #expect(try checked.json()["records"] as? Int == 2)
    #expect(try elsewhere.scratch.contents().isEmpty)
    let restored = try elsewhere.succeed(
      "restore", file, "--identity", age.identityFile.path, "--expect", digest)
    #expect(try restored.errors.contains(#require(checked.json()["createdAt"] as? String)))
    #expect(restored.errors.contains("must be repeated"))
    #expect(try elsewhere.succeed("get", "a").text == Self.document)
    #expect(try elsewhere.succeed("export").text == exported)
    try elsewhere.succeed("verify")
  }

  @Test func usersLogInAsBeforeButSessionsDoNotTravel() throws {
    let home = try CommandRunner.withAda()
    let login = ["login", "ada@example.org", "--password-file", home.scratch["password"].path]
    try home.run(login).requireSuccess()
    try home.succeed("put", "diary", "--me", input: Self.document)
    try home.succeed("backup", file, "--recipient", age.recipient)
    try elsewhere.succeed("restore", file, "--identity", age.identityFile.path)
    #expect(try elsewhere.run("whoami").status == 8)
    try elsewhere.run(login).requireSuccess()
    #expect(try elsewhere.succeed("get", "diary", "--me").text == Self.document)
    try elsewhere.succeed("audit", "verify")
  }

  @Test func aWrongSecretLeavesNothingInTheRetrysWay() throws {
    let (right, wrong) = (
      try runner.write("right", "caf\u{E9} au lait\r\n"), try runner.write("wrong", "tea\n")
    )
    try runner.succeed("backup", file, "--backup-passphrase-file", right)
    #expect(try runner.script("sed -n 2p backup.age").text.hasSuffix(" 18\n"))
    #expect(try elsewhere.run("restore", file, "--backup-passphrase-file", wrong).status == 4)
    #expect(try elsewhere.run("restore", file, "--identity", age.identityFile.path).status == 4)
    #expect(try FileManager.default.contentsOfDirectory(atPath: elsewhere.scratch.url.path).isEmpty)
    try elsewhere.succeed("restore", file, "--backup-passphrase-file", "-", input: "caf\u{E9} au lait")
    #expect(try elsewhere.succeed("get", "b").text == "1.10")
  }

  @Test func ageReadsABackupAndRestoreReadsAges() throws {
    let piped = try runner.succeed("backup", "-", "--recipient", age.recipient).output
    let plaintext = try age.decrypt(piped)
    let records = try plaintext.split(separator: 0x0A)
      .compactMap { try JSONSerialization.jsonObject(with: $0) as? [String: Any] }
      .filter { $0["kind"] as? String == "record" }
    #expect(records.map { $0["key"] as? String } == ["a", "b"])
    #expect(records[0]["text"] as? String == Self.document)
    try elsewhere.run(["restore", "-", "--identity", age.identityFile.path], input: age.encrypt(plaintext))
      .requireSuccess()
    #expect(try elsewhere.succeed("ls").lines == ["a", "b"])
  }

  @Test func overADamagedRecordItSavesTheRest() throws {
    let name = try #require(runner.succeed("inspect", "a", "--json").json()["file"] as? String)
    try FileManager.default.removeItem(at: runner.store.appending(path: name))
    let outcome = try runner.run("backup", file, "--recipient", age.recipient)
    #expect(outcome.status == 5 && outcome.errors.contains("\"a\""))
    #expect(
      try elsewhere.succeed("restore", file, "--identity", age.identityFile.path).errors.contains("\"a\""))
    #expect(try elsewhere.succeed("ls").lines == ["b"])
  }

  @Test(arguments: [["backup"], ["user", "export", "ada@example.org", "-o"]])
  func anIncompleteBackupGoesBesideTheFileThatItWouldReplace(command: [String]) throws {
    let home = try CommandRunner.withAda()
    func backUp(to name: String) throws -> Outcome {
      try home.run(command + [name, "--recipient", age.recipient, "--force", "--json"])
    }
    try home.succeed("put", "k", "--user", "ada@example.org", input: "1")
    try backUp(to: "b.age").requireSuccess()
    let good = try Data(contentsOf: home.scratch["b.age"])
    let record = try #require(
      home.succeed("ls", "--user", "ada@example.org", "--json").json()["file"] as? String)
    try FileManager.default.removeItem(at: home.store.appending(path: record))
    for name in ["b.age.incomplete", "b.age.incomplete-2"] {
      let outcome = try backUp(to: "b.age")
      #expect(outcome.status == 5 && outcome.errors.contains(name))
      let written = try #require(outcome.json()["file"] as? String)
      #expect(written.hasSuffix("/" + name))
      try elsewhere.succeed(
        "restore", written, "--identity", age.identityFile.path, "--dry-run", "--expect",
        #require(outcome.json()["sha256"] as? String))
    }
    #expect(try Data(contentsOf: home.scratch["b.age"]) == good)
    #expect(try (backUp(to: "new.age").json()["file"] as? String)?.hasSuffix("/new.age") == true)
  }

  @Test func aDirectoryThatCannotBeSyncedTakesABackupButAFailedSyncIsReported() throws {
    try runner.script("mkdir out").requireSuccess()
    func backUp(to name: String, failingWith error: String) throws -> Outcome {
      try runner.injecting("fsync:error=\(error)", at: runner.scratch["out"].path)
        .run("backup", name, "--recipient", age.recipient)
    }
    #expect(try backUp(to: "out/1", failingWith: "EINVAL").status == 0 && runner.wasFaultInjected)
    let failed = try backUp(to: "out/2", failingWith: "EIO")
    #expect(failed.status == 1 && failed.errors.contains("out/2 is written, but"))
    #expect(try runner.script("ls -A out").lines == ["1", "2"])
  }

  @Test func aFailedWaitIsNotTakenForTheEndOfTheInput() throws {
    try runner.script("mkfifo pipe").requireSuccess()
    let outcome = try runner.injecting("?poll,ppoll:error=ENOMEM", at: runner.scratch["pipe"].path)
      .run("restore", "pipe", "--identity", age.identityFile.path, "--dry-run")
    #expect(outcome.status == 1 && outcome.errors.contains("Cannot allocate memory"))
  }

  @Test func aFullDiskKeepsTheOldBackupAndLeavesNoDebris() throws {
    try runner.succeed("put", "large", input: "\"\(String(repeating: "x", count: 3 << 20))\"")
    let script = """
      mkdir out; echo old > out/backup.age
      (trap '' XFSZ; ulimit -f 2048; secstore backup out/backup.age --force --recipient "$1")
      echo $?; ls -A out; cat out/backup.age
      """
    #expect(try runner.script(script, age.recipient).lines == ["1", "backup.age", "old"])
  }

  @Test func noPlaintextIsWrittenOnTheWayInOrOut() throws {
    let markers = ["marker-key-5f1d9c", "marker-value-83be07"]
    let table = try runner.write("in.csv", "id,note\n\(markers[0]),\(markers[1])\n")
    let written =
      try WriteTrace(runner).run(["import", table, "--key", "{id}"])
      + WriteTrace(runner).run(["backup", file, "--recipient", age.recipient])
      + WriteTrace(elsewhere).run(["restore", file, "--identity", age.identityFile.path])
    #expect(MarkerSearch(markers).findings(in: written).isEmpty)
    #expect(try elsewhere.succeed("get", markers[0]).text.contains(markers[1]))
  }
}
