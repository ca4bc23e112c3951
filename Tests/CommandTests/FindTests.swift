import Foundation
import SecureStorage
import TestSupport
import Testing

@Suite struct FindTests {
  let runner: CommandRunner

  init() throws {
    runner = try CommandRunner.withStore()
    try runner.succeed(
      "import", "-", "--key", "p/{id}", input: "id,age,city\n1,9,Quillhaven\n2,40,Leeds\n3,100,Leeds\n")
  }

  @Test func aConditionInThePlaceOfThePrefixIsPointedOut() throws {
    #expect(try runner.succeed("find", "city=Leeds").errors.contains("--where"))
    #expect(try runner.succeed("find", "p/").errors.isEmpty)
  }

  @Test func findPrintsAsExportDoesWithOrWithoutAnIndex() throws {
    let expected = Array(try runner.succeed("export").lines.dropFirst())
    #expect(try runner.succeed("find", "--where", "age>10").lines == expected)
    #expect(try runner.succeed("find", "p/", "--where", "age>10", "--explain").text.hasPrefix("scan"))
    try runner.succeed("index", "add", "by-age", "--prefix", "p/", "--field", "age")
    #expect(
      try runner.succeed("find", "p/", "--where=age>10", "--explain", "--json").json()["index"] as? String
        == "by-age")
    #expect(try runner.succeed("find", "p/", "--where", "age>10").lines == expected)
    #expect(
      try runner.succeed("find", "p/", "--where", "age<50", "--where", "city=Leeds", "--count").text == "1\n")
    #expect(try runner.run("find", "--where", "age").status == 2)
  }

  @Test func findLogsOnlyTheKeysThatItPrints() throws {
    try runner.succeed("find", "--where", "city=Leeds", "--limit", "1")
    let entries = try runner.succeed("audit", "--type", "data_accessed", "--json").jsonLines()
    #expect(entries.map { $0["keys"] as? [String] } == [["p/2"]])
  }

  @Test func everySearchThatCoveredAKeyIsShownWithoutItsValues() throws {
    try runner.succeed("find", "p/1", "--where", "city=Quillhaven", "--count")
    try runner.succeed("find", "p/", "--where", "city=Nowhere", "--where", "age>987654")
    try runner.succeed("find", "p/2", "--where", "id=0")
    try runner.succeed("find", "q/", "--where", "id=0")
    func searches(_ flag: String, _ value: String) throws -> [[String: String]] {
      try runner.succeed("audit", flag, value, "--json").jsonLines()
        .filter { $0["keys"] as? [String] == [] }.compactMap { $0["details"] as? [String: String] }
    }
    #expect(
      try searches("--key", "p/1") == [
        ["prefix": "p/1", "fields": "city", "counted": "1"], ["prefix": "p/", "fields": "age, city"],
      ])
    #expect(try searches("--prefix", "p/2").map { $0["prefix"] } == ["p/", "p/2"])
    #expect(try searches("--prefix", "p").map { $0["prefix"] } == ["p/1", "p/", "p/2"])
    let log = try runner.succeed("audit", "--json").text
    #expect(!["Quillhaven", "Nowhere", "987654"].contains { log.contains($0) })
  }

  @Test func indexesAreAddedListedEnforcedAndRemoved() throws {
    #expect(try runner.run("index", "add", "city", "--field", "city", "--unique").status == 6)
    try runner.succeed("index", "add", "id", "--field", "id", "--unique")
    #expect(try runner.run("index", "add", "id", "--field", "id", "--unique").status == 6)
    #expect(try runner.run("put", "p/4", input: #"{"id":"1"}"#).status == 6)
    #expect(
      try runner.succeed("index", "ls", "--json").text
        == #"{"name":"id","prefix":"","field":"id","unique":true}"# + "\n")
    try runner.succeed("index", "rm", "id")
    #expect(try runner.run("index", "rm", "id").status == 3)
    try runner.succeed("verify")
  }

  @Test func anIndexLeavesNoPlainText() throws {
    try runner.succeed("index", "add", "zebrafinch", "--field", "city")
    #expect(try MarkerSearch(["Quillhaven", "zebrafinch"]).findings(below: runner.store) == [])
  }

  @Test func aFeedHearsOfAnotherProcess() async throws {
    let store = try await SecureStore.open(at: runner.store, keyFile: runner.keyFile)
    let iterator = try await store.changes(withPrefix: "p/").makeAsyncIterator()
    async let changes = iterator.next()
    try await offload { [runner] in _ = try runner.succeed("rm", "p/2") }
    #expect(try await changes?.map(\.key) == ["p/2"])
    try await store.close()
  }
}
