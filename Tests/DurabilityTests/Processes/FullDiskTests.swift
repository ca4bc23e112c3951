import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import TestSupport
import Testing

struct FullDiskTests {
  /// The binary's disk is full by way of `full_disk.c`, since tests mount nothing.
  private func onFullDisk(_ runner: CommandRunner) throws -> CommandRunner {
    let source = Samples.repository.appending(path: "Tests/Scripts/full_disk.c").path
    try runner.script(#"cc -shared -fPIC -o full_disk.so "$1""#, source).requireSuccess()
    var full = runner
    full.wrapper = ["env", "LD_PRELOAD=./full_disk.so"]
    return full
  }

  @Test func theCommandStillGetsAndRemoves() throws {
    let runner = try Change.runner()
    try runner.write("secret", "a backup passphrase")
    let full = try onFullDisk(runner)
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

  @Test func removingALargeRecordFreesItsSpaceUnlessHistoryNeedsMore() throws {
    let runner = try Change.runner()
    let large = "\"\(String(repeating: "x", count: 600_000))\""
    for key in ["large", "kept"] { try runner.succeed("put", key, input: large) }
    try runner.succeed("history", "keep", "kept", "--days", "3")
    let file = try runner.store.appending(path: runner.use { try $0.inspect(key: "large").file })
    let full = try onFullDisk(runner)
    try full.succeed("rm", "large")
    #expect(!FileManager.default.fileExists(atPath: file.path))
    #expect(try full.run("rm", "kept").errors.contains("No space left"))
    #expect(try full.succeed("get", "kept").text == large)
  }

  @Test func aDeleteThatIsTooLargeForTheReserveSaysWhatMayWork() throws {
    let disk = SimulatedDisk()
    var options = StoreOptions()
    options.tuning.largeCommitBytes = 1200
    let store = try Promises.open(on: disk.startProcess(), creating: true, options)
    let keys = (0..<200).map { "key \($0)" }
    try store.transaction { for key in keys { try $0.save(1, forKey: key) } }
    disk.limitSpace(toBlocks: 0)
    func deleteAll() throws { try store.transaction { for key in keys { try $0.delete(forKey: key) } } }
    let error = failure { try deleteAll() }
    #expect(error?.code == .diskFull && error?.hint.contains("fewer records") == true)
    #expect(try store.delete(forKey: keys[0]) && store.keys().count == 199)
  }

  @Test func aLockFileWithoutABlockStopsNothingAndHidesNoCommit() throws {
    let runner = try Change.runner()
    let full = try onFullDisk(runner)
    try runner.script("rm store/catalog/lock").requireSuccess()
    #expect(try full.succeed("get", "a").text == "1")
    try runner.use(readOnly: true) { reader in
      #expect(try reader.keys() == ["a", "b"])
      try full.succeed("rm", "b")
      #expect(try reader.keys() == ["a"])
    }
    try runner.succeed("put", "a", "input")
    try runner.requireTidy()
  }

  @Test func aLockFileWithoutABlockStillRecallsAFailedSync() throws {
    let runner = try Change.runner()
    let full = try onFullDisk(runner)
    var failing = full
    failing.wrapper = ["strace", "-o", "/dev/null", "-e", "inject=fdatasync:error=EIO:when=2"] + full.wrapper
    try runner.script("rm store/catalog/lock").requireSuccess()
    #expect(try failing.run("rm", "b").errors.contains("either whole or absent"))
    #expect(try full.run("rm", "a").errors.contains("recovered from a failed"))
    try runner.succeed("rm", "a")
    try runner.requireTidy()
  }

  @Test func aDeleteDoesNotFailWithTheSavesThatShareItsFrame() async throws {
    let disk = SimulatedDisk()
    let store = try Promises.open(on: disk.startProcess(), creating: true, StoreOptions())
    try await store.transaction { for number in 0..<40 { try $0.save(number, forKey: "\(number)") } }
    disk.limitSpace(toBlocks: 0)
    let large = String(repeating: "x", count: 10_000)
    try await withThrowingTaskGroup(of: Void.self) { group in
      for number in 0..<40 {
        group.addTask {
          await #expect(throws: StoreError.self) { try await store.save(large, forKey: "new") }
        }
        group.addTask { try await store.delete(forKey: "\(number)") }
      }
      try await group.waitForAll()
    }
    #expect(try await store.keys().isEmpty)
  }

  @Test(arguments: [10, 100, 190]) func aFailureOnTheSecondThreadFailsTheTransaction(freeBlocks: Int) throws {
    let disk = SimulatedDisk()
    let store = try Promises.open(on: disk.startProcess(), creating: true, StoreOptions())
    func fill() throws {
      try store.transaction { for number in 0..<195 { try $0.save(number, forKey: "\(number)") } }
    }
    disk.limitSpace(toBlocks: freeBlocks)
    #expect(failure { try fill() }?.code == .diskFull)
    #expect(try store.keys().isEmpty && store.verify().strays.isEmpty)

    disk.limitSpace(toBlocks: nil)
    try fill()
    let afterCut = SimulatedDisk(disk.state.afterLosingEverythingUnsynced)
    let reopened = try Promises.open(on: afterCut.startProcess(), creating: false, StoreOptions())
    #expect(try reopened.keys().count == 195 && reopened.verify().isSound)
  }

  @Test func afterAPowerCutTheJournalsCopiesServeUntilThereIsSpace() throws {
    var disk = SimulatedDisk()
    func open() throws -> SecureStore {
      try Promises.open(on: disk.startProcess(), creating: true, StoreOptions())
    }
    let first = try open()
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
    try store.transaction { for number in 0..<128 { try $0.save(number, forKey: "\(number)") } }
    try store.save(0, forKey: "0")
    disk.limitSpace(toBlocks: 0)
    // Each save can write over the file that the one before replaced, so only the journal runs out.
    let refusal = failure { try (0..<1000).map { try store.save($0, forKey: "0") } }
    #expect(refusal?.code == .diskFull)
    for number in 0..<128 { #expect(try store.delete(forKey: "\(number)")) }
  }
}
