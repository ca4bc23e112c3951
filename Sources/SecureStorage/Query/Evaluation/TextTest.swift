import Formats

/// Searches a text without regard to case and accents.
struct TextTest: Sendable {
  enum Kind: String, CaseIterable, Sendable {
    case contains, like, matches
  }

  let kind: Kind
  /// Folded: the one part, the pieces between a pattern's wildcards, or the words.
  let parts: [Bytes]

  /// Nil if there is nothing to search for.
  init?(_ kind: Kind, _ text: String) {
    let folded = TextFolding.folded(Bytes(text.utf8))
    var parts: [Bytes] = []
    switch kind {
    case .contains: parts = [folded]
    case .like:
      parts = folded.split(separator: UInt8(ascii: "%"), omittingEmptySubsequences: false).map(Bytes.init)
    case .matches: TextFolding.forEachWord(in: folded) { parts.append(Bytes($0)) }
    }
    guard !folded.isEmpty, !parts.isEmpty else { return nil }
    (self.kind, self.parts) = (kind, parts)
  }

  func accepts(_ text: Bytes) -> Bool {
    let folded = TextFolding.folded(text)
    switch kind {
    case .contains: return folded.offset(of: parts[0], from: 0) != nil
    case .like: return fitsPattern(folded)
    case .matches:
      guard parts.allSatisfy({ folded.offset(of: $0, from: 0) != nil }) else { return false }
      var unseen = parts
      TextFolding.forEachWord(in: folded) { word in unseen.removeAll { word.starts(with: $0) } }
      return unseen.isEmpty
    }
  }

  /// Taking each piece at its first place leaves the most room for the rest, so nothing is tried twice.
  private func fitsPattern(_ text: Bytes) -> Bool {
    guard parts.count > 1, let last = parts.last else { return text == parts[0] }
    guard text.starts(with: parts[0]) else { return false }
    var offset = parts[0].count
    for piece in parts.dropFirst().dropLast() {
      guard let start = text.offset(of: piece, from: offset) else { return false }
      offset = start + piece.count
    }
    return text.count - last.count >= offset && text.suffix(last.count).elementsEqual(last)
  }
}

/// Finds an id, a key or an address that stands whole in a text. Case and accents count.
struct Mention: Sendable {
  private let wanted: Bytes
  /// In `Patient/4.b` and `ada@example.org.uk` a dot is part of the name. In `entry.ID.note` it is not.
  private let continuesPastDots: Bool

  /// Nil for an empty text.
  init?(_ text: String) {
    guard !text.isEmpty else { return nil }
    wanted = Term.text(text).content
    continuesPastDots = wanted.contains(UInt8(ascii: "/")) || wanted.contains(UInt8(ascii: "@"))
  }

  func isIn(_ text: Bytes) -> Bool {
    var from = 0
    while let start = text.offset(of: wanted, from: from) {
      if !continues(text, from: start, by: -1), !continues(text, from: start + wanted.count - 1, by: 1) {
        return true
      }
      from = start + 1
    }
    return false
  }

  /// Whether the name goes on beyond the first or last byte of a match.
  private func continues(_ text: Bytes, from edge: Int, by step: Int) -> Bool {
    func isDigit(at offset: Int) -> Bool { text[offset] &- 0x30 < 10 }
    guard TextFolding.continuesWord(in: text, at: edge), text.indices.contains(edge + step) else {
      return false
    }
    switch text[edge + step] {
    case UInt8(ascii: "-"), UInt8(ascii: "_"): return true
    case UInt8(ascii: "."):
      guard TextFolding.continuesWord(in: text, at: edge + 2 * step) else { return false }
      return continuesPastDots || (isDigit(at: edge) && isDigit(at: edge + 2 * step))
    default: return TextFolding.continuesWord(in: text, at: edge + step)
    }
  }
}

extension Bytes {
  /// Where `part` first occurs at or after `start`.
  fileprivate func offset(of part: Bytes, from start: Int) -> Int? {
    guard let first = part.first else { return start }
    return withUnsafeBytes { text in
      var from = start
      while let offset = text.offset(of: first, from: from), offset + part.count <= text.count {
        if text[offset..<offset + part.count].elementsEqual(part) { return offset }
        from = offset + 1
      }
      return nil
    }
  }
}
