import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport
import Testing

struct FullDiskTests {
  /// The binary's disk is full by way of `full_disk.c`, since tests mount nothing.
  @Test func theCommandStillGetsAndRemoves() throws {
    let runner = try Change.runner()
    let source = Samples.repository.appending(path: "Tests/Scripts/full_disk.c").path
    try runner.script(#"cc -shared -fPIC -o full_disk.so "$1""#, source).requireSuccess()
    try runner.write("secret", "a backup passphrase")
    var full = runner
    full.wrapper = ["env", "LD_PRELOAD=./full_disk.so"]
    let file = try runner.use { try $0.inspect(key: "b").file }
    let keys = try runner.scratch.contents(of: "keys")["store.key"]

    for command in ["put a input", "import lines", "rotate", "backup out --backup-passphrase-file secret"] {
      let outcome = try full.run(command.split(separator: " ").map(String.init))
      #expect(outcome.status == 1 && outcome.errors.contains("No space left"), "\(command): \(outcome)")
      try runner.requireTidy()
      #expect(try full.succeed("get", "a").text == "1")
    }
    try full.succeed("rm", "b")
    #expect(
      !FileManager.default.fileExists(atPath: runner.store.appending(path: file).path), "rm freed no space")
    #expect(try full.succeed("ls").lines == ["a"])
    #expect(try runner.scratch.contents(of: "keys")["store.key"] == keys)
    #expect(!FileManager.default.fileExists(atPath: runner.scratch["out"].path))

    try runner.succeed("put", "a", "input")
    #expect(try runner.use { try $0.allRecords() } == ["a": Data("3".utf8)])
    try runner.requireTidy()
  }

  @Test func afterAPowerCutTheJournalsCopiesServeUntilThereIsSpace() throws {
    var disk = SimulatedDisk()
    func open() throws -> SecureStore {
      try Promises.open(on: disk.startProcess(), creating: true, StoreOptions())
    }
    let first = try open()
    // The lock file is never synced, and has its block only once the kernel has written it back.
    try Directory("/", on: disk.startProcess()).sync("write-back", extent: .fileSystem)
    for key in ["a", "b"] { try first.save(key, forKey: key) }
    disk = SimulatedDisk(disk.state.afterLosingEverythingUnsynced)
    disk.limitSpace(toBlocks: 0)

    let second = try open()
    #expect(try second.load(String.self, forKey: "a") == "a")
    #expect(failure { try second.save("c", forKey: "c") }?.code == .diskFull)
    try second.delete(forKey: "b")
    disk.limitSpace(toBlocks: nil)
    try second.save("c", forKey: "c")
    try second.close()
    #expect(try open().keys() == ["a", "c"] && open().verify().isSound)
    try first.close()
  }

  @Test func savesNeverEatTheReserveThatDeletesNeed() throws {
    let disk = SimulatedDisk()
    let store = try Promises.open(on: disk.startProcess(), creating: true, StoreOptions())
    try store.transaction { for number in 0..<100 { try $0.save(number, forKey: "\(number)") } }
    try store.save(0, forKey: "0")
    disk.limitSpace(toBlocks: 0)
    // Each save can write over the file that the one before replaced, so only the journal runs out.
    let refusal = failure { try (0..<1000).map { try store.save($0, forKey: "0") } }
    #expect(refusal?.code == .diskFull)
    for number in 0..<100 { #expect(try store.delete(forKey: "\(number)")) }
  }
}
