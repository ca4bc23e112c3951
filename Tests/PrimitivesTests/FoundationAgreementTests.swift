import Foundation
import Primitives
import TestSupport
import Testing

/// Release 1 decomposed and trimmed text with Foundation, and what it stored must still match.
struct FoundationAgreementTests {
  /// All that Unicode 15.0 has, less private use and most ideographs. A later Foundation may know more.
  static let scalars = (0...0x2FA1D as ClosedRange<UInt32>).compactMap(Unicode.Scalar.init).filter {
    guard let age = $0.properties.age, age <= (15, 0) else { return false }
    return $0.properties.generalCategory != .privateUse && !$0.properties.isUnifiedIdeograph
  }

  func differs(_ text: String) -> Bool {
    func composed(_ text: String) -> Bytes {
      var bytes = Bytes()
      text._withNFCCodeUnits { bytes.append($0) }
      return bytes
    }
    return Bytes(text.nfc.utf8) != composed(text.decomposedStringWithCanonicalMapping)
      || Bytes(text.nfkc.utf8) != composed(text.decomposedStringWithCompatibilityMapping)
  }

  @Test func everyScalarHasTheSameNormalForms() {
    let different = Self.scalars.map(String.init).filter {
      differs($0) || !$0.nfd.utf8.elementsEqual($0.decomposedStringWithCanonicalMapping.utf8)
    }
    #expect(different == [])
  }

  @Test func mixturesOfLettersAndMarksHaveTheSameNormalForms() {
    var random = SeededGenerator(seed: 1)
    let pools = [
      Self.scalars.filter { $0.properties.canonicalCombiningClass != .notReordered },
      Self.scalars.filter { $0.properties.changesWhenNFKCCaseFolded },
      Self.scalars.filter { (0x1100...0x11FF).contains($0.value) || (0xAC00...0xAC1C).contains($0.value) },
      Self.scalars.filter { (0xF71...0xF81).contains($0.value) || (0x300...0x328).contains($0.value) },
    ]
    let texts = (0..<10_000).map { _ in
      let scalars = (0..<5).compactMap { _ in
        pools.randomElement(using: &random)?.randomElement(using: &random)
      }
      return String(String.UnicodeScalarView(scalars))
    }
    #expect(texts.filter(differs) == [])
  }

  @Test func theSameScalarsAreTrimmed() {
    #expect(Self.scalars.filter(\.isSpace) == Self.scalars.filter(CharacterSet.whitespaces.contains))
    #expect(
      Self.scalars.filter(\.isSpaceOrNewline)
        == Self.scalars.filter(CharacterSet.whitespacesAndNewlines.contains))
    for text in ["", " \r\n", " \u{301}a b\u{200B}", "\u{FEFF}a ", "\u{600} "] {
      #expect(Bytes(text.trimmed().utf8) == Bytes(text.trimmingCharacters(in: .whitespacesAndNewlines).utf8))
    }
  }
}
