import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

/// Each record of a file as `key document`.
func records(_ source: any ByteSource, key: String?, format: RecordFile.Format? = nil) throws -> [String] {
  let file = try ReadFile(source, key: key) { $0.format = format }
  return zip(file.keys, file.documents).map { "\($0) \($1)" }
}

func records(_ text: String, key: String? = "{id}", format: RecordFile.Format? = nil) throws -> [String] {
  try records(MemorySource(Bytes(text.utf8)), key: key, format: format)
}

struct JSONRecordTests {
  @Test(arguments: [
    "A\nB\n", "A\r\nB", "\n\nA\n  \n\nB\n\n", "A\rB\r", "\u{FEFF}A\n\u{FEFF}B\n", "AB", "[A,B]",
    "[\r\n  A,\r\n  B\r\n]\r\n", "[A]\n[]\n[B]", "A\r\nB\r\n\u{1A}",
  ])
  func readsEachForm(form: String) throws {
    let (first, second) = (#"{"id":1, "n":1.10}"#, #"{"id":"é","n":1e400}"#)
    let text = form.replacing("A", with: first).replacing("B", with: second)
    #expect(try records(text) == ["1 \(first)", "é \(second)"])
  }

  @Test func keepsTheLayoutOfADocumentButNotItsLineEnds() throws {
    #expect(try records("{\r\n  \"id\": 1\r\n}\r\n") == ["1 {\n  \"id\": 1\n}"])
  }

  @Test(arguments: ["[1]", "7", "\"a\""])
  func aKeyWithoutFieldsTakesTheWholeDocument(text: String) throws {
    #expect(try records(text, key: "list") == ["list \(text)"])
  }

  @Test func readsWhatExportWrites() throws {
    let deepest = String(repeating: "[", count: 256) + String(repeating: "]", count: 256)
    let text = #"{"key":"a\/b","value":1.10}"# + "\n" + #"{"value":\#(deepest),"key":"c"}"#
    #expect(try records(text, key: nil) == ["a/b 1.10", "c \(deepest)"])
    #expect(failure { try records(#"{"key":"a","value":1,"unit":"kg"}"#, key: nil) }?.code == .invalidRecord)
  }

  @Test(arguments: [
    ("{\"id\":1}\n{\"id\":2\n{\"id\":3}\n", "line 2, column 8"),
    ("{\"id\":\n{\"id\":2}\n", "line 1, column 7"),
    ("{\"id\":1}\n{\"id\":2\n", "line 2"), ("// note\n{\"id\":1}\n", "line 1, column 1"),
    ("[{\"id\":1},\n]", "line 2, column 1 of in: a comma"), ("[{\"id\":1}\n{\"id\":2}]", "line 2, column 1"),
    ("[{\"id\":1}", "line 1, column 10"), ("{\"id\":1},\n{\"id\":2}", "line 1, column 9"),
    ("{\n  \"id\": 1,\n  x\n}", "line 3, column 3"),
  ])
  func namesWhereJSONIsBroken(text: String, place: String) {
    let error = failure { try records(text) }
    #expect(error?.code == .invalidJSON)
    #expect(error?.message.contains(place) == true, "\(String(describing: error))")
  }

  @Test func countsLinesAcrossWindows() {
    let text = String(repeating: "{\"id\":\"é\(String(repeating: "x", count: 99))\"}\r\n", count: 4000) + "{}"
    let source = MemorySource(Bytes(text.utf8), pieceLength: 1001)
    #expect(failure { try records(source, key: "{id}") }?.message.contains("line 4001 of in") == true)
  }

  @Test(arguments: [("{a.b}/{l.0}", "x/1"), ("{{{ c.d }}}", "{y}"), ("k{t}", "ktrue")])
  func fillsTemplates(template: String, key: String) throws {
    let document = #"{"a":{"b":"x"},"l":[1,2],"c.d":"y","t":true}"#
    #expect(try records(document, key: template) == ["\(key) \(document)"])
  }

  @Test(arguments: ["", "{", "a}", "{}", "{a{b}"])
  func refusesMalformedTemplates(template: String) {
    #expect(failure { try KeyTemplate(template) }?.code == .invalidArgument)
  }

  @Test(arguments: [
    ("{}", "missing"), (#"{"a":{"b":null}}"#, "null"), (#"{"a":{"b":""}}"#, "empty"),
    (#"{"a":{"b":{}}}"#, "neither"), (#"{"a":[{"b":1},{"b":2}]}"#, "several"),
    (#"{"a.b":"\ud800"}"#, "Unicode"),
  ])
  func refusesARecordWithoutAKey(document: String, cause: String) {
    #expect(failure { try records(document, key: "{a.b}") }?.message.contains(cause) == true)
  }

  @Test(arguments: [
    ("", "y\n", StoreError.Code.invalidRecord), ("", "\0", .invalidRecord), ("", "[", .limitExceeded),
    ("id,a\n1,\"", "a", .limitExceeded),
  ])
  func refusesAnEndlessPipe(start: String, pattern: String, code: StoreError.Code) {
    #expect(
      failure { try records(EndlessSource(start: start, repeating: pattern), key: "{id}") }?.code == code)
  }
}

struct TableRecordTests {
  @Test(arguments: [
    "id,name,zip\n1,Zoë,00123\n2,,\n", "id,name,zip\r\n1,Zoë,00123\r\n2,,", "id,name,zip\r1,Zoë,00123\r2,,\r",
    "id;name;zip\n1;Zoë;00123\n2;;\n", "id\tname\tzip\n1\tZoë\t00123\n2\t\t\n",
    "sep=:\nid:name:zip\n1:Zoë:00123\n2::\n", "\"sep=;\"\r\nid;name;zip\n1;Zoë;00123\n2;;\n",
    "\"Our\" patients, by id\n\nid,name,zip\n1,Zoë,00123\n2,,\n",
    "[Report],,\n,,\nid,name,zip\n1,Zoë,00123\n2,,\n",
    "\n ID , name ,zip \n1,Zoë,00123\n\n   \n,,\n2,,\n,,\n", "id,name,zip,\n1,Zoë,00123,\n2,,,\n",
    "\"id\",\"name\",\"zip\"\n\"1\",\"Zoë\",\"00123\"\n\"2\",\"\",\"\"\n",
    "id, name, zip\n1, \"Zoë\", 00123\n2, , \n",
    "id,name,zip\n1,Zoë,00123\n\u{FEFF}id,name,zip\n2,,\n", ",id,name,zip\n,1,Zoë,00123\n,2,,\n",
    "id,name,zip\n1,Zoë,00123\n\u{FEFF}\"id\",\"name\",\"zip\"\n2,,\n",
    "id,name,zip\n1,Zoë,00123\nID,Name,ZIP,\n2,,\n",
    "id,name,zip\n1,Zoë,00123\n2,,\u{1A}", "id,name,zip\r\n1,Zoë,00123\r\n2,,\r\n\u{1A}",
    "[2024] Patients\nid,name,zip\n1,Zoë,00123\n2,,\n",
    "{Draft} Patients\nid,name,zip\n1,\"Zoë\",00123\n2,,\n",
    "\u{FEFF}\u{FEFF}\"id\",name,zip\n1,Zoë,00123\n2,,\n",
  ])
  func readsEachForm(text: String) throws {
    let expected = [#"1 {"id":"1","name":"Zoë","zip":"00123"}"#, #"2 {"id":"2","name":"","zip":""}"#]
    #expect(try records(text) == expected)
  }

  @Test func keepsWhatCellsHold() throws {
    #expect(try records("id,a\n{6B-29},\"x\"\n") == [#"{6B-29} {"id":"{6B-29}","a":"x"}"#])
    let text = "id,a,b,c\r\n1,\"x,\"\"y\"\"\r\n\r\n{z}\", 5'10\" ,'=1\r\n"
    #expect(try records(text) == [#"1 {"id":"1","a":"x,\"y\"\n\n{z}","b":" 5'10\" ","c":"'=1"}"#])
    #expect(try records("id\na;b\nid\n") == [#"a;b {"id":"a;b"}"#, #"id {"id":"id"}"#])
  }

  @Test(arguments: [
    ("id,a\n1,2\n3\n", "line 3 of in has 1 cell"), ("id,a\n1,2,3\n", "line 2 of in has 3 cells"),
    ("id,a\n1,\"x\n2,y\n", "line 2, column 3 of in: a quote"), ("id,a\n1,\"x\"y\n", "line 2, column 6"),
    ("ID,Id\n", "More than one column"),
    ("a,b\n1,2\n", "header names \"id\""), ("1,2,3\nid,a,b\n", "may be data"), ("id,a\n,1\n", "is empty"),
    ("id,a\n1,x\na,id\ny,2\n", "line 3 of in is the header again"),
    ("id,a\n1,x\0\0", "line 2, column 4 of in: there is a zero"),
  ])
  func refusesBrokenAndAmbiguousTables(text: String, cause: String) {
    let error = failure { try records(text) }
    #expect(error?.code == .invalidRecord)
    #expect(error?.message.contains(cause) == true, "\(String(describing: error))")
  }

  @Test(arguments: [
    ("a;=1+1;b", "a;'=1+1;b"), ("a\n @x", "a\n' @x"), ("a;\"+1", "a;'\"\"+1"), ("-;'=1", "'-;''=1"),
    ("a;'b\n", "a;'b\n"),
  ])
  func noFormulaFollowsASemicolonOrALineBreak(cell: String, written: String) throws {
    let row = String(decoding: CSV.row(["k", cell]), as: UTF8.self)
    #expect(row == "k,\"\(written)\"\r\n")
    var document = Bytes(#"k {"a":"#.utf8)
    document.append(jsonString: cell)
    #expect(try records("key,a\r\n" + row, key: nil) == [String(decoding: document, as: UTF8.self) + "}"])
  }

  @Test func saysWhatItAssumed() throws {
    let bytes = Bytes("Title\nid,a\nTotal,".utf8) + [0xE9]
    let file = try ReadFile(bytes)
    #expect(file.notes.count == 3)
    #expect(
      zip(file.notes, ["Windows-1252", "header at line 2", "line 3"]).allSatisfy { $0.text.contains($1) })
  }

  @Test func readsRowsThatStraddleWindows() throws {
    let cell = String(repeating: "é", count: 500)
    let text = "id,a\r\n" + (0..<400).map { "\($0),\"\(cell)\"\"\r\n\"\r\n" }.joined()
    let found = try records(MemorySource(Bytes(text.utf8), pieceLength: 337), key: "{id}")
    #expect(found == (0..<400).map { #"\#($0) {"id":"\#($0)","a":"\#(cell)\"\n"}"# })
  }
}

@Suite(.enabled(if: Samples.areAvailable, "needs ../shared/samples"))
struct SampleFormTests {
  private func expectSame(_ clean: String, _ forms: [String], key: String, count: Int) throws {
    let expected = try records(clean, key: key)
    #expect(expected.count == count)
    for (index, form) in ([clean] + forms).enumerated() {
      for encoding in [String.Encoding.utf8, .utf16, .utf16BigEndian, .windowsCP1252] {
        let bytes = try Bytes(#require(form.data(using: encoding)))
        #expect(try records(MemorySource(bytes), key: key) == expected, "form \(index) in \(encoding)")
      }
    }
  }

  @Test func patientsTable() throws {
    let clean = try String(contentsOf: Samples.url("patients.csv"), encoding: .utf8).replacing(
      "Boston", with: "Bóstòn")
    let forms = [
      clean.replacing("\n", with: "\r\n"), clean.replacing(",", with: ";"), clean.replacing(",", with: "\t"),
      "sep=;\n" + clean.replacing(",", with: ";"), "Patients, 2024\n\n" + clean, " ID " + clean.dropFirst(2),
      clean.replacing("\n", with: "\n\n,,,\n"), String(clean.dropLast()),
    ]
    try expectSame(clean, forms, key: "p/{Id}", count: 20)
  }

  @Test func fhirPatients() throws {
    let clean = try String(contentsOf: Samples.url("fhir/Patient.000.ndjson"), encoding: .utf8)
    let lines = clean.split(separator: "\n")
    let forms = [lines.joined(separator: "\r\n\r\n"), "[\n" + lines.joined(separator: ",\n") + "\n]"]
    try expectSame(clean, forms, key: "{resourceType}/{id}", count: 10)
  }
}
