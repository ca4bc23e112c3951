import Foundation
import SecureStorage
import TestSupport
import Testing

@Suite struct QueryCommandTests {
  let runner: CommandRunner

  init() throws {
    runner = try CommandRunner.withStore()
    try runner.succeed(
      "import", "-", "--key", "v/{id}",
      input: """
        {"id":"a","at":"2024-03-10T08:15:00-04:00","kg":71.50,"who":{"name":"Muñoz"},"t":1710072900}
        {"id":"b","at":"2024-03-10T13:30:00+02:00","kg":70,"who":{"name":"=cmd"},"t":1710070200}
        {"id":"c","at":"2024-04-01","kg":"52,3"}
        {"id":"d"}
        """)
  }

  @Test func sortsAndPages() throws {
    let sorted = ["find", "--sort", "at:desc", "--keys"]
    #expect(try runner.succeed(sorted).lines == ["v/c", "v/a", "v/b", "v/d"])
    #expect(try runner.succeed(sorted + ["--after", "v/a", "--limit", "1"]).lines == ["v/b"])
    #expect(try runner.run(sorted + ["--after", "v/bb"]).status == 3)
    #expect(
      try runner.succeed("find", "--keys", "--after", "v/bb", "--json").lines == [
        #"{"key":"v/c"}"#, #"{"key":"v/d"}"#,
      ])
    #expect(
      try runner.succeed("find", "--keys", "--where", "at=2024-03-10", "--filter", "who.name like munoz")
        .lines == ["v/a"])
  }

  @Test func printsChosenFieldsInEachFormat() throws {
    let find = ["find", "--limit", "3", "--fields", "kg,who.name"]
    #expect(try runner.succeed(find).lines.first == #"{"key":"v/a","value":{"kg":71.50,"who.name":"Muñoz"}}"#)
    #expect(
      try runner.succeed(find + ["--format", "csv"]).text
        == "key,kg,who.name\r\nv/a,71.50,Muñoz\r\nv/b,70,'=cmd\r\nv/c,\"52,3\",\r\n")
    #expect(
      try runner.succeed(find + ["--format", "table"]).lines.prefix(2) == [
        "key  kg     who.name", "v/a  71.50  Muñoz",
      ])
    #expect(
      try runner.succeed("find", "--after", "v/b", "--format", "csv").text
        == "key,id,at,kg\r\nv/c,c,2024-04-01,\"52,3\"\r\nv/d,d,,\r\n")
    #expect(try runner.succeed("find", "--fields", "kgs").errors.contains("\"kgs\""))
  }

  @Test func summarizesAndSaysWhatItLeftOut() throws {
    let months = try runner.succeed("find", "--group", "at:month", "--avg", "kg", "--json")
    #expect(
      months.lines == [
        #"{"group":"2024-03","count":2,"avg":70.75}"#, #"{"group":"2024-04","count":1,"avg":null}"#,
        #"{"group":null,"count":1,"avg":null}"#,
      ])
    #expect(months.errors.contains("not_a_number") && !months.errors.contains("52,3"))
    #expect(try runner.succeed("find", "--sum", "kg").text == "141.5\n")
    #expect(try runner.succeed("find", "--where", "t=2024-03-10", "--count").errors.contains("--dates-as"))
    #expect(
      try runner.succeed("find", "--where", "t=2024-03-10", "--group", "t:day", "--dates-as", "unix").lines
        == ["group       count", "2024-03-10  2"])
    let logged = try runner.succeed("audit", "--key", "v/d", "--type", "data_accessed", "--json").jsonLines()
    #expect(logged.map { ($0["details"] as? [String: String])?["fields"] } == ["at, kg", "kg", "t", "t"])
  }

  @Test(arguments: [
    ["--filter", "kg >"], ["--filter", "who contains ''"], ["--group", "at", "--limit", "1"],
    ["--keys", "--fields", "a"],
    ["--fields", "a,,b"], ["--format", "csv", "--json"], ["--sort", ":desc"], ["--dates-as", "excel"],
  ])
  func badUsageExitsTwoAndPrintsNothing(arguments: [String]) throws {
    let result = try runner.run(["find"] + arguments)
    #expect(result.status == 2 && result.text.isEmpty)
  }

  @Test(arguments: [[], ["at"], ["kg"], ["who"], ["at", "kg"], ["kg", "at"]] as [[String]])
  func aMistakeInTheQueryGetsANote(index: [String]) throws {
    if !index.isEmpty { try runner.succeed(["index", "add", "i"] + index.flatMap { ["--field", $0] }) }
    let cases: [(String, [String])] = [
      ("--sort at:dsc --limit 1", ["no_such_field"]), ("--where kgs!=1 --limit 1", ["no_such_field"]),
      ("--fields kgs --limit 1", ["no_such_field"]), ("--fields kg --after v/c", []),
      ("--where at>=2024-3-1", ["compared_as_text"]), ("--where at=10.03.2024", ["compared_as_text"]),
      ("--where at<today", ["compared_as_text"]), ("--where kg>52,3", ["compared_as_text"]),
      ("--where kg=52,3", []), (#"--where at>="2024-3-1""#, []), ("--where who.name>A", []),
      ("--sort who", ["not_a_scalar"]), ("--group who", ["not_a_scalar"]), ("--max who", ["not_a_scalar"]),
      ("--where who=Muñoz", ["not_a_scalar"]), ("--where who>1", ["not_a_scalar"]), ("--fields who", []),
    ]
    for (flags, causes) in cases {
      #expect(try self.causes(flags) == causes, "\(flags)")
    }
  }

  @Test func aFieldThatOnlyALaterRecordHasGetsNoNote() throws {
    try runner.succeed("set", "v/d", "rare=1")
    #expect(try causes("--fields rare --limit 1") == [])
  }

  @Test func neighbouringIndexEntriesAreEachTested() throws {
    try runner.succeed("index", "add", "i", "--field", "room", "--field", "n")
    try runner.succeed(
      "import", "-", "--key", "r/{id}",
      input: (0..<12).map { #"{"id":\#($0),"room":"\#($0 < 8 ? "a" : "b")","n":\#($0 / 2)}"# }.joined(
        separator: "\n"))
    for (filter, count) in [("room = a", 8), ("room = a and n != 1", 6), ("room >= a and room != a", 4)] {
      #expect(try runner.succeed("find", "--filter", filter, "--count").text == "\(count)\n")
    }
  }

  @Test(.timeLimit(.minutes(1))) func aLivePageHearsFromTheCommandThatThereIsMore() async throws {
    let store = try await SecureStore.open(at: runner.store, keyFile: runner.keyFile)
    var pages = store.observe(Query(prefix: "v/", order: [.ascending("id")], limit: 4)).makeAsyncIterator()
    let first = try #require(try await pages.next())
    try runner.succeed("put", "v/e", input: #"{"id":"e"}"#)
    let second = try #require(try await pages.next())
    #expect(first.map(\.key) == second.map(\.key) && first.cursor == nil && second.cursor != nil)
    try await store.close()
  }

  @Test func unsetCountsPositionsFromBeforeTheFirstRemoval() throws {
    try runner.succeed("put", "k", input: #"{"a":[0,1,2,3,4,5,6,7,8,9,10,{"x":1,"y":2}]}"#)
    try runner.succeed(["set", "k"] + ["a.0", "a.2", "a.2", "a.10", "a.11.x"].flatMap { ["--unset", $0] })
    #expect(try runner.succeed("get", "k").lines == [#"{"a":[1,3,4,5,6,7,8,9,{"y":2}]}"#])
  }

  private func causes(_ flags: String) throws -> [String] {
    let errors = try runner.succeed(["find", "--json"] + flags.split(separator: " ").map(String.init)).errors
    return try errors.split(separator: "\n").map {
      try #require(JSONDecoder().decode([String: String].self, from: Data($0.utf8))["code"])
    }
  }

  @Test func setLeavesTheOtherBytesAlone() throws {
    try runner.succeed("put", "k", input: #"{ "kg": 71.50, "old": 1 }"#)
    let set = try runner.succeed(
      "set", "k", "zip=007", "who.name=Zoë", #"n="1""#, "ok=true", "--unset", "old", "--json")
    let document = #"{ "kg": 71.50, "zip": "007", "who": {"name":"Zoë"}, "n": "1", "ok": true }"#
    #expect(try set.json()["changed"] as? Bool == true)
    #expect(try runner.succeed("set", "k", "ok=true", "--json").json()["changed"] as? Bool == false)
    for (arguments, status) in [
      (["k", "a=1", "kg.x=1"], 2), (["k"], 2), (["k", "a"], 2), (["z", "a=1"], 3), (["k", "kg = 1"], 2),
      (["k", "kg+=1"], 2),
      (["k", "a=1", "--if-revision", "1"], 6),
    ] {
      #expect(try Int(runner.run(["set"] + arguments).status) == status)
    }
    #expect(try runner.succeed("get", "k").lines == [document])
  }

  @Test func aBlankCellIsNoExtremeAndARangeNotesIt() throws {
    let secstore = try CommandRunner.withStore()
    let table = "id,date,kg\n1,2010-01-14,3\n2,,\n3,2026-03-14,80\n"
    try secstore.succeed("import", try secstore.write("visits.csv", table), "--key", "{id}", "--types")
    #expect(try secstore.succeed("find", "--max", "kg").lines == ["80"])
    #expect(try secstore.succeed("find", "--max", "date").lines == ["2026-03-14"])
    #expect(try secstore.succeed("find", "--where", "date<2019-12").errors.contains("blank"))
    let latest = try secstore.succeed("find", "--where", #"date!="""#, "--sort", "date:desc", "--limit", "1")
    #expect(latest.text.contains("3") && !latest.text.contains("2010"))
    #expect(try secstore.succeed("find", "--where", "date<2020", "--count").lines == ["1"])
  }
}

extension CommandRunner {
  @discardableResult
  fileprivate func succeed(_ arguments: [String]) throws -> Outcome { try run(arguments).requireSuccess() }
}
