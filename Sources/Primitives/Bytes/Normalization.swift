import Foundation

// Foundation's composed forms are not used: they drop or merge some Hangul letters, so that different
// texts become one, and they leave some equal texts apart.
extension String {
  /// In Unicode's NFC.
  package var nfc: String { decomposedStringWithCanonicalMapping.composed }

  /// In Unicode's NFKC.
  package var nfkc: String { decomposedStringWithCompatibilityMapping.composed }

  /// By the code that `==` rests on, which has no name without an underscore. It orders some Tibetan
  /// marks rightly only once they are decomposed.
  private var composed: String {
    var bytes = Bytes()
    _withNFCCodeUnits { bytes.append($0) }
    return String(decoding: bytes, as: UTF8.self)
  }
}
