import Primitives

/// Takes case and accents off text, and splits it into words.
///
/// It uses a table of its own and not the toolchain's Unicode data, so that an index which one build
/// wrote is right for every other. Characters that the table does not know are letters without case.
package enum TextFolding {
  private static let mappings: [UInt32: Bytes] = entries(of: FoldingTable.mappings).reduce(into: [:]) {
    table, entry in
    table[entry[0]] = entry.dropFirst().reduce(into: Bytes()) { $0.append(codePoint: $1) }
  }
  private static let separators: [ClosedRange<UInt32>] = entries(of: FoldingTable.separators).map {
    $0[0]...$0[1]
  }
  private static let ideographs: [ClosedRange<UInt32>] = [
    0x3400...0x4DBF, 0x4E00...0x9FFF, 0x20000...0x3FFFF,
  ]

  /// UTF-8 in lower case and without accents. Composed and decomposed spellings give the same.
  package static func folded(_ text: Bytes) -> Bytes {
    var (result, offset) = (Bytes(), 0)
    result.reserveCapacity(text.count)
    while offset < text.count {
      guard text[offset] >= 0x80 else {
        result.append(text[offset] &- 0x41 < 26 ? text[offset] | 0x20 : text[offset])
        offset += 1
        continue
      }
      let (code, length) = codePoint(in: text, at: offset)
      if let mapping = mappings[code] {
        result += mapping
      } else if let syllable = hangulSyllable(endOf: result, with: code) {
        result.removeLast(3)
        result.append(codePoint: syllable)
      } else {
        result += text[offset..<offset + length]
      }
      offset += length
    }
    return result
  }

  /// Visits each run of letters and digits. Chinese characters are written without spaces, so each is a word.
  package static func forEachWord(in text: Bytes, _ visit: (ArraySlice<UInt8>) throws -> Void) rethrows {
    var (start, offset) = (0, 0)
    while offset < text.count {
      let (code, length) = codePoint(in: text, at: offset)
      let isIdeograph = code >= 0x3400 && ideographs.contains { $0.contains(code) }
      if isIdeograph || isSeparator(code) {
        if start < offset { try visit(text[start..<offset]) }
        if isIdeograph { try visit(text[offset..<offset + length]) }
        start = offset + length
      }
      offset += length
    }
    if start < offset { try visit(text[start..<offset]) }
  }

  /// Whether the character that the byte at `offset` belongs to would continue a word. False past either end.
  package static func continuesWord(in text: Bytes, at offset: Int) -> Bool {
    guard text.indices.contains(offset) else { return false }
    var start = offset
    while start > 0, offset - start < 3, text[start] & 0xC0 == 0x80 { start -= 1 }
    let code = codePoint(in: text, at: start).code
    return !isSeparator(code) && !ideographs.contains { $0.contains(code) }
  }

  private static func isSeparator(_ code: UInt32) -> Bool {
    guard code >= 0x80 else { return code &- 0x30 >= 10 && (code | 0x20) &- 0x61 >= 26 }
    var (low, high) = (0, separators.count)
    while low < high {
      let middle = (low + high) / 2
      if separators[middle].contains(code) { return true }
      if separators[middle].upperBound < code { low = middle + 1 } else { high = middle }
    }
    return false
  }

  /// A byte that starts no whole sequence counts as the replacement character.
  private static func codePoint(in text: Bytes, at offset: Int) -> (code: UInt32, length: Int) {
    let lead = text[offset]
    guard lead >= 0x80 else { return (UInt32(lead), 1) }
    let length = (~lead).leadingZeroBitCount
    guard (2...4).contains(length), offset + length <= text.count else { return (0xFFFD, 1) }
    var code = UInt32(lead) & (0x7F >> UInt32(length))
    for byte in text[offset + 1..<offset + length] { code = code << 6 | UInt32(byte & 0x3F) }
    return (code, length)
  }

  /// The syllable that a Korean vowel or final consonant makes with the last character of `text`.
  private static func hangulSyllable(endOf text: Bytes, with code: UInt32) -> UInt32? {
    guard (0x1161...0x11C2).contains(code), text.count >= 3 else { return nil }
    let last = codePoint(in: text, at: text.count - 3).code
    if (0x1100...0x1112).contains(last), code <= 0x1175 {
      return 0xAC00 + ((last - 0x1100) * 21 + code - 0x1161) * 28
    }
    let lacksFinal = (0xAC00...0xD7A3).contains(last) && (last - 0xAC00).isMultiple(of: 28)
    return lacksFinal && code >= 0x11A8 ? last + code - 0x11A7 : nil
  }

  private static func entries(of table: String) -> [[UInt32]] {
    Bytes(table.utf8).split { $0 <= 0x20 }.map { entry in
      entry.split(separator: UInt8(ascii: ":")).map {
        $0.reduce(0) { $0 << 4 | UInt32($1.hexDigitValue ?? 0) }
      }
    }
  }
}
