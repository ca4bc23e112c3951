import Primitives
import TestSupport
import Testing

@Suite struct NormalizerTests {
  private func scalars(_ text: String) -> [UInt32] { text.unicodeScalars.map(\.value) }

  /// The toolchain's `==` is canonical equivalence, by tables and code of its own.
  @Test func everyFormIsEquivalentAndEquivalentTextsGetOneForm() {
    let ranges: [Range<UInt32>] = [
      0x41..<0x7B, 0xC0..<0x250, 0x300..<0x370, 0x1100..<0x11C3, 0x1E00..<0x2000, 0xAC00..<0xAC40,
    ]
    let pool = ranges.map { $0.compactMap(Unicode.Scalar.init) }
    var random = SeededGenerator(seed: 15)
    for _ in 0..<3000 {
      let text = String(
        String.UnicodeScalarView(
          (0..<4).compactMap { _ in pool.randomElement(using: &random)?.randomElement(using: &random) }))
      #expect(text.nfc == text && text.nfd == text)
      #expect(scalars(text.nfd.nfc) == scalars(text.nfc) && scalars(text.nfc.nfd) == scalars(text.nfd))
    }
  }

  @Test func recentCharactersHaveASpellingForEachVersion() {
    #expect("\u{105D2}\u{307}".nfcSpellings.map(scalars) == [[0x105C9], [0x105D2, 0x307]])
    #expect("a\u{1ADD}\u{301}".nfcSpellings.map(scalars) == [[0xE1, 0x1ADD], [0x61, 0x1ADD, 0x301]])
    #expect("\u{1CCD6}\u{FB01}".nfkcSpellings.map(scalars) == [[0x1CCD6, 0x66, 0x69], [0x41, 0x66, 0x69]])
    #expect("e\u{301}\u{1FAE9}".nfkcSpellings.map(scalars) == [[0xE9, 0x1FAE9]])
  }

  @Test func charactersAfterUnicode17StayAsTyped() {
    #expect(scalars("a\u{1ADE}\u{301}\u{209D}".nfkc) == [0x61, 0x1ADE, 0x301, 0x209D])
  }
}
