/// The algorithms of Unicode Standard Annex 15, as of one version. Later characters are left alone.
struct Normalizer: Sendable {
  static let latest: Normalizer = Normalizer(version: 17)
  static let oldest: Normalizer = Normalizer(version: 15)
  static let all: [Normalizer] = [latest, Normalizer(version: 16), oldest]

  private let version: UInt32

  static func isRecent(_ scalar: UInt32) -> Bool { Tables.recent.contains(scalar) }

  func nfc(_ text: String) -> String {
    // Nothing below U+0300, whose UTF-8 starts with 0xCC, ever changes.
    guard text.utf8.contains(where: { $0 >= 0xCC }),
      text.unicodeScalars.contains(where: { Tables.unstable.contains($0.value) })
    else { return text }
    return String(scalars: composed(decomposed(text.scalarValues)))
  }

  func decomposed(_ scalars: [UInt32], forCompatibility: Bool = false) -> [UInt32] {
    var result: [UInt32] = []
    func append(_ scalar: UInt32) {
      let parts =
        Hangul.letters(of: scalar) ?? Tables.canonical[scalar]
        ?? (forCompatibility ? Tables.compatibility[scalar] : nil)
      if let parts, knows(scalar) { parts.forEach(append) } else { result.append(scalar) }
    }
    scalars.forEach(append)

    var start = 0
    while start < result.count {
      let end: Int = result[start...].firstIndex { combiningClass($0) == 0 } ?? result.count
      // The sort is stable, as the annex requires.
      if end - start > 1 { result[start..<end].sort { combiningClass($0) < combiningClass($1) } }
      start = end + 1
    }
    return result
  }

  private func composed(_ scalars: [UInt32]) -> [UInt32] {
    var result: [UInt32] = []
    var starter: Int?
    var lastClass: UInt32 = 0
    for scalar in scalars {
      let ownClass = combiningClass(scalar)
      if let starter, starter == result.count - 1 || lastClass < ownClass,
        let composite = Hangul.syllable(result[starter], scalar)
          ?? Tables.composites[Pair(result[starter], scalar)],
        knows(composite)
      {
        result[starter] = composite
        continue
      }
      if ownClass == 0 { starter = result.count }
      lastClass = ownClass
      result.append(scalar)
    }
    return result
  }

  private func knows(_ scalar: UInt32) -> Bool { Tables.additions[scalar] ?? 0 <= version }

  private func combiningClass(_ scalar: UInt32) -> UInt32 {
    Tables.combiningClasses[scalar].map { knows(scalar) ? $0 : 0 } ?? 0
  }
}

private struct Pair: Hashable {
  let first: UInt32
  let second: UInt32

  init(_ first: UInt32, _ second: UInt32) { (self.first, self.second) = (first, second) }
}

/// `UnicodeData`, each table parsed on first use.
private enum Tables {
  static let additions: [UInt32: UInt32] = parse(UnicodeData.additions).mapValues { $0[0] }
  static let combiningClasses: [UInt32: UInt32] = parse(UnicodeData.combiningClasses).mapValues { $0[0] }
  static let canonical: [UInt32: [UInt32]] = composing.merging(excluded) { first, _ in first }
  static let compatibility: [UInt32: [UInt32]] = parse(UnicodeData.compatibilityMappings)
  static let composites: [Pair: UInt32] = composing.reduce(into: [:]) {
    $0[Pair($1.value[0], $1.value[1])] = $1.key
  }

  /// The additions, and the letters that their compositions start with, which are as new.
  static let recent: Set<UInt32> = Set(additions.keys).union(
    additions.keys.compactMap { composing[$0]?.first })

  /// A text without any of these is in NFC already.
  static let unstable: Set<UInt32> = Set(combiningClasses.keys).union(excluded.keys)
    .union(composing.values.map { $0[1] }).union(Hangul.vowels).union(Hangul.finals)
    .union(additions.keys)

  private static let composing: [UInt32: [UInt32]] = parse(UnicodeData.composingMappings)
  private static let excluded: [UInt32: [UInt32]] = parse(UnicodeData.excludedMappings)

  private static func parse(_ table: StaticString) -> [UInt32: [UInt32]] {
    table.withUTF8Buffer { bytes in
      bytes.split { $0 <= 0x20 }.reduce(into: [:]) { values, entry in
        let numbers = entry.split(separator: UInt8(ascii: ",")).compactMap {
          UInt32(String(decoding: $0, as: UTF8.self), radix: 16)
        }
        values[numbers[0]] = Array(numbers[1...])
      }
    }
  }
}

/// Korean syllables are composed by arithmetic, and are in no table.
private enum Hangul {
  static let initials: Range<UInt32> = 0x1100..<0x1113
  static let vowels: Range<UInt32> = 0x1161..<0x1176
  static let finals: Range<UInt32> = 0x11A8..<0x11C3
  private static let syllables: Range<UInt32> = 0xAC00..<0xD7A4
  /// One without a final, and one with each.
  private static let perVowel: UInt32 = 28
  private static let perInitial: UInt32 = 21 * perVowel

  static func letters(of syllable: UInt32) -> [UInt32]? {
    guard syllables.contains(syllable) else { return nil }
    let index = syllable - syllables.lowerBound
    let open = [initials.lowerBound + index / perInitial, vowels.lowerBound + index % perInitial / perVowel]
    return index % perVowel == 0 ? open : open + [finals.lowerBound + index % perVowel - 1]
  }

  static func syllable(_ first: UInt32, _ second: UInt32) -> UInt32? {
    if initials.contains(first), vowels.contains(second) {
      return syllables.lowerBound + (first - initials.lowerBound) * perInitial + (second - vowels.lowerBound)
        * perVowel
    }
    guard syllables.contains(first), (first - syllables.lowerBound) % perVowel == 0, finals.contains(second)
    else { return nil }
    return first + 1 + second - finals.lowerBound
  }
}
