import Foundation
import Primitives
import TestSupport
import Testing

struct ImportFlagTests {
  let runner: CommandRunner

  init() throws { runner = try CommandRunner.withStore() }

  private func found(_ condition: String) throws -> [String] {
    try runner.succeed("find", "--where", condition).jsonLines().compactMap { $0["key"] as? String }
  }

  @Test(
    arguments: [
      (#"{"data":[{"id":1,"n":5}]}"#, [], "--each data", ["--each", "data"]),
      ("id,n,note\n1,5\n", [], "--pad-rows", ["--pad-rows"]),
      ("1,5\n", [], "--columns", ["--columns", "id,n"]),
      ("id,n,born\n1,5,04/03/1955\n", ["--types"], "--date-order", ["--date-order", "dmy"]),
      ("id;n\n1;5,000\n", ["--types"], "--decimal", ["--decimal", "comma"]),
      ("id,n\n1,5\n", ["--dates", "id"], "--types", nil),
      ("id,n\n1,5\n", ["--delete-missing", ""], "--update", nil),
    ] as [(String, [String], String, [String]?)])
  func anErrorNamesTheFlagThatHelps(text: String, flags: [String], named: String, remedy: [String]?) throws {
    let command = ["import", try runner.write("in", text), "--key", "{id}"] + flags
    let refusal = try runner.run(command)
    #expect(refusal.status == 2 && refusal.errors.contains(named), "\(refusal)")
    guard let remedy else { return }
    try runner.run(command + remedy).requireSuccess()
    #expect(try found("n=5") == ["1"])
  }

  @Test func localSpellingsAreNotedAndThenFound() throws {
    let text =
      "id;weight;born;seen\n007;52,3;14.03.1955;45361\n008;104,8;03.11.2016;45372\n009;48,9;30.12.1958;45384\n"
    let notes = try runner.succeed("import", "--key", "{id}", "--dry-run", input: text).errors
    #expect(["\"weight\"", "\"born\"", "--types", "--dates seen"].allSatisfy(notes.contains), "\(notes)")
    try runner.succeed("import", "--key", "{id}", "--types", "--dates", "seen", input: text)
    #expect(try found("weight>50") == ["007", "008"])
    #expect(try found("born<1960-01-01") == ["007", "009"])
    #expect(try found("seen=2024-03-21") == ["008"])
  }

  @Test func aRepeatedKeyOffersTheRowNumber() throws {
    let text = "time,value\n07:52,108\n07:52,110\n"
    let refusal = try runner.run("import", "--key", "{time}", input: text)
    #expect(refusal.status == 6 && refusal.errors.contains("{@row}"))
    try runner.succeed("import", "--key", "g/{@row}", input: text)
    #expect(try found("value>109") == ["g/2"])
  }

  @Test func anUpdateReportsItsCounts() throws {
    try runner.succeed("import", "--key", "p/{id}", input: "id,a\n1,x\n2,x\n3,x\n4,x\n5,x\n")
    let command = [
      "import", try runner.write("in", "id,a\n1,x\n2,y\n3,y\n"), "--key", "p/{id}", "--update",
      "--delete-missing", "p/",
    ]
    let plan = try runner.run(command + ["--dry-run", "--json"]).requireSuccess().json()
    #expect(["added", "changed", "unchanged", "removed"].map { plan[$0] as? Int } == [0, 2, 1, 2])
    #expect(
      try runner.run(command).errors == "Imported 3 records: 0 added, 2 changed, 1 unchanged, 2 removed.\n")
    #expect(try found("a=y") == ["p/2", "p/3"])
  }

  @Test func readsGzipAndAWorkbookFromAPipe() throws {
    var book = TestWorkbook(rows: "")
    book.sheets.append(
      ("name='Pupils'", TestWorkbook.row("id", "n") + TestWorkbook.row("007", "<c><v>31.5</v></c>")))
    try runner.write("book", Data(book.bytes))
    try runner.script(
      """
      set -e; cat book | secstore import --key '{id}' --sheet Pupils
      for id in a b; do printf 'id,n\\n%s,40\\n' $id | gzip; done | secstore import --key '{id}'
      """
    ).requireSuccess()
    #expect(try found("n>31") == ["007", "a", "b"])
  }

  @Test func whatOutgrowsMemoryReachesTheDiskOnlyEncrypted() throws {
    let marker = "chronic-marmalade-deficiency"
    var book = TestWorkbook(
      rows: TestWorkbook.row("id", "v")
        + (0..<3).map { TestWorkbook.row("\($0)", #"<c t="s"><v>\#($0)</v></c>"#) }.joined())
    book.strings = Array(repeating: "<t>\(String(repeating: marker, count: 27_000))</t>", count: 3)
    let file = try runner.write("book", Data(Archives.zip(book.parts, isCompressed: false)))
    let command = ["import", file, "--key", "{id}", "--types", "--update", "--dry-run"]
    let written = try WriteTrace(runner).run(command)
    #expect(written.count > 4 * 100_000, "The archive, its strings, its rows and the changes all overflow")
    #expect(MarkerSearch([marker]).findings(in: written) == [])
  }
}
