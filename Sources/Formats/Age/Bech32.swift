import Primitives

/// Decodes the Bech32 (BIP 173) in which age spells its 32-byte keys.
enum Bech32 {
  private static let alphabet: Bytes = Bytes("qpzry9x8gf2tvdw0s3jn54khce6mua7l".utf8)
  private static let generator: [UInt32] = [0x3B6A_57B2, 0x2650_8E6D, 0x1EA1_19FA, 0x3D42_33DD, 0x2A14_62B3]
  private static let keyDigits: Int = 52
  private static let checksumDigits: Int = 6

  /// Nil unless the text is `prefix` (given in lower case), `1`, a key and a correct checksum.
  static func key(_ text: UnsafeRawBufferPointer, prefix: String) throws -> Secret? {
    let start = prefix.utf8.count + 1
    guard text.count == start + keyDigits + checksumDigits,
      text.prefix(start).lazy.map(lowercased).elementsEqual("\(prefix)1".utf8)
    else { return nil }
    var checksum: UInt32 = 1
    for value in prefix.utf8.map({ $0 >> 5 }) + [0] + prefix.utf8.map({ $0 & 31 }) {
      add(value, to: &checksum)
    }
    var isWellFormed = true
    let key = try Secret(count: BoxKeyPair.keyLength) { key in
      for (place, character) in text.dropFirst(start).enumerated() {
        guard let digit = alphabet.firstIndex(of: lowercased(character)) else { return isWellFormed = false }
        add(UInt8(digit), to: &checksum)
        for bit in 0..<5 where place < keyDigits && digit & (16 >> bit) != 0 {
          let position = place * 5 + bit
          guard position < key.count * 8 else { return isWellFormed = false }
          key[position / 8] |= 0x80 >> (position % 8)
        }
      }
    }
    return isWellFormed && checksum == 1 ? key : nil
  }

  private static func add(_ value: UInt8, to checksum: inout UInt32) {
    let top = checksum >> 25
    checksum = (checksum & 0x1FF_FFFF) << 5 ^ UInt32(value)
    for (bit, term) in generator.enumerated() where top >> bit & 1 == 1 { checksum ^= term }
  }

  private static func lowercased(_ byte: UInt8) -> UInt8 { (0x41...0x5A).contains(byte) ? byte + 0x20 : byte }
}
