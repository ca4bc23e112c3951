import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

struct NestedRecordTests {
  private let bundle = """
    {"resourceType": "Bundle", "id": "page", "link": [{"url": "x"}], "entry": [
      {"fullUrl": "u", "resource": {"id": "a", "n": 71.50}, "search": {}},
      {"request": {"method": "DELETE"}},
      {"resource": {"id": "b"}}], "total": 2}
    """

  @Test(arguments: [
    (#"{"page":1,"data":[A,B],"next":null}"#, "data"), (#"{"data":[A]}"# + "\n" + #"{"data":[B]}"#, "data"),
    (#"[{"data":A},{"data":[B]}]"#, "data"), (#"{"x":{"data":[0]},"r":{"d\u0061ta":[A,B]}}"#, "r.data"),
    (#"{"p":[{"v":[A]},{"v":[]},{"v":[B]}]}"#, "p.v"), (#"{"p":[[{"id":9}],[A,B]]}"#, "p.1"),
    (#"{"a.b":[ A ,"# + "\r\n" + #" B ]}"#, #"a\.b"#),
  ])
  func findsTheRecordsAtAPath(form: String, path: String) throws {
    let (first, second) = (#"{"id":1, "n":1.10}"#, #"{"id":2,"data":[{"id":3}]}"#)
    let text = form.replacing("A", with: first).replacing("B", with: second)
    #expect(try ReadFile(text) { $0.recordPath = path }.documents == [first, second])
  }

  @Test func saysWhichItemsHadNoRecord() throws {
    let file = try ReadFile(bundle) { $0.recordPath = "entry.resource" }
    #expect(file.documents == [#"{"id": "a", "n": 71.50}"#, #"{"id": "b"}"#])
    #expect(file.hasNote("1 item was passed over for having nothing at entry.resource, first at line 3"))
  }

  @Test func streamsAnEnvelopeThatNeverEnds() throws {
    var options = ReadingOptions(template: try KeyTemplate("{@row}"))
    options.recordPath = "data"
    let file = try RecordFile(
      EndlessSource(start: #"{"data":["#, repeating: #"{"n":1},"#), name: "in", options: options)
    for _ in 1..<20_000 { _ = try file.next() }
    #expect(try file.next()?.key == "20000")
  }

  @Test func pointsToTheRecordsOfAnEnvelope() throws {
    #expect(try ReadFile(bundle).hasNote("FHIR Bundle", advice: .chooseRecords(path: "entry.resource")))
    let page = #"{"links":[{"id":0}],"result":{"rows":[{"id":1},{"id":2}]}}"#
    let advice = ImportAdvice.chooseRecords(path: "result.rows")
    #expect(try ReadFile(page, key: "{@row}").hasNote("one record", advice: advice))
    expectRefusal("\"id\" is missing", advice: advice) { try ReadFile(page) }
    expectRefusal("nothing at rows", advice: advice) { try ReadFile(page) { $0.recordPath = "rows" } }
    expectRefusal("line 2", advice: .chooseRecords(path: "entry.resource")) {
      try ReadFile(bundle) { $0.recordPath = "entry" }
    }
    #expect(try ReadFile(#"{"id":1,"tags":[{"id":2}]}"# + "\n" + #"{"id":3}"#).notes == [])
  }

  @Test(arguments: [#"{"entry":[]}"#, #"{"resourceType":"Bundle","total":0}"#, ""])
  func anEmptyListIsNoError(text: String) throws {
    #expect(
      try ReadFile(text) { $0.recordPath = "entry.resource" }.notes == [ImportNote("in holds no records.")])
  }

  @Test(arguments: [
    (#"{"data":[{"id":1}]"#, 19), (#"{"data":[{"id":1},]}"#, 19), (#"{"data":[{"id":1}],"x":[1 2]}"#, 27),
    (#"{"x":tru,"data":[]}"#, 6), (#"{"data" []}"#, 9), (#"{data:[]}"#, 2), (#"{"data":[]]"#, 11),
  ])
  func checksTheJSONAroundTheRecords(text: String, column: Int) {
    expectRefusal("line 1, column \(column) of in", code: .invalidJSON) {
      try ReadFile(text) { $0.recordPath = "data" }
    }
  }
}

struct KeyPartTests {
  @Test func aPartMayBeEmpty() throws {
    #expect(try ReadFile("id,form,n\n1,,\n1,a, 2\n", key: "{id}/{form?}/{n?}").keys == ["1//", "1/a/2"])
    let lines = #"{"id":1} {"id":2,"a":{"b":null}} {"id":3,"a":{"b":""}} {"id":4,"a":{"b":5}}"#
    #expect(try ReadFile(lines, key: "{id}/{a.b?}").keys == ["1/", "2/", "3/", "4/5"])
    expectRefusal("\"form\" is empty", advice: .allowEmptyKeyPart(field: "form")) {
      try ReadFile("id,form\n1,\n", key: "{id}/{form}")
    }
    expectRefusal("\"from\"", advice: .checkHeader) { try ReadFile("id,form\n1,\n", key: "{id}/{from?}") }
  }

  @Test func generatesNumbersAndIDs() throws {
    #expect(try ReadFile("a,b\nx,1\n\nx,1\n", key: "g/{@row}").keys == ["g/1", "g/2"])
    #expect(Set(try ReadFile("[{},{},{}]", key: "{@uuid}").keys.compactMap(UUID.init)).count == 3)
  }

  @Test(arguments: ["@row,@uuid,ok?,ok\na,b,c,d\n", #"{"@row":"a","@uuid":"b","ok":"d","ok?":"c"}"#])
  func aRealFieldWins(text: String) throws {
    #expect(try ReadFile(text, key: "{@row}{@uuid}{ok?}").keys == ["abc"])
  }
}

struct TableShapeTests {
  @Test(arguments: [
    "", "Report\n", "Report,,\n,,\n", "Report,Made on 5 May\n", "Made on,2024-02-06,\n", "Details,,\n",
    "Name:,Ada\nDevice:,G2\nUnit:,mg\nFrom:,May\n\n",
  ])
  func findsTheHeaderWithoutAKeyField(above: String) throws {
    for separator in [",", ";", "\t"] {
      let text = (above + "time,value,note\n2024-02-05 07:30,96,\n2024-02-05 07:45,101,\n").replacing(
        ",", with: separator)
      #expect(try ReadFile(text, key: "{@row}")["value"] == [#""96""#, #""101""#])
    }
  }

  @Test(arguments: [
    ("name,city\nAda,Bonn\n", "city"), (",name\na,Ada\n", "name"), ("land,2019,2020\nPeru,1,2\n", "2019"),
    ("a;b\n1,5;2,5\n", "b"), ("weight\n70\n", "weight"), ("name,2024-01-01\nAda,5\n", "2024-01-01"),
    ("a,,,d\nw,x,y,z\n", "d"),
  ])
  func takesTheFirstRowWhereItIsTheHeader(text: String, column: String) throws {
    let values = try ReadFile(text, key: "{@row}")[column]
    #expect(values.count == 1 && values != [""])
  }

  @Test(arguments: [
    "2024-06-01T08:00:00Z,104,Flat\n2024-06-01T08:05:00Z,117,Up\n", "1;2\n3;4\n", "5\n6\n", "a,1\n",
  ])
  func neverTakesDataForAHeader(text: String) {
    expectRefusal("names its columns", advice: .nameColumns) { try ReadFile(text, key: "{@row}") }
  }

  @Test(arguments: [
    "1,\"5,2\",x\n2,6,y\n", "1;5,2;x;\n2;6;y;\n", "ID\tV\tW\n1\t5,2\tx\n2\t6\ty", "1, \"5,2\", x\n2, 6, y",
  ])
  func takesTheNamesThatAreGiven(text: String) throws {
    let file = try ReadFile(text) { $0.columns = ["id", "v", " w"] }
    #expect(file.documents == [#"{"id":"1","v":"5,2","w":"x"}"#, #"{"id":"2","v":"6","w":"y"}"#])
  }

  @Test func passesOverNoRowThatMayBeData() throws {
    expectRefusal("line 3 of in has 3 cells") {
      try ReadFile("name,city\nAda,Bonn\nLi,Wuhan,x\nBo,Oslo,y\n", key: "{@row}")
    }
    let file = try ReadFile("id,weight\n-,kg\n1,52\n")
    #expect(file.keys == ["-", "1"] && file.hasNote("a row of units"))
  }

  @Test func checksTheNamesThatAreGiven() throws {
    expectRefusal("has 3 cells, but the columns given are 2") {
      try ReadFile("1,2,3\n") { $0.columns = ["id", "a"] }
    }
    expectRefusal("needs \"id\"", code: .invalidArgument, advice: .correctKey) {
      try ReadFile("1,2\n") { $0.columns = ["a", "b"] }
    }
    #expect(try ReadFile("nr,kg\n1,2\n") { $0.columns = ["id", "a"] }.hasNote("looks like a header"))
  }

  @Test func keepsColumnsWithBlankOrRepeatedNames() throws {
    let file = try ReadFile(",id,a,a,a_2,,a,id\nr,1,2,3,4,,5,6\n")
    #expect(file.keys == ["1"])
    #expect(
      file.documents == [#"{"column_1":"r","id":"1","a":"2","a_2_":"3","a_2":"4","a_3":"5","id_2":"6"}"#])
    #expect(file.notes.count == 4)
    #expect(["column_1", "a_2_", "a_3", "id_2"].allSatisfy { file.hasNote("kept as \"\($0)\"") })
  }

  @Test func padsShortRowsOnlyWhenAsked() throws {
    let text = "id,a,b\n1,x\n2\n"
    #expect(
      try ReadFile(text) { $0.padsRows = true }.documents == [
        #"{"id":"1","a":"x","b":""}"#, #"{"id":"2","a":"","b":""}"#,
      ])
    expectRefusal("line 2 of in has 2 cells", advice: .padRows) { try ReadFile(text) }
    expectRefusal("has 4 cells") { try ReadFile("id,name,\n1,Brandt, Ada,\n") { $0.padsRows = true } }
  }

  @Test func readsATableInAMarkdownFence() throws {
    #expect(try ReadFile("```csv\nid,a\n1,x\n```\n").keys == ["1"])
  }

  @Test func saysWhenAnOptionDoesNotApply() throws {
    #expect(try ReadFile(#"{"id":"1,5"}"#) { $0.columns = ["id"] }.hasNote("is JSON"))
    #expect(try ReadFile("id\n1\n") { $0.recordPath = "data" }.hasNote("is a table"))
    #expect(try ReadFile("id\n1\n") { $0.sheet = "A" }.hasNote("not a workbook"))
  }
}
