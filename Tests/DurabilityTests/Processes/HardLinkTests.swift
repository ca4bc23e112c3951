import Foundation
import SecureStorage
import TestSupport
import Testing

/// `cp -al` makes two stores of the same files, and neither may ever write into the other.
struct HardLinkTests {
  let runner: CommandRunner

  init() throws {
    runner = try .withStore()
    try runner.succeed("put", "k", input: "1")
  }

  @Test func aCopyOfAnOpenStoreNeverWritesIntoTheOriginal() throws {
    try runner.use { store in
      try runner.script("cp -al store copy").requireSuccess()
      try runner.succeed("put", "copied", "--store", "copy", input: "2")
      try runner.succeed("put", "k", input: "3")
      #expect(try store.keys() == ["k"] && store.load(Int.self, forKey: "k") == 3)
    }
    try runner.requireTidy()
    try runner.succeed("verify", "--store", "copy")
    #expect(try runner.succeed("get", "k", "--store", "copy").text == "1")
  }

  @Test func theCopysCommitsHideNoneOfTheOriginals() throws {
    try runner.script("cp -al store copy; secstore status --store copy").requireSuccess()
    try runner.use { store in
      try runner.succeed("rotate")
      try runner.succeed("put", "k", input: "2")
      try runner.succeed("get", "k", "--store", "copy")
      #expect(try store.load(Int.self, forKey: "k") == 2)
      #expect(try store.inspect(key: "k").keyGeneration == 2)
    }
  }

  @Test func severalFirstOpenersLoseNoUpdate() throws {
    try runner.script("cp -al store copy").requireSuccess()
    let counters = try (0..<4).map { _ in try runner.startProbe("count", "5") }
    for counter in counters { try counter.wait().requireSuccess() }
    #expect(try runner.succeed("get", "counter").text == "20")
    #expect(try runner.succeed("ls", "--store", "copy").lines == ["k"])
  }

  @Test func filesAreNotReplacedUnderAReadOnlyHandle() throws {
    try runner.script("cp -al store copy").requireSuccess()
    try runner.use(readOnly: true) { _ throws in
      #expect(try runner.run("put", "k", "--wait", "0", input: "2").status == 7)
      #expect(try runner.run("repair", "--rebuild-catalog", "--yes").status == 7)
    }
    try runner.succeed("put", "k", input: "2")
    #expect(try runner.succeed("get", "k", "--store", "copy").text == "1")
  }
}
