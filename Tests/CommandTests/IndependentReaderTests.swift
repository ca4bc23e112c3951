import Foundation
import SecureStorage
import TestSupport
import Testing

/// A Python program that knows only the two format pages reads what the command and the library write.
@Suite struct IndependentReaderTests {
  let runner: CommandRunner

  init() throws { runner = try .withStore() }

  /// The documents of one kind, by owner and key.
  private func read(_ kind: String, by mode: String) throws -> [String: String] {
    let reader = Samples.repository.appending(path: "Tests/Readers/read_store.py").path
    let entities = try runner.script(#"/usr/bin/python3 -B "$1" "$2" store keys/store.key"#, reader, mode)
      .requireSuccess().jsonLines().filter { $0["kind"] as? String == kind }
    return try Dictionary(
      uniqueKeysWithValues: entities.map {
        try (
          ($0["owner"] as? String ?? "") + ":" + #require($0["key"] as? String),
          #require($0["value"] as? String)
        )
      })
  }

  @Test func aClosedStoreIsReadFromItsFilesAndThroughItsCatalog() throws {
    var expected = [
      "Zoë/1": " {\"dose\": 1.10}\n ", #"odd","value":"#: #"{"a":1,"value":"}"}"#,
      "large": "\"\(String(repeating: "x", count: 70_000))\"",
    ]
    for (key, document) in expected { try runner.succeed("put", key, input: document) }
    try runner.succeed("rotate")
    expected = Dictionary(uniqueKeysWithValues: expected.map { (":" + $0.key, $0.value) })

    let owner = UUID()
    let store = try SecureStore.open(at: runner.store, keyFile: runner.keyFile)
    try store.records(ownedBy: owner).transaction { transaction in
      // Enough long keys for the tree to have a branch.
      for number in 0..<60 {
        let key = String(repeating: "k", count: 900) + "\(number)"
        try transaction.save(number, forKey: key)
        expected["\(owner.text):\(key)"] = "\(number)"
      }
    }
    try store.close()

    #expect(try runner.scratch.contents().keys.filter { $0.hasSuffix(".page") }.count > 2)
    #expect(try read("record", by: "files") == expected)
    #expect(try read("record", by: "catalog") == expected)
  }

  @Test func anOpenStoreIsReadThroughItsJournal() throws {
    for key in ["kept", "replaced", "deleted"] { try runner.succeed("put", key, input: "1") }
    let store = try SecureStore.open(at: runner.store, keyFile: runner.keyFile)
    try store.save(2, forKey: "replaced")
    try store.delete(forKey: "deleted")
    try FileManager.default.removeItem(
      at: runner.store.appending(path: #require(try store.info(forKey: "replaced")).file))
    #expect(try read("record", by: "catalog") == [":kept": "1", ":replaced": "2"])
    withExtendedLifetime(store) {}
  }

  @Test func aReadIsLoggedBeforeAnythingIsPrinted() throws {
    try runner.succeed("put", "k", input: "1")
    #expect(try !read("audit", by: "files").values.joined().contains("data_accessed"))
    // Large enough to be written while the store is still open.
    try runner.run(["put", "k", "--binary"], input: Data(count: 100_000)).requireSuccess()
    let killed = try runner.script(
      "strace -f -o /dev/null -P out -e inject=write:signal=KILL secstore get k > out")
    #expect(killed.status == 128 + SIGKILL)
    try runner.succeed("status")
    #expect(try read("audit", by: "files").values.joined().contains("data_accessed"))
  }
}
