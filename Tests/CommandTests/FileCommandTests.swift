import Foundation
import TestSupport
import Testing

/// Stored files, history and restoring one record, each across the rest of the product.
@Suite struct FileCommandTests {
  let runner: CommandRunner
  let age: AgeTool
  let video = Data((0..<1_200_000).map { UInt8($0 % 251) })

  init() throws {
    (runner, age) = try (CommandRunner.withStore(), AgeTool())
    try runner.write("video.mp4", video)
  }

  func backUp() throws { try runner.succeed("backup", "b.age", "--recipient", age.recipient) }

  func restore(_ flags: String..., from file: String = "b.age") throws -> Outcome {
    try runner.run(["restore", file, "--identity", age.identityFile.path] + flags)
  }

  func damageTheLargestFile() throws {
    try runner.script("printf xyz | dd of=store/$(ls -S store | head -1) bs=1 seek=500 conv=notrunc")
      .requireSuccess()
  }

  @Test func aFileAndItsHistoryGoThroughRotationRebuildAndBackup() throws {
    try runner.succeed("history", "keep", "v/", "--days", "9")
    try runner.script("cat video.mp4 | secstore file put v/1 -").requireSuccess()
    try runner.succeed("file", "put", "v/1", "-", input: "short")
    try runner.succeed("rm", "v/1")
    try runner.succeed("rotate")
    try runner.succeed("repair", "--rebuild-catalog", "--yes")
    #expect(try runner.succeed("ls").text == "")
    try backUp()
    try runner.script("rm -r store keys").requireSuccess()
    try restore().requireSuccess()
    let versions = try runner.succeed("history", "ls", "v/1", "--json").jsonLines()
    #expect(versions.map { $0["deleted"] as? Bool } == [false, false, true])
    try runner.succeed("revert", "v/1")
    #expect(try runner.succeed("file", "get", "v/1").text == "short")
    try runner.succeed("revert", "v/1", "--revision", "\(try #require(versions[0]["revision"] as? Int))")
    #expect(try runner.succeed("file", "get", "v/1").output == video)
    #expect(
      try runner.succeed("file", "get", "v/1", "--range", "1044470-1044490").output
        == video[1_044_470...1_044_490])
    #expect(try runner.succeed("export").errors.contains("leaves out the bytes of 1 stored file"))
    try runner.succeed("verify")
  }

  @Test func theManualsScriptReadsAFileFromABackup() throws {
    try runner.succeed("file", "put", "v/1", "video.mp4")
    try backUp()
    let page = try String(
      contentsOf: Samples.repository.appending(path: "docs/formats/backup.md"), encoding: .utf8)
    try runner.write("read.py", String(#require(page.firstMatch(of: #/```python\n([^`]*)```/#)).1))
    #expect(
      try runner.script(#"age -d -i "$1" b.age | python3 read.py v/1"#, age.identityFile.path).output == video
    )
  }

  @Test func aDamagedChunkIsReportedAndMendedFromABackup() throws {
    try runner.succeed("file", "put", "v/1", "video.mp4")
    try backUp()
    try damageTheLargestFile()
    let read = try runner.run("file", "get", "v/1")
    #expect(read.status == 5 && read.output.isEmpty && read.errors.contains("--only"))
    #expect(try runner.run("inspect", "v/1").status == 5 && runner.run("verify").status == 5)
    try restore("--only", "v/1").requireSuccess()
    #expect(try runner.succeed("file", "get", "v/1").output == video)
    try runner.succeed("verify")
  }

  @Test func aBadBackupChangesNothingNotEvenTheFormat() throws {
    try runner.succeed("file", "put", "v/1", "video.mp4")
    try backUp()
    try runner.script("rm -r store keys && head -c -100 b.age > cut.age && secstore init").requireSuccess()
    let manifest = try runner.scratch.contents(of: "store")["store.json"]
    #expect(try restore("--only", "v/1", from: "cut.age").status == 5)
    #expect(
      try runner.scratch.contents(of: "store")["store.json"] == manifest && runner.succeed("ls").text == "")
    try restore("--only", "v/1").requireSuccess()
    #expect(try runner.succeed("file", "get", "v/1").output == video)
    try runner.succeed("verify")
  }

  @Test func anIntactRecordIsReplacedOnlyWhenAsked() throws {
    for key in ["a", "b"] { try runner.succeed("put", key, input: "1") }
    try backUp()
    try runner.succeed("put", "a", input: "2")
    try runner.succeed("rm", "b")
    #expect(try restore("--only", "a", "--only", "b").status == 6 && runner.run("get", "b").status == 3)
    #expect(try restore("--only", "never").status == 3)
    try restore("--only", "a", "--only", "b", "--replace").requireSuccess()
    #expect(try runner.succeed("get", "a").text == "1" && runner.succeed("get", "b").text == "1")
    #expect(try runner.succeed("audit", "--type", "records_restored", "--json").lines.count == 1)
  }

  @Test func noDocumentPosesAsAManifestOrAPrivateRecord() throws {
    try runner.succeed("file", "put", "f", "-", input: "bytes")
    let manifest = try runner.succeed("get", "f").text
    let padded = manifest.replacing("}", with: #","pad":"\#(String(repeating: "x", count: 9000))"}"#)
    #expect(
      try runner.run("put", "f", input: padded).status != 0 && runner.run("set", "f", "size=1").status != 0)
    #expect(
      try runner.run("put", "g", input: manifest.replacing("secstoreFile", with: "secstorePrivate")).status
        != 0)
    #expect(try runner.script("secstore export | secstore import --replace").errors.contains("manifest"))
    #expect(try runner.succeed("file", "get", "f").text == "bytes")
    try runner.succeed("verify")
  }

  @Test func revertDoesNotSkipAGapInHistory() throws {
    try runner.succeed("history", "keep", "p", "--days", "5")
    for value in 1...4 {
      if value == 3 { try runner.succeed("history", "stop", "p") }
      try runner.succeed("put", "p", input: "\(value)")
    }
    #expect(try runner.run("revert", "p").status == 3 && runner.succeed("get", "p").text == "4")
  }

  @Test func anErasureEndsAnUploadUnderItsPrefix() throws {
    let script = """
      mkfifo pipe; secstore file put v/1 - < pipe & exec 3> pipe
      head -c 14000000 /dev/zero >&3; secstore erase --prefix v/ --yes 3>&-; exec 3>&-; wait $!
      """
    #expect(try runner.script(script).status == 6)
    #expect(
      try runner.succeed("ls").text == ""
        && runner.scratch.contents(of: "store").values.allSatisfy {
          $0.count != 1 << 20 || $0.suffix(64).allSatisfy { $0 == 0 }
        })
  }

  @Test(.enabled(if: ReleaseOne.isAvailable, "\(ReleaseOne.absence)"))
  func releaseOneRefusesTheStoreAndStillSyncsWithIt() throws {
    let (remote, old) = try (Scratch(), CommandRunner().releaseOne())
    try old.succeed("init")
    for (device, peer) in [(runner, old), (old, runner)] {
      try device.succeed("sync", "add", "home", remote.url.path)
      try device.succeed("sync", "trust", "home", #require(peer.succeed("sync", "id").lines.first))
    }
    for key in ["note", "scan"] { try runner.succeed("put", key, input: "1") }
    for device in [runner, old] { try device.succeed("sync") }
    try runner.succeed("erase", "scan", "--yes")
    try runner.succeed("file", "put", "scan", "-", input: "bytes")
    try runner.succeed("put", "note", input: "2")
    #expect(try runner.succeed("sync").errors.contains("stored files"))
    try old.succeed("sync")
    #expect(try old.succeed("ls").lines == ["note"] && old.succeed("get", "note").text == "2")
    #expect(try runner.releaseOne().run("ls", "--json").errorCode == "newer_format")
  }
}
