/// An address in the one spelling under which it is stored and compared.
///
/// It is RFC 5322's `addr-spec` within the lengths of RFC 5321. Comments, folding, obsolete forms and IP
/// addresses are refused: they only give one mailbox many spellings.
struct EmailAddress: Equatable, Sendable {
  private static let atomSymbols: Bytes = Bytes("!#$%&'*+-/=?^_`{|}~".utf8)
  private static let (dot, hyphen, quote, backslash): (UInt8, UInt8, UInt8, UInt8) = (0x2E, 0x2D, 0x22, 0x5C)

  /// In lower case, and quoted only where it must be.
  let text: String

  /// Blanks around the address, which a phone's keyboard adds, are dropped.
  init?(_ typed: String) {
    func isBlank(_ byte: UInt8) -> Bool { byte == 0x20 || byte == 0x09 }
    let bytes = Bytes(typed.utf8.drop(while: isBlank).reversed().drop(while: isBlank).reversed())
    guard bytes.count <= 254, bytes.allSatisfy({ (0x20...0x7E).contains($0) }),
      let at = bytes.lastIndex(of: UInt8(ascii: "@")), at <= 64,
      Self.isHostName(bytes[(at + 1)...]), let local = Self.localPart(bytes[..<at])
    else { return nil }
    text = String(decoding: local + bytes[at...], as: UTF8.self).lowercased()
  }

  private static func localPart(_ bytes: ArraySlice<UInt8>) -> Bytes? {
    if isDotAtom(bytes) { return Bytes(bytes) }
    guard let content = unquoted(bytes), !content.isEmpty else { return nil }
    if isDotAtom(content[...]) { return content }
    return [quote] + content.flatMap { $0 == quote || $0 == backslash ? [backslash, $0] : [$0] } + [quote]
  }

  private static func unquoted(_ bytes: ArraySlice<UInt8>) -> Bytes? {
    guard bytes.count >= 2, bytes.first == quote, bytes.last == quote else { return nil }
    var rest = bytes.dropFirst().dropLast()
    var content = Bytes()
    while let byte = rest.popFirst() {
      guard byte != quote, let literal = byte == backslash ? rest.popFirst() : byte else { return nil }
      content.append(literal)
    }
    return content
  }

  private static func isDotAtom(_ bytes: ArraySlice<UInt8>) -> Bool {
    bytes.split(separator: dot, omittingEmptySubsequences: false).allSatisfy { atom in
      !atom.isEmpty && atom.allSatisfy { isLetter($0) || isDigit($0) || atomSymbols.contains($0) }
    }
  }

  private static func isHostName(_ bytes: ArraySlice<UInt8>) -> Bool {
    let labels = bytes.split(separator: dot, omittingEmptySubsequences: false)
    guard labels.count >= 2, labels.last?.allSatisfy(isDigit) == false else { return false }
    return labels.allSatisfy { label in
      (1...63).contains(label.count) && label.first != hyphen && label.last != hyphen
        && label.allSatisfy { isLetter($0) || isDigit($0) || $0 == hyphen }
    }
  }

  private static func isLetter(_ byte: UInt8) -> Bool { (0x61...0x7A).contains(byte | 0x20) }
  private static func isDigit(_ byte: UInt8) -> Bool { (0x30...0x39).contains(byte) }
}
