import Foundation
import SecureStorage
import TestSupport
import Testing

/// The races run in processes of their own, so that `scripts/sanitize` need build only those.
struct ConcurrencyTests {
  let runner: CommandRunner

  init() throws { runner = try .withStore() }

  private func number(_ key: String) throws -> Int? { try runner.use { try $0.load(Int.self, forKey: key) } }

  @Test func eightProcessesLoseNoUpdateOfOneCounter() throws {
    let counters = try (0..<8).map { _ in try runner.startProbe("count", "25") }
    for counter in counters { try counter.wait().requireSuccess() }
    try runner.requireTidy()
    #expect(try number("counter") == 200)
  }

  @Test func readersSeeWholeTransactionsWhileOthersWriteAndRotate() throws {
    let readers = try (0..<2).map { _ in try runner.startProbe("watch", "120") }
    let writers = try (0..<2).map { _ in try runner.startProbe("transfer", "60") }
    for writer in writers { try writer.expect("\n") }
    try runner.succeed("rotate")
    for process in writers + readers { try process.wait().requireSuccess() }
    // A file that a writer had sealed under the old key could no longer be read.
    try runner.succeed("key", "forget", "--yes")
    try runner.requireTidy()
    #expect(try number("transfers") == 120)
  }

  @Test func threadsOnTwoHandlesAreAsSafe() throws {
    try runner.startProbe("threads", "24").wait().requireSuccess()
    try runner.requireTidy()
    #expect(try number("counter") == 96)
    #expect(try number("transfers") == 48)
  }

  @Test func lockingUnderRunningTasksLosesNoSaveThatReturned() throws {
    let saved = try runner.startProbe("tasks", "12").wait().requireSuccess().lines
    #expect(!saved.isEmpty)
    #expect(try Set(runner.use { try $0.keys() }).isSuperset(of: saved))
    try runner.requireTidy()
  }

  @Test func anOpenHandleGoesOnUnderTheKeyOfAnothersRotation() throws {
    try runner.use { store in
      try store.save(1, forKey: "before")
      try runner.succeed("rotate")
      try runner.succeed("key", "forget", "--yes")
      try store.save(2, forKey: "after")
      #expect(try store.load(Int.self, forKey: "before") == 1)
      #expect(try store.inspect(key: "after").keyGeneration == 2)
    }
    #expect(try runner.succeed("get", "after").text == "2")
  }

  @Test func aSandboxWithoutSyncFileRangeCanCheckpointAnothersFiles() throws {
    var sandboxed = runner
    sandboxed.wrapper = ["strace", "-f", "-o", "/dev/null", "-e", "inject=sync_file_range:error=ENOSYS"]
    try runner.use { store in
      for number in 0..<20 { try store.save(number, forKey: "key \(number)") }
      try sandboxed.succeed("erase", "key 0", "--yes")
      #expect(try store.keys().count == 19)
    }
  }

  @Test func aStoppedWriterMakesOthersBusyAndAKilledOneBlocksNobody() throws {
    try runner.succeed("put", "k", input: "1")
    let writer = try runner.startProbe("hold")
    try writer.expect("holding")
    writer.signal(SIGSTOP)
    let refused = try runner.run("put", "k", "--wait", "1", input: "2")
    #expect(refused.status == 7, "\(refused)")
    #expect(try runner.succeed("get", "k", "--wait", "0").text == "1")
    writer.signal(SIGKILL)
    try writer.wait()
    try runner.succeed("put", "k", "--wait", "0", input: "3")
    #expect(try runner.succeed("ls").lines == ["k"])
    try runner.requireTidy()
  }
}
