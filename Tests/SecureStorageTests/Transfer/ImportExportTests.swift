import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

extension InputSource {
  static func text(_ text: String, name: String = "in") -> InputSource { .data(Data(text.utf8), name: name) }
}

extension RecordStore {
  /// Every record's document, by key.
  func documentsByKey() throws -> [String: Data] {
    var documents: [String: Data] = [:]
    try snapshot { try $0.forEachRecord { documents[$0.key] = $0.json } }
    return documents
  }

  fileprivate func exported(_ format: RecordFormat = .jsonLines, prefix: String = "") throws -> String {
    let output = Locked(Data())
    try exportRecords(
      withPrefix: prefix, to: .handler { piece in output.withLock { $0 += piece } }, format: format)
    return String(decoding: output.withLock { $0 }, as: UTF8.self)
  }
}

struct ImportExportTests {
  let place: ScratchStore
  let store: SecureStore

  init() throws {
    place = try ScratchStore(tuning: .tiny)
    store = try place.open()
  }

  private func lines(_ ids: some Sequence<Int>) -> String { ids.map { "{\"id\":\($0)}\n" }.joined() }

  @Test func importsSeveralFormsAtOnce() async throws {
    let reports = Locked<[Int]>([])
    let summary = try await store.importRecords(
      from: [.text(lines(0..<300)), .text("Title\nid;zip\nx;00123\n")], key: "r/{id}"
    ) { done, _ in reports.withLock { $0.append(done) } }
    #expect((summary.imported, summary.replaced, summary.notes.count) == (301, 0, 1))
    #expect(reports.withLock { $0 } == [256, 301])
    #expect(try await store.loadJSON(forKey: "r/x") == Data(#"{"id":"x","zip":"00123"}"#.utf8))
  }

  @Test(
    arguments: [
      ("{\"id\":1000}", "line 2 of last. The record \"1000\" exists already"),
      ("{\"id\":7}", "line 2 of last. The key \"7\" comes twice"),
      ("{\"id\":\"a\\tb\"}", "line 2 of last. A key cannot hold a control"),
      ("{\"id\":", "line 2, column 7 of last"),
    ], [false, true])
  func aFaultAtTheEndImportsNothing(fault: (line: String, message: String), dryRun: Bool) throws {
    try store.save("kept", forKey: "1000")
    let files = try place.entityFiles()
    let sources: [InputSource] = [.text(lines(0..<100)), .text("{\"id\":-1}\n" + fault.line, name: "last")]
    let error = failure { try store.importRecords(from: sources, key: "{id}", dryRun: dryRun) }
    #expect(error?.message.contains(fault.message) == true, "\(String(describing: error))")
    #expect(try store.keys() == ["1000"])
    #expect(try place.entityFiles() == files)
  }

  @Test func aDryRunCountsAsTheImportDoes() throws {
    try store.save("old", forKey: "1")
    let input = InputSource.text(lines([1, 2]) + #"{"id":2,"last":true}"#)
    let before = try place.scratch.contents()
    let rehearsal = try store.importRecords(from: [input], key: "{id}", replacing: true, dryRun: true)
    #expect(try place.scratch.contents() == before)
    #expect(try store.importRecords(from: [input], key: "{id}", replacing: true) == rehearsal)
    #expect((rehearsal.imported, rehearsal.replaced) == (3, 2))
    #expect(try store.loadJSON(forKey: "2") == Data(#"{"id":2,"last":true}"#.utf8))
  }

  @Test func exportsOneRecordALine() throws {
    try store.saveJSON(Data("{\r\n  \"a b\": [1.10, \"x y\"]\n}\n".utf8), forKey: "p/1")
    try store.saveJSON(Data("{\"n\": 1e400}\n".utf8), forKey: "p/\"2\"")
    try store.save(1, forKey: "q")
    try store.records(ownedBy: UUID()).save(1, forKey: "p/3")
    let expected =
      #"{"key":"p/\"2\"","value":{"n": 1e400}}"# + "\n" + #"{"key":"p/1","value":{"a b":[1.10,"x y"]}}"#
    #expect(try store.exported(prefix: "p/") == expected + "\n")
  }

  @Test(
    arguments: [
      ["=1+1": "-5", "'=2": #""@x""#, " a,;\"": #"{"n":123456789012345678901234567890}"#, "key": "[null]"],
      ["a": #"{"x":"=1","-y":"'+2"}"#, "b": #"{"x":"line\nbreak, \"q\"","-y":" "}"#],
      ["a": #"{"x":"1"}"#, "b": #"{"x":1}"#], ["a": #"{"x":"1"}"#, "b": #"{"y":"1"}"#],
      ["key": #"{"x":"x"}"#],
      ["a": #"{"value":"1"}"#], ["a": #"{"Key":"1"}"#], ["a": #"{" x":"1"}"#], ["a": #"{"x":"\r"}"#],
      ["a": #"{"x":"\u00e9"}"#], ["a": "{}"], [" ": #"{"x":""}"#], ["a": #"{"x":"1","x":"2"}"#], [:],
    ], [RecordFormat.jsonLines, .csv])
  func exportRoundTrips(documents: [String: String], format: RecordFormat) throws {
    for (key, document) in documents { try store.saveJSON(Data(document.utf8), forKey: key) }
    let copy = store.records(ownedBy: UUID())
    try copy.importRecords(from: [.text(store.exported(format))])
    #expect(try copy.documentsByKey() == documents.mapValues { Data($0.utf8) })
  }

  @Test func aTableGoesOutAsATableWithoutFormulas() throws {
    try store.importRecords(from: [.text("id,note\n@1,=HYPERLINK(1)\n")], key: "{id}")
    #expect(try store.exported(.csv) == "key,id,note\r\n'@1,'@1,'=HYPERLINK(1)\r\n")
    try store.save(-1, forKey: "n")
    #expect(try store.exported(.csv, prefix: "n") == "key,value\r\nn,-1\r\n")
  }

  @Test func neverWritesOverTheKeyOrIntoTheStore() throws {
    try FileManager.default.createSymbolicLink(at: place.scratch["link"], withDestinationURL: place.keyFile)
    let before = try place.scratch.contents()
    for url in [place.keyFile, place.scratch["link"], place.directory.appending(path: "out.jsonl")] {
      #expect(failure { try store.exportRecords(to: .file(url, replacing: true)) }?.code == .invalidArgument)
    }
    #expect(try place.scratch.contents() == before)
  }
}
