import Formats
import Foundation
import Primitives
import TestSupport
import Testing

@Suite struct ISODateTests {
  @Test(
    arguments: [
      ("1970", 0), ("2024-03", 1_709_251_200), ("2024-02-29", 1_709_164_800), ("1969-12-31T23:59:59Z", -1),
      ("2024-03-10T08:15:00-04:00", 1_710_072_900), ("2024-03-10 12:15", 1_710_072_900),
      ("2024-03-10T13:45:00.5+0130", 1_710_072_900), ("2024-03-10 08:15:00 -0400", 1_710_072_900),
      ("0000-01-01", -62_167_219_200), ("9999-12-31T23:59:59z", 253_402_300_799),
    ] as [(String, Int64)])
  func readsTheInstant(text: String, seconds: Int64) {
    #expect(ISODate(Bytes(text.utf8))?.seconds == seconds)
  }

  @Test(arguments: [
    "", "202", "20240310", "2024-3-10", "2023-02-29", "2024-13", "8480-6", "2024-03-10T", "2024-03-10T24:00",
    "2024-03T10:00", "2024-03-10T10:00:00.", "2024-03-10T10:00+1", "2024-03-10 noon", "14.03.1955",
  ])
  func refusesWhatIsNoDate(text: String) { #expect(ISODate(Bytes(text.utf8)) == nil) }

  @Test func agreesWithTheCLibraryOnTheDayOfAnInstant() {
    var random = SeededGenerator(seed: 1)
    for _ in 0..<3000 {
      let seconds = Int64.random(in: -30_000_000_000..<250_000_000_000, using: &random)
      let day = String(Date(timeIntervalSince1970: Double(seconds)).timestamp.prefix(10))
      #expect(ISODate(seconds: seconds)?.text(to: .day) == day)
    }
    #expect(ISODate(seconds: .max) == nil && ISODate(seconds: .min) == nil)
  }
}

@Suite struct TextFoldingTests {
  private func folded(_ text: String) -> String {
    String(decoding: TextFolding.folded(Bytes(text.utf8)), as: UTF8.self)
  }

  @Test(arguments: [
    ("MUÑOZ", "munoz"), ("Mun\u{303}oz", "munoz"), ("Straße", "strasse"), ("ØRSTED Łódź", "orsted lodz"),
    ("İı", "ii"), ("ΟΔΥΣΣΕΎΣ", "οδυσσευσ"), ("Ёлка", "елка"), ("Nguyễn Đ", "nguyen d"), ("ﬁ Ａ", "fi a"),
    ("O’Brien", "o'brien"), ("हिंदी", "हिंदी"),
  ])
  func takesOffCaseAndAccents(text: String, expected: String) { #expect(folded(text) == expected) }

  @Test func composedAndDecomposedFoldAlike() {
    for code in Array(0xA0..<0x3100) + Array(0xAC00..<0xAC80) + Array(0xF900..<0xFC00) {
      guard let scalar = Unicode.Scalar(code), let age = scalar.properties.age, age.major <= 14 else {
        continue
      }
      let text = String(scalar)
      #expect(Bytes(folded(text).utf8) == Bytes(folded(text.nfc).utf8), "\(code)")
    }
    #expect(Bytes(folded("\u{1112}\u{1161}\u{11AB}").utf8) == Bytes("\u{D55C}".utf8))
  }

  @Test func splitsIntoWords() {
    var words: [String] = []
    TextFolding.forEachWord(in: Bytes("loud—bus, 2x «été» 头痛!".utf8)) {
      words.append(String(decoding: $0, as: UTF8.self))
    }
    #expect(words == ["loud", "bus", "2x", "été", "头", "痛"])
  }

  /// Word indexes that are on users' disks hold the result.
  @Test func theTableNeverChanges() {
    let text = Bytes(String(String.UnicodeScalarView((0x80..<0x30000).compactMap(Unicode.Scalar.init))).utf8)
    var words = Bytes()
    TextFolding.forEachWord(in: TextFolding.folded(text)) { words += $0 + [0] }
    #expect(SHA256.hash(words).hex == "3d84bfdd4b525ad7266a808188ead0d1d42ab62a5fb3cf8cad9c273a431f11c8")
  }
}

@Suite struct JSONEditorTests {
  @Test(
    arguments: [
      (#"{ "a" : 71.50 , "b":1e2 }"#, "b", "2", #"{ "a" : 71.50 , "b":2 }"#),
      ("{\n  \"a\": 1.0\n}\n", "b.c", "true", "{\n  \"a\": 1.0,\n  \"b\": {\"c\":true}\n}\n"),
      ("{ }", #"a\.b"#, "1", #"{"a.b":1 }"#), (#"{"a":null}"#, "a.0.b", "1", #"{"a":[{"b":1}]}"#),
      (#"{"a":[1, 2]}"#, "a.2", "3", #"{"a":[1, 2, 3]}"#),
      (#"{"\u0061":1,"a":2}"#, "a", "[]", #"{"\u0061":[],"a":[]}"#),
      (#"{"a":1, "b":2, "c":3}"#, "b", nil, #"{"a":1, "c":3}"#),
      (#"{"a":1, "b":2 }"#, "b", nil, #"{"a":1 }"#),
      (#"{"a":1,"b":2,"a":3,"a":4}"#, "a", nil, #"{"b":2}"#),
      (#"{"a":[[1],[]]}"#, "a.0.0", nil, #"{"a":[[],[]]}"#),
      (#"{"a":1}"#, "a.b", nil, #"{"a":1}"#), (#"{"a":1}"#, "z", nil, #"{"a":1}"#),
    ] as [(String, String, String?, String)])
  func changesOnlyTheField(document: String, field: String, value: String?, expected: String) throws {
    var editor = JSONEditor(Bytes(document.utf8))
    let path = try #require(JSONPath(field))
    if let value { try editor.set(path, to: Bytes(value.utf8)) } else { try editor.remove(path) }
    #expect(String(decoding: editor.document, as: UTF8.self) == expected)
  }

  @Test(
    arguments: [("n.x", .scalar), ("list.x", .nameInArray), ("list.2", .pastEndOfArray)]
      as [(String, JSONEditor.Obstacle)])
  func refusesAPathThatDoesNotFit(field: String, obstacle: JSONEditor.Obstacle) throws {
    var editor = JSONEditor(Bytes(#"{"n":1,"list":[{}]}"#.utf8))
    let path = try #require(JSONPath(field))
    #expect(throws: obstacle) { try editor.set(path, to: Bytes("1".utf8)) }
  }
}
