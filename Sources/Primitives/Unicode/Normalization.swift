// Keys and secrets are stored normalised, so their spelling must never depend on the toolchain. Hence the
// tables are our own, and frozen: a character that Unicode adds after version 17 stays as it was typed.
extension String {
  /// In Unicode's NFC.
  package var nfc: String { Normalizer.latest.nfc(self) }

  /// In Unicode's NFD.
  package var nfd: String { String(scalars: Normalizer.latest.decomposed(scalarValues)) }

  /// In NFKC, with the compatibility mappings of Unicode 15, as key files and password hashes have it.
  package var nfkc: String { nfkc(mappings: .oldest, composition: .latest) }

  /// NFC by each version's tables, the latest first, without repeats. Release 1 took its tables from the
  /// toolchain, so it stored one of these. They differ only for characters added after Unicode 15.
  package var nfcSpellings: [String] {
    hasRecentCharacters ? Self.distinct(Normalizer.all.map { $0.nfc(self) }) : [nfc]
  }

  /// The same for `nfkc`, for which release 1 took its two steps from two libraries.
  package var nfkcSpellings: [String] {
    guard hasRecentCharacters else { return [nfkc] }
    return Self.distinct(
      [nfkc]
        + Normalizer.all.flatMap { mappings in
          Normalizer.all.map { nfkc(mappings: mappings, composition: $0) }
        })
  }

  /// Whether normalising it depends on the version of Unicode.
  package var hasRecentCharacters: Bool {
    var text = self
    return text.withUTF8 { $0.contains { $0 >= 0xE0 } }
      && unicodeScalars.contains { Normalizer.isRecent($0.value) }
  }

  /// Unlike `==`, it tells canonically equivalent texts apart.
  package func hasSameBytes(as other: String) -> Bool { utf8.elementsEqual(other.utf8) }

  private func nfkc(mappings: Normalizer, composition: Normalizer) -> String {
    composition.nfc(String(scalars: mappings.decomposed(scalarValues, forCompatibility: true)))
  }

  private static func distinct(_ texts: [String]) -> [String] {
    texts.reduce(into: []) { kept, text in if !kept.contains(where: text.hasSameBytes) { kept.append(text) } }
  }

  var scalarValues: [UInt32] { unicodeScalars.map(\.value) }

  init(scalars: [UInt32]) { self.init(decoding: scalars, as: UTF32.self) }
}
