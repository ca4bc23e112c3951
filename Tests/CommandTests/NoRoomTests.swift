import Foundation
import TestSupport
import Testing

/// Each way of running out of room has a remedy of its own, which the error must name.
@Suite struct NoRoomTests {
  static let hints = [
    "inodes": "run out of inodes", "blocks": "Free some disk space", "quota": "disk quota limits",
    "other": "another limit",
  ]

  let runner: CommandRunner

  init() throws {
    runner = try .withStore()
    try runner.succeed("put", "a", input: "1")
    try runner.write("document", "2")
  }

  func refusingNewFiles(for cause: String, after count: Int = 0) throws -> CommandRunner {
    let source = Samples.repository.appending(path: "Tests/Scripts/no_new_files.c").path
    try runner.script(#"cc -shared -fPIC -o no_new_files.so "$1""#, source).requireSuccess()
    var refusing = runner
    refusing.wrapper = [
      "env", "LD_PRELOAD=./no_new_files.so", "NO_NEW_FILES=\(cause)", "NEW_FILES_LEFT=\(count)",
    ]
    return refusing
  }

  @Test(arguments: hints.keys.sorted()) func aRefusedFileNamesWhatRanOut(cause: String) throws {
    let refusing = try refusingNewFiles(for: cause)
    for line in ["put b document", "rotate", "get a -o out", "init --store new --key-file keys/new.key"] {
      let outcome = try refusing.run(line.split(separator: " ").map(String.init) + ["--json"])
      #expect(outcome.status == 1 && outcome.errorCode == "disk_full", "\(line): \(outcome)")
      #expect(
        Self.hints.filter { outcome.errors.contains($0.value) }.map(\.key) == [cause], "\(line): \(outcome)")
    }
    #expect(try runner.succeed("ls").lines == ["a"])
    try runner.succeed("verify")
  }

  @Test func aFailedPutNeverSaysThatItsChangeIsSafe() throws {
    // The read leaves an audit entry in the journal, so that closing needs a new file too, and warns.
    try runner.succeed("get", "a")
    let outcome = try refusingNewFiles(for: "inodes").run("put", "b", "document")
    #expect(outcome.status == 1 && outcome.errors.contains("warning:"), "\(outcome)")
    #expect(!outcome.errors.contains("safe"), "\(outcome)")
    #expect(try runner.succeed("ls").lines == ["a"])
  }

  @Test func aFileSizeLimitIsNotCalledAFullDisk() throws {
    try runner.write("large", "\"" + String(repeating: "x", count: 3 << 20) + "\"")
    let outcome = try runner.script("ulimit -f 2048; secstore put b large --json")
    #expect(outcome.errorCode == "disk_full" && outcome.errors.contains("ulimit -f"), "\(outcome)")
    #expect(!outcome.errors.contains("Free some disk space"))
  }

  @Test func aSyncThatFindsNoRoomSaysSo() throws {
    var failing = runner
    failing.wrapper = ["strace", "-o", "/dev/null", "-e", "inject=fdatasync:error=EDQUOT"]
    let outcome = try failing.run("put", "b", "document")
    #expect(outcome.status == 1 && outcome.errors.contains("Make room within the disk quota"), "\(outcome)")
  }

  @Test func aRecoveryThatHasToWaitWarnsOnce() throws {
    try runner.succeed("get", "a")
    let refusing = try refusingNewFiles(for: "inodes")
    #expect(try refusing.run("put", "b", "document").status == 1)
    let outcome = try refusing.run("put", "b", "document")
    #expect(outcome.errors.ranges(of: "recovery has to wait").count == 1, "\(outcome)")
  }

  @Test func anErasureThatCannotBeRecordedChangesNothing() throws {
    let outcome = try refusingNewFiles(for: "inodes").run("erase", "a", "--yes", "--json")
    #expect(outcome.errorCode == "disk_full" && !outcome.errors.contains("committed"), "\(outcome)")
    #expect(try runner.succeed("ls").lines == ["a"])
  }

  @Test func anErasureWithoutRoomSaysWhatIsDoneAndIsFinishedLater() throws {
    let file = try #require(try runner.succeed("ls", "--json").jsonLines().first?["file"] as? String)
    // The one file is the erasure's own.
    let outcome = try refusingNewFiles(for: "inodes", after: 1).run("erase", "a", "--yes")
    #expect(outcome.status == 1 && outcome.errors.contains("The erasure is committed"), "\(outcome)")
    try runner.succeed("erase", "a", "--yes")
    #expect(!FileManager.default.fileExists(atPath: runner.store.appending(path: file).path))
  }
}
