import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

struct GzipTests {
  private let member = Archives.gzip(Bytes("id,a\n1,x\n".utf8))

  @Test(arguments: [1, 7, Int.max]) func readsEveryMemberFromASlowPipe(pieceLength: Int) throws {
    let members = ["{\"id\":1}\n{\"i", "", "d\":2}\n"].flatMap { Archives.gzip(Bytes($0.utf8)) }
    #expect(try ReadFile(MemorySource(members + [0, 0, 0], pieceLength: pieceLength)).keys == ["1", "2"])
  }

  @Test func readsAFileLongerThanItsWindows() throws {
    var random = SeededGenerator(seed: 1)
    let content = (0..<600).flatMap { _ in (0..<125).map { _ in random.next() }.withUnsafeBytes { Bytes($0) }
    }
    let source = try GzipSource(MemorySource(Archives.gzip(content)), name: "in")
    var (read, piece) = (Bytes(), Bytes(repeating: 0, count: 50_000))
    while case let count = try piece.withUnsafeMutableBytes(source.read), count > 0 {
      read += piece[..<count]
    }
    #expect(Data(read) == Data(content))
  }

  @Test func refusesDamage() {
    for count in 2..<member.count {
      expectRefusal("in is cut short", code: .unreadableText) { try ReadFile(Bytes(member[..<count])) }
    }
    var altered = member
    altered[member.count - 6] ^= 1
    for bytes in [altered, member + "junk".utf8, member + [0] + member] {
      expectRefusal("in is damaged", code: .unreadableText) { try ReadFile(bytes) }
    }
  }

  @Test func refusesABombBeforeItsFirstRecord() {
    let megabyte = Archives.gzip(Bytes(String(repeating: "{}\n", count: 350_000).utf8))
    let bomb = MemorySource(Bytes(repeatElement(megabyte, count: 40).joined()))
    let error = failure {
      try RecordFile(bomb, name: "in", options: ReadingOptions(template: KeyTemplate("{@row}")))
    }
    #expect(error?.code == .limitExceeded && error?.message.contains("200 times") == true)
  }
}

struct OtherFileTests {
  @Test(arguments: [
    ("<?xml version=\"1.0\"?>\n<a>\n<r type=\"x\"/>\n</a>", "XML"), ("\n<rows>\n<id>1</id>\n</rows>", "XML"),
    ("<a><id>1</id></a>", "XML"), ("<!DOCTYPE html>\n<p>Sign in", "HTML"),
  ])
  func namesMarkup(text: String, language: String) throws {
    for key in ["{id}", "{@row}", "one", nil] {
      expectRefusal("in is \(language)") { try ReadFile(text, key: key) }
    }
    expectRefusal("in is \(language)") { try ReadFile(Bytes(#require(text.data(using: .utf16)))) }
    expectRefusal("in is \(language)") { try ReadFile(Archives.gzip(Bytes(text.utf8))) }
  }

  @Test func aTableMayStartWithAnAngleBracket() throws {
    #expect(try ReadFile("<b>Report</b>\nid,a\n1,<br/>\n").keys == ["1"])
  }

  @Test func namesOtherContainers() {
    let files: [(Bytes, String)] = [
      ([0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1], ".xls"), (Bytes("BZh91AY&SY".utf8), "bzip2"),
      (Archives.zip([("a.csv", [0x31])]), "is a zip archive, not"), (Archives.zip([]), "empty zip"),
      (Archives.zip([("META-INF/manifest.xml", [])]), ".ods"),
      (Archives.zip([("word/document.xml", [])]), "Word"),
      (Archives.gzip(Bytes(repeating: 0, count: 257) + "ustar".utf8), "tar archive"),
      (Archives.gzip(Archives.gzip([0x31])), "gzip"),
    ]
    for (bytes, kind) in files { expectRefusal(kind, code: .unreadableText) { try ReadFile(bytes) } }
  }

  @Test func aMissingLibraryNamesItsPackage() {
    let error = failure { try SystemLibrary("libabsent.so.9", debianPackage: "absent9", purpose: "This") }
    #expect(error?.code == .systemFailure && error?.hint.contains("absent9") == true)
  }
}

struct WorkbookTests {
  private let header = TestWorkbook.row("id", "v")

  private func book(_ cells: String...) -> TestWorkbook {
    TestWorkbook(rows: header + cells.map { TestWorkbook.row("k", $0) }.joined())
  }

  @Test(arguments: [(true, false), (false, false), (true, true)])
  func readsEachKindOfCell(isCompressed: Bool, isZip64: Bool) throws {
    var book = book(
      #"<c t="s"><v>1</v></c>"#, #"<c t="s"><v>0</v></c>"#, "a &amp; b_x000D_&#10;_x005F_x0041_",
      "<c><v>52.299999999999997</v></c>",
      "<c><v>1.0000000000000001E-5</v></c>", "<c><v>12345678901234567890</v></c>", #"<c t="b"><v>1</v></c>"#,
      #"<c t="e"><f>1/0</f><v>#DIV/0!</v></c>"#, "<c><f>1+1</f><v>2</v></c>",
      #"<c t="str"><f>""</f><v></v></c>"#,
      #"<c t="d"><v>2024-03-10</v></c>"#, #"<c s="1"/>"#)
    book.strings = ["<t>007</t>", "<r><t>In</t></r>\n<r><rPr><b/></rPr><t>ès </t></r><rPh><t>x</t></rPh>"]
    let archive = Archives.zip(book.parts, isCompressed: isCompressed, isZip64: isZip64)
    let expected = [
      "Inès ", "007", #"a & b\n_x0041_"#, "52.3", "1e-05", "12345678901234567890", "TRUE", "#DIV/0!", "2", "",
      "2024-03-10", "",
    ]
    #expect(try ReadFile(MemorySource(archive, pieceLength: 3))["v"] == expected.map { "\"\($0)\"" })
  }

  @Test(arguments: [
    ("14", "45361", "2024-03-10", "2028-03-11"),
    ("22", "45361", "2024-03-10T00:00:00", "2028-03-11T00:00:00"),
    (#"[$-407]dd\.mm\.yyyy;@"#, "45361.354166666664", "2024-03-10T08:30:00", "2028-03-11T08:30:00"),
    ("mmm", "1", "1900-01-01", "1904-01-02"), ("h:mm AM/PM", "0.75", "18:00:00", "18:00:00"),
    ("[h]:mm", "1.5", "36:00:00", "36:00:00"),
    ("mm:ss.0", "1.7361111111111112E-5", "00:00:01.500", "00:00:01.500"),
    (#"0.0 "days";[Red]0"#, "5", "5", "5"), ("00000", "123", "00123", "00123"), ("General", "5", "5", "5"),
    (#"000\-00\-0000"#, "12345678", "012345678", "012345678"), ("000 00;@", "123", "00123", "00123"),
    ("0.00E+00", "5", "5", "5"), ("14", "-1", "-1", "-1"), ("14", "1e300", "1e+300", "1e+300"),
  ])
  func aFormatSaysWhatANumberMeans(format: String, stored: String, from1900: String, from1904: String) throws
  {
    var book = book(#"<c s="1"><v>\#(stored)</v></c>"#)
    book.formats = [format]
    #expect(try ReadFile(book.bytes)["v"] == ["\"\(from1900)\""])
    book.settings = #"<workbookPr date1904="1"/>"#
    #expect(try ReadFile(book.bytes)["v"] == ["\"\(from1904)\""])
  }

  @Test func saysThatADateBefore1900StaysANumber() throws {
    var book = book(#"<c s="1"><v>45361</v></c>"#, #"<c s="1"><v>-3650</v></c>"#)
    book.formats = ["14"]
    #expect(try ReadFile(book.bytes).hasNote("kept as numbers, first in column 2, row 3"))
  }

  @Test func placesCellsByTheirReferences() throws {
    let rows = """
      <x:row r="2"><x:c r="B2" t="str"><x:v>Title</x:v></x:c></x:row>
      <row r="4"><c r="B4" t="str"><v>id</v></c><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row>
      <row r="5"><c r="B5"><v>1</v></c><c r="D5"><v>2</v></c><c r="AA5"><v>3</v></c></row>
      <row r="7"/><row r="9"><c r="B9"><v>4</v></c></row>
      """
    for key in ["{id}", "{@row}"] {
      let file = try ReadFile(TestWorkbook(rows: rows).bytes, key: key)
      #expect(
        file.documents == [#"{"id":"1","a":"","b":"2","column_27":"3"}"#, #"{"id":"4","a":"","b":""}"#])
      #expect(file.hasNote("header at row 4 of the sheet \"Sheet1\" of in"))
    }
    expectRefusal("row 5 of the sheet", advice: .correctKey) {
      try ReadFile(TestWorkbook(rows: rows).bytes, key: "{a}")
    }
  }

  @Test func choosesASheet() throws {
    var book = book()
    book.sheets = ["Old", "Now", "Next"].map {
      ("name='\($0)' state='\($0 == "Old" ? "hidden" : "visible")'", header + TestWorkbook.row($0, ""))
    }
    let first = try ReadFile(book.bytes)
    #expect(first.keys == ["Now"] && first.hasNote(#"not "Old" and "Next""#, advice: .chooseSheet))
    let named = try ReadFile(book.bytes) { $0.sheet = "next" }
    #expect(named.keys == ["Next"] && named.notes == [])
    expectRefusal(#"only "Old", "Now" and "Next""#, code: .invalidArgument, advice: .chooseSheet) {
      try ReadFile(book.bytes) { $0.sheet = "Later" }
    }
    expectRefusal("also has", advice: .chooseSheet) { try ReadFile(book.bytes, key: "{name}") }
    #expect(try ReadFile(TestWorkbook(rows: "").bytes).hasNote("holds no records"))
  }

  @Test func aNumberCellIsNeverAmbiguous() throws {
    var book = book("<c><v>1.234</v></c>", "2,5", "1.234")
    #expect(try ReadFile(book.bytes) { $0.types = TypeRules() }["v"] == ["1.234", "2.5", "1234"])
    book = self.book("<c><v>45361</v></c>")
    book.settings = #"<workbookPr date1904="true"/>"#
    #expect(
      try ReadFile(book.bytes) { $0.types = TypeRules(serialDateColumns: ["v"]) }["v"] == [#""2028-03-11""#])
  }

  @Test func neverPassesAFormulaOffAsEmptyOrCurrent() throws {
    for cell in ["<c><f>1+1</f></c>", "<c><f>1+1</f><v/></c>"] {
      expectRefusal("column 2, row 2 of the sheet") { try ReadFile(book(cell).bytes) }
    }
    var stale = book("<c><f>1+1</f><v>0</v></c>")
    stale.settings = #"<calcPr fullCalcOnLoad="1"/>"#
    #expect(try ReadFile(stale.bytes).hasNote("out of date"))
  }

  @Test(arguments: [#"<!DOCTYPE a [<!ENTITY e "text">]>"#, #"<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]>"#])
  func resolvesNoEntity(prolog: String) {
    var book = book("&e;")
    book.prolog = prolog
    expectRefusal("DOCTYPE", code: .unreadableText) { try ReadFile(book.bytes) }
  }

  @Test(arguments: [
    ("&e;", "well-formed"), (#"<c t="s"><v>0</v></c>"#, "no valid value"),
    ("<c><v>x</v></c>", "no valid value"),
    (#"<c r="A2"><v>1</v></c>"#, "out of order"), (#"<c r="XFE2"><v>1</v></c>"#, "too many"),
    ("<c>" + String(repeating: "<a>", count: 70), "nested too deeply"),
    (#"<c r="Z2"><row/><v>1</v></c><c r="A2"><v>1</v></c>"#, "out of place"),
    ("<c><v>1</v><c><v>2</v></c></c>", "out of place"), ("<c><v>1</v></c><row/>", "out of place"),
  ])
  func refusesABrokenSheet(cell: String, cause: String) {
    expectRefusal(cause, code: .unreadableText) { try ReadFile(book(cell).bytes) }
  }

  @Test func refusesABrokenArchive() throws {
    var archive = Archives.zip(book("right").parts, isCompressed: false)
    expectRefusal("cut short", code: .unreadableText) { try ReadFile(Bytes(archive.dropLast(30))) }
    archive[try #require(archive.firstRange(of: Bytes("right".utf8))).lowerBound] = UInt8(ascii: "l")
    expectRefusal("checksum", code: .unreadableText) { try ReadFile(archive) }
  }

  @Test func refusesABomb() {
    var parts = book().parts
    parts[0].content += Bytes(repeating: 0x20, count: 33 << 20)
    expectRefusal("200 times", code: .limitExceeded) { try ReadFile(Archives.zip(parts)) }
    var repeated = TestWorkbook(
      rows: header + String(repeating: TestWorkbook.row("k", #"<c t="s"><v>0</v></c>"#), count: 50))
    repeated.strings = ["<t>\(String(repeating: "x", count: 900_000))</t>"]
    let error = failure {
      let rows = try SheetRows(
        ZipArchive(MemorySource(repeated.bytes), name: "in"),
        options: ReadingOptions(template: KeyTemplate("{id}")))
      while try rows?.next() != nil {}
      return ()
    }
    #expect(error?.code == .limitExceeded)
  }
}
