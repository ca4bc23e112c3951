/// A secret of 160 bits to keep on paper: eight groups of four characters of Crockford's base 32.
package enum RecoveryCode {
  private static let alphabet: Bytes = Bytes("0123456789ABCDEFGHJKMNPQRSTVWXYZ".utf8)
  private static let length: Int = 32

  package static func random() throws -> Secret {
    try grouped(Secret.random(count: length).compactMap { alphabet[Int($0 & 31)] })
  }

  /// The code as it was printed, whatever its case, spaces and dashes, and with O for 0 or I and L for 1.
  /// Nil for anything that is not a code.
  package static func normalized(_ typed: Secret) throws -> Secret? {
    // Bytes beyond ASCII are a word processor's dashes and spaces, or a byte order mark.
    let characters = try typed.compactMap { byte in
      guard byte > 0x20, byte < 0x7F, byte != UInt8(ascii: "-") else { return nil }
      switch (0x61...0x7A).contains(byte) ? byte - 0x20 : byte {
      case UInt8(ascii: "O"): return UInt8(ascii: "0")
      case UInt8(ascii: "I"), UInt8(ascii: "L"): return UInt8(ascii: "1")
      case UInt8(ascii: "U"): return UInt8(ascii: "V")
      case let upper: return upper
      }
    }
    guard characters.count == length, characters.withUnsafeBytes({ $0.allSatisfy(alphabet.contains) }) else {
      return nil
    }
    return try grouped(characters)
  }

  private static func grouped(_ characters: Secret) throws -> Secret {
    try Secret(count: length / 4 * 5 - 1) { text in
      characters.withUnsafeBytes { characters in
        for index in text.indices {
          text[index] = index % 5 == 4 ? UInt8(ascii: "-") : characters[index - index / 5]
        }
      }
    }
  }
}
