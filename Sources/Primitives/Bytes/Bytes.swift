import Foundation

package typealias Bytes = [UInt8]

extension Array where Element == UInt8 {
  /// Nil unless the text is an even number of hexadecimal digits, of either case.
  package init?(hex: some StringProtocol) {
    guard hex.utf8.count.isMultiple(of: 2) else { return nil }
    self = []
    reserveCapacity(hex.utf8.count / 2)
    var digits = hex.utf8.makeIterator()
    while let first = digits.next(), let second = digits.next() {
      guard let high = first.hexDigitValue, let low = second.hexDigitValue else { return nil }
      append(high << 4 | low)
    }
  }

  /// Lower-case hexadecimal. Not for secrets: a `String` cannot be wiped.
  package var hex: String { withUnsafeBytes { $0.hex } }

  /// Appends big-endian, so that byte order is numeric order.
  @inlinable package mutating func append(integer: some FixedWidthInteger) {
    Swift.withUnsafeBytes(of: integer.bigEndian) { append(contentsOf: $0) }
  }

  /// Appends a 32-bit length and then the bytes.
  package mutating func append(counted bytes: [UInt8]) {
    append(integer: UInt32(clamping: bytes.count))
    append(contentsOf: bytes)
  }
}

extension UInt8 {
  package var hexDigitValue: UInt8? {
    switch self {
    case 0x30...0x39: self - 0x30
    case 0x41...0x46: self - 0x37
    case 0x61...0x66: self - 0x57
    default: nil
    }
  }
}

extension UnsafeRawBufferPointer {
  package var hex: String {
    String(unsafeUninitializedCapacity: count * 2) { text in
      for index in 0..<count * 2 {
        let digit = index & 1 == 0 ? self[index / 2] >> 4 : self[index / 2] & 15
        text[index] = digit + (digit < 10 ? 0x30 : 0x57)
      }
      return count * 2
    }
  }
}

extension UUID {
  /// Nil unless there are exactly 16 bytes.
  package init?(bytes: Bytes) {
    guard bytes.count == 16 else { return nil }
    self.init(uuid: bytes.withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) })
  }

  package var bytes: Bytes { withUnsafeBytes(of: uuid) { Bytes($0) } }

  /// The spelling used in files and messages.
  package var text: String { uuidString.lowercased() }
}
