import Foundation
import TestSupport
import Testing

/// What the kinds of index mean for the real binary of release 1.
@Suite(.enabled(if: ReleaseOne.isAvailable, "\(ReleaseOne.absence)")) struct IndexFormatTests {
  let runner: CommandRunner
  let old: CommandRunner

  init() throws {
    runner = try CommandRunner.withStore()
    old = try runner.releaseOne()
    try old.succeed(
      "import", "-", "--key", "{id}",
      input: "id,at,note\n1,2024-03-10T23:00-05:00,Quillhaven\n2,2024-03-11,\n")
  }

  @Test func anIndexOnOneFieldIsSharedWithReleaseOne() throws {
    try old.succeed("index", "add", "at", "--field", "at")
    try runner.succeed("index", "add", "id", "--field", "id", "--unique")
    // An index that cannot be added must not cost the format.
    #expect(try runner.run("index", "add", "at", "--field", "at", "--field", "id").status == 6)
    try runner.succeed("put", "3", input: #"{"at":["2024-03-10",1,2]}"#)
    try old.succeed("verify")
    #expect(try runner.succeed("find", "--where", "at=2024-03-10", "--keys").lines == ["1", "3"])
    #expect(try runner.succeed("find", "--sort", "at:desc", "--limit", "1", "--keys").lines == ["1"])
  }

  @Test(arguments: [["--field", "note", "--field", "at"], ["--field", "note", "--words"]])
  func anotherKindMakesReleaseOneRefuseTheStoreAndItsBackup(flags: [String]) throws {
    let added = try runner.run(["index", "add", "new"] + flags).requireSuccess()
    #expect(added.errors.contains("format 2"))
    let (passphrase, backup) = (
      try runner.write("passphrase", "a few long words"), runner.scratch["backup.age"].path
    )
    try runner.succeed("backup", backup, "--backup-passphrase-file", passphrase)

    let before = try runner.scratch.contents(of: runner.store.lastPathComponent)
    let restore = [
      "restore", backup, "--backup-passphrase-file", passphrase, "--store", runner.scratch["restored"].path,
      "--key-file", runner.scratch["restored.key"].path,
    ]
    for command in [["ls"], ["rm", "1"], ["repair", "--rebuild-catalog", "--yes"], restore] {
      #expect(try old.run(command + ["--json"]).errors.contains("newer_format"), "\(command)")
    }
    #expect(try !before.isEmpty && runner.scratch.contents(of: runner.store.lastPathComponent) == before)
    #expect(try MarkerSearch(["Quillhaven", "quillhaven"]).findings(below: runner.store) == [])
    #expect(
      try runner.succeed("find", "--filter", "note matches quill", "--explain").text.hasPrefix("index new"))
    #expect(try runner.succeed("index", "ls", "--json").json()["words"] as? Bool == flags.contains("--words"))
  }
}
