import Foundation
import TestSupport
import Testing

/// Erasing by condition, the list that outlives it, and legal holds.
@Suite struct ErasureListTests {
  static let ada = "ada@example.org"
  let runner: CommandRunner
  let age: AgeTool

  init() throws {
    (runner, age) = try (CommandRunner.withStore(), AgeTool())
    try runner.succeed("history", "keep", "Obs/", "--days", "9")
    let lines = [
      ("Patient/4", "x"), ("Patient/42", "x"), ("Obs/1", "Patient/4"), ("Obs/2", "Patient/4"),
      ("Obs/3", "Patient/42"),
    ]
    try runner.write(
      "in.jsonl",
      lines.map { #"{"key":"\#($0)","value":{"of":"\#($1)","note":"marmalade"}}"# }.joined(separator: "\n"))
    try runner.succeed("import", "in.jsonl")
    try runner.succeed("backup", "b.age", "--recipient", age.recipient)
  }

  func addAda() throws {
    try runner.succeed(
      "user", "add", Self.ada, "--name", "Ada", "--password-file", "-", input: "Correct-horse-1")
    try runner.succeed("put", "Obs/9", "--user", Self.ada, input: #"{"of":"Patient/4"}"#)
  }

  @Test func aConditionFindsDeletedRecordsAndTheReceiptHoldsNoContent() throws {
    try runner.succeed("rm", "Obs/2")
    try addAda()
    let erased = try runner.succeed(
      "erase", "--filter", "mentions Patient/4", "--reason", "Request 7", "--receipt", "r.json", "--yes")
    #expect(erased.errors.contains("1 user owns"))
    #expect(try runner.succeed("export", "--filter", "mentions Patient/4").errors.contains("1 user owns"))
    #expect(
      try runner.succeed("ls").lines == ["Obs/3", "Patient/42"] && runner.run("revert", "Obs/2").status == 3)
    let text = try runner.script("cat r.json")
    let (receipt, entry) = try (
      text.json(), runner.succeed("audit", "--type", "data_erased", "--json").json()
    )
    #expect(
      (receipt["keys"] as? [String])?.sorted() == ["Obs/1", "Obs/2", "Patient/4"]
        && receipt["reason"] as? String == "Request 7")
    let audit = try #require(receipt["audit"] as? [String: Any])
    #expect(audit["sequence"] as? Int == entry["sequence"] as? Int && (audit["hash"] as? String)?.count == 64)
    #expect(!text.text.contains("marmalade"))
  }

  @Test func neitherRestoreNorImportBringsThemBackUnnoticed() throws {
    try runner.succeed("erase", "Patient/4", "Obs/1", "never", "--missing-ok", "--yes")
    let restore = ["restore", "b.age", "--identity", age.identityFile.path]
    #expect(try runner.run(restore + ["--only", "Obs/1"]).status == 6)
    #expect(try runner.succeed("import", "in.jsonl", "--replace", "--dry-run").errors.contains("Patient/4"))
    try runner.succeed("import", "in.jsonl", "--replace", "--skip-erased")
    #expect(try runner.succeed("ls").lines == ["Obs/2", "Obs/3", "Patient/42"])

    try runner.script("secstore erasures export -o list && head -n -1 list > cut && rm -r store keys")
      .requireSuccess()
    #expect(try runner.run(restore + ["--erasures", "cut"]).status != 0 && runner.run("ls").status == 3)
    try runner.run(restore + ["--erasures", "list"]).requireSuccess()
    #expect(try runner.succeed("ls").lines == ["Obs/2", "Obs/3", "Patient/42"])
    try runner.succeed("put", "Patient/4", input: "1")
    #expect(try runner.succeed("erasures", "apply", "list").errors.contains("Patient/4"))
    #expect(try runner.succeed("get", "Patient/4").text == "1")
  }

  @Test func aHoldStopsEveryWayOfLosingWhatItCovers() throws {
    try addAda()
    try runner.succeed("hold", "add", "case", "--prefix", "Obs/")
    let attempts = [
      ["rm", "Obs/1"], ["erase", "Obs/1"], ["erase", "--filter", "mentions Patient/4"],
      ["user", "erase", Self.ada], ["destroy"],
    ]
    for attempt in attempts { #expect(try runner.run(attempt + ["--yes"]).status == 6, "\(attempt)") }
    let update = try runner.run(
      "import", "--update", "--delete-missing", "Obs/", input: #"{"key":"Obs/1","value":1}"#)
    #expect(update.errors.contains("hold"))
    #expect(
      try runner.succeed("ls").lines.count == 5 && runner.succeed("ls", "--user", Self.ada).lines == ["Obs/9"]
    )
    try runner.succeed("hold", "rm", "case", "--yes")
    try runner.succeed("rm", "Obs/1")
  }
}
