import DiskSimulator
import Foundation
import Profiles
import TestSupport
import Testing

@testable import Service

struct MethodTests {
  private let store: SecureStore
  private let service: Service

  init() throws {
    store = try SecureStore.inMemory()
    service = Service(store)
    try store.transaction { transaction in
      for number in 0..<7 {
        let json = #"{"n":\#(number),"odd":\#(number % 2 == 1),"at":"2024-0\#(number % 2 + 1)-10"}"#
        try transaction.saveJSON(Data(json.utf8), forKey: "k/\(number)")
      }
    }
  }

  /// The keys of each page.
  private func pages(_ method: String, _ parameters: String) throws -> [[String]] {
    var (pages, cursor): ([[String]], String) = ([], "null")
    repeat {
      let answer = try service.call(method, #"{\#(parameters),"cursor":\#(cursor)}"#)
      pages.append(try #require(answer["records"], "\(answer)").elements.compactMap { $0["key"]?.string })
      cursor = answer["cursor"]?.spelling ?? "null"
    } while cursor != "null" && pages.count < 10
    return pages
  }

  @Test func aBatchIsWholeOrAbsent() throws {
    let revision = try #require(try store.info(forKey: "k/1")).revision
    func batch(checking revision: UInt64) throws -> Answer {
      let steps = #"{"op":"put","key":"new","value":1,"ifRevision":0},{"op":"delete","key":"k/0"}"#
      return try service.call(
        "batch", #"{"operations":[\#(steps),{"op":"check","key":"k/1","ifRevision":\#(revision)}]}"#)
    }
    let refused = try batch(checking: revision + 1)
    #expect(refused.code == "revision_conflict" && refused.json["error"]?["data"]?["key"]?.string == "k/1")
    #expect(try !store.exists(forKey: "new") && store.exists(forKey: "k/0"))
    let results = try batch(checking: revision)["results"]?.spelling
    let saved = try #require(try store.info(forKey: "new")).revision
    #expect(results == #"[{"revision":\#(saved)},{"deleted":true},{}]"#)
    let malformed = try service.call("batch", #"{"operations":[{"op":"delete","key":"new"},{"op":"get"}]}"#)
    #expect(try malformed.description.contains("Operation 2") && store.exists(forKey: "new"))
  }

  @Test func pagesFollowOneAnother() throws {
    #expect(
      try pages("list", #""prefix":"k/","limit":4"#) == [
        ["k/0", "k/1", "k/2", "k/3"], ["k/4", "k/5", "k/6"],
      ])
    #expect(
      try pages("find", #""filter":"n >= 2","sort":["odd","n:desc"],"limit":3"#)
        == [["k/6", "k/4", "k/2"], ["k/5", "k/3"]])
    #expect(try pages("find", #""where":{"odd":true,"n":3}"#) == [["k/3"]])
  }

  @Test func aPageOfLargeRecordsEndsEarly() throws {
    let large = Data(("\"" + String(repeating: "x", count: ServiceLimits.pageBytes / 2) + "\"").utf8)
    for name in ["a", "b", "c"] { try store.saveJSON(large, forKey: "large/\(name)") }
    #expect(try pages("find", #""prefix":"large/""#) == [["large/a", "large/b"], ["large/c"]])
  }

  @Test func aForgedCursorFindsNothingOutsideTheQuery() throws {
    try store.saveJSON(Data(#"{"n":1}"#.utf8), forKey: "other")
    var random = SeededGenerator(seed: 1)
    for index in [Index("n", field: "n"), Index("both", fields: ["n", "odd"])] {
      try store.addIndex(index)
      for _ in 0..<150 {
        let position = Data(
          (0..<random.below(12)).map { _ in [0, 1, 2, 3, 0x80, 0xFC, 0xFD, 0xFF][random.below(8)] })
        let (order, sort) = [("", ""), (#""+n""#, #""n""#), (#""-n""#, #""n:desc""#)][random.below(3)]
        let cursor = Data(#"{"order":[\#(order)],"position":"\#(position.base64EncodedString())"}"#.utf8)
        let answer = try service.call(
          "find",
          #"{"prefix":"k/","filter":"n >= 0","sort":[\#(sort)],"cursor":"\#(cursor.base64EncodedString())"}"#)
        #expect(!answer.description.contains("other") && (answer.number ?? 2) == 2, "\(answer)")
      }
      try store.removeIndex(named: index.name)
    }
  }

  @Test func summariesFieldsAndNotes() throws {
    #expect(
      try service.call("summarize", #"{"group":"at:month","sum":"n","max":"n"}"#)["groups"]?.spelling
        == #"[{"group":"2024-01","count":4,"sum":12,"max":6},{"group":"2024-02","count":3,"sum":9,"max":5}]"#)
    let found = try service.call("find", #"{"prefix":"k/2","fields":["n"]}"#)
    #expect(found["records"]?.elements.map { $0["value"]?.spelling } == [#"{"n":2}"#])
    for method in ["find", "count", "summarize"] {
      let notes = try service.call(method, #"{"filter":"m = 1"}"#)["notes"]?.elements
      #expect(notes?.map { $0["code"]?.string } == ["no_such_field"], "\(method)")
    }
  }

  @Test func aFileArrivesWholeOrNotAtAll() throws {
    func append(_ data: String, to upload: Int, at offset: Int = 0) -> String {
      request("appendFile", #"{"upload":\#(upload),"offset":\#(offset),"data":"\#(data)"}"#)
    }
    let begin = request("beginFile", #"{"key":"f"}"#)
    let answers = try service.answers(
      begin, append("YWJj", to: 1), "{" + append("ZGU=", to: 1, at: 3),
      request("commitFile", #"{"upload":1,"size":5}"#),
      request("fileInfo", #"{"key":"f"}"#),
      begin, append("YWJj", to: 2), append("ZGU=", to: 2, at: 3),
      request("commitFile", #"{"upload":2,"size":5,"ifRevision":0}"#))
    #expect(answers.map { $0.code != nil } == [false, false, true, true, false, false, false, false, false])
    #expect(try answers[4].result == "null" && store.loadFile(forKey: "f") == Data("abcde".utf8))
    func read(_ range: String) throws -> Answer { try service.call("readFile", #"{"key":"f",\#(range)}"#) }
    #expect(try read(#""offset":3"#)["data"]?.string == "ZGU=")
    #expect(try read(#""offset":9223372036854775807,"length":5"#)["data"]?.string == "")
    #expect(try read(#""ifRevision":1"#).code == "revision_conflict")
    let many = Array(repeating: begin, count: ServiceLimits.uploadCount + 1).joined(separator: "\n")
    #expect(try service.answers(many).compactMap(\.code) == ["limit_exceeded"])
  }

  @Test func aLargeCommitIsReportedInParts() throws {
    let steps = (0...ServiceLimits.pageCount).map { #"{"op":"put","key":"w/\#($0)","value":1}"# }
    let answers = try service.answers(
      request("watch", #"{"prefix":"w/"}"#), request("delete", #"{"key":"k/0"}"#),
      request("batch", #"{"operations":[\#(steps.joined(separator: ","))]}"#))
    let parts = answers.dropFirst(3).compactMap { $0.json["params"] }
    #expect(parts.map { $0["changes"]?.elements.count } == [ServiceLimits.pageCount, 1])
    #expect(parts.map { $0["more"]?.bool } == [true, false])
  }

  @Test func aReadIsInTheLogBeforeItsReplyLeaves() throws {
    var logged: [[String]] = []
    let sink = ClosureSink { [store] _ in
      // The public query would write the noted reads first.
      let log = AuditLog(try store.opened().database.beginRead())
      try log.forEachEntry(matching: AuditMatcher(AuditQuery(types: [.dataAccessed]))) {
        logged.append($0.keys)
      }
    }
    let input = request("get", #"{"key":"k/1"}"#) + "\n"
    _ = try Bytes(input.utf8).withUnsafeBytes(Responder(Caller(operatorOf: service), sink: sink).receive)
    #expect(logged == [["k/1"]])
  }

  @Test func contentIsWithheldIfItsReadCannotBeLogged() throws {
    let disk = SimulatedDisk()
    var options = StoreOptions()
    options.fileSystem = disk.startProcess()
    let store = try SecureStore.create(
      at: URL(filePath: "/store"), keyFile: URL(filePath: "/keys/key"), options: options)
    try store.save(["name": "SECRET"], forKey: "a")
    disk.intercept { if case .fsync = $0 { .fail(EIO) } else { .proceed } }
    let answers = try Service(store).answers(
      request("get", #"{"key":"a"}"#), request("ping"),
      "[\(request("find")),\(request("ping")),\(request("summarize", #"{"group":"name"}"#))]")
    #expect(answers.prefix(2).map(\.code) == ["sync_failed", nil])
    #expect(answers.last?.json.elements.map { $0["error"] != nil } == [true, false, true])
    #expect(!answers.description.contains("SECRET"))
  }
}
