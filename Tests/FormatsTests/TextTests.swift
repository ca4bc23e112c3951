import Foundation
import Primitives
import TestSupport
import Testing

@testable import Formats

/// Gives the same bytes for ever.
final class EndlessSource: ByteSource {
  private let block: Bytes
  private var current: MemorySource

  init(start: String, repeating pattern: String) {
    block = Bytes(String(repeating: pattern, count: 1 << 16).utf8)
    current = MemorySource(Bytes(start.utf8) + block)
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) -> Int {
    if case let count = current.read(into: buffer), count > 0 { return count }
    current = MemorySource(block)
    return current.read(into: buffer)
  }
}

struct TextTests {
  private func read(_ bytes: Bytes, pieceLength: Int = .max) throws -> Bytes {
    try TextDocument.readJSON(from: MemorySource(bytes, pieceLength: pieceLength), name: "a.json")
  }

  @Test(
    arguments: [
      String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian,
    ],
    ["", "\u{FEFF}"])
  func readsUnicode(encoding: String.Encoding, mark: String) throws {
    for text in ["7", "[" + String(repeating: "\"Zoë 🦊 Иван\",\r\n", count: 200) + " 1.10]\n"] {
      let bytes = try Bytes(#require((mark + text).data(using: encoding)))
      #expect(try read(bytes) == Bytes(text.utf8))
      #expect(try read(bytes, pieceLength: 3) == Bytes(text.utf8))
    }
  }

  @Test(arguments: ["Zoë’s 5 €", "„Gruß“", "Gruß“ für", "«\u{A0}café\u{A0}»", "ÄÖÜäöüß", "é"])
  func readsWindows1252(words: String) throws {
    let text = "\"" + String(repeating: "a", count: 200_000) + words + "\""
    #expect(try read(Bytes(#require(text.data(using: .windowsCP1252)))) == Bytes(text.utf8))
  }

  @Test(arguments: [
    ("5b22c3a9222c0a22e9225d", "line 2, column 2", "mixes"),
    ("5b22e9222c0a22c3a9225d", "line 2, column 2", "mixes"),
    ("22eda08022", "line 1, column 2", "damaged"),
    ("228122", "line 1, column 2", "neither"),
    ("22c8e2e0ed20cfe5f2f020ceebe5e322", "line 1, column 2", "neither"),
    ("fffe22003dd82200", "line 1, column 2", "UTF-16"),
    ("fffe310032", "line 1, column 2", "cut short"),
    ("1f8b0800", "line 1, column 1", "gzip"),
  ])
  func refusesWhatItCouldMisread(hex: String, place: String, cause: String) throws {
    let bytes = try #require(Bytes(hex: hex))
    let error = try #require(failure { try read(bytes) })
    #expect(error.code == .unreadableText)
    #expect(error.message.contains("\(place) of a.json") && error.message.contains(cause))
  }

  @Test func refusesAnEndlessDocument() {
    let source = EndlessSource(start: "\"", repeating: "a")
    #expect(failure { try TextDocument.readJSON(from: source, name: nil) }?.code == .limitExceeded)
  }

  @Test(arguments: ["=1+1", "+1", "-1+1", "-1e", "'-1", "@a", "\tx", " =1", "\n=1", "＝1", "'=1", "''-"])
  func guardsFormulasReversibly(cell: String) {
    #expect(CSV.row([cell]).first { $0 != 0x22 } == 0x27)
    #expect(CSV.unguarded(Bytes("'\(cell)".utf8)) == Bytes(cell.utf8))
  }

  @Test(arguments: ["-1", "-1.25", "-1,25", "-1.5e-3"]) func aNegativeNumberStaysANumber(cell: String) {
    #expect(!CSV.row([cell]).contains(0x27))
    #expect(
      CSV.unguarded(Bytes("'\(cell)".utf8)) == Bytes(cell.utf8), "Release 1 wrote it with an apostrophe")
  }

  @Test func quotesCellsThatNeedIt() {
    let row = CSV.row(["a", "", "'tis", "b,c", "say \"x\"", "d;=1"])
    #expect(String(decoding: row, as: UTF8.self) == "a,,'tis,\"b,c\",\"say \"\"x\"\"\",\"d;'=1\"\r\n")
  }
}
