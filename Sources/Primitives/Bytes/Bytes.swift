import FoundationEssentials
import Glibc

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

  /// Appends `id.text` without making a string of it.
  package mutating func append(textOf id: UUID) {
    let digits = ("0123456789abcdef" as StaticString).utf8Start
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 36) { text in
      text.initialize(repeating: UInt8(ascii: "-"))
      var place = 0
      Swift.withUnsafeBytes(of: id.uuid) { bytes in
        for index in 0..<16 {
          if index == 4 || index == 6 || index == 8 || index == 10 { place += 1 }
          text[place] = digits[Int(bytes[index] >> 4)]
          text[place + 1] = digits[Int(bytes[index] & 15)]
          place += 2
        }
      }
      append(contentsOf: text)
    }
  }
}

extension UInt8 {
  @inlinable package var hexDigitValue: UInt8? {
    switch self {
    case 0x30...0x39: self - 0x30
    case 0x41...0x46: self - 0x37
    case 0x61...0x66: self - 0x57
    default: nil
    }
  }
}

extension UnsafeRawBufferPointer {
  package var hex: String { hex(followedBy: "") }

  /// One allocation, which matters for the name of every file that is read.
  package func hex(followedBy suffix: StaticString) -> String {
    String(unsafeUninitializedCapacity: count * 2 + suffix.utf8CodeUnitCount) { text in
      let digits = ("0123456789abcdef" as StaticString).utf8Start
      for (index, byte) in enumerated() {
        text[index &* 2] = digits[Int(byte >> 4)]
        text[index &* 2 &+ 1] = digits[Int(byte & 15)]
      }
      return suffix.withUTF8Buffer { text[(count * 2)...].initialize(fromContentsOf: $0) }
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
  package var text: String {
    var digits = Bytes()
    digits.reserveCapacity(36)
    digits.append(textOf: self)
    return String(decoding: digits, as: UTF8.self)
  }
}

/// Negative, zero or positive as `left` sorts before, with or after `right`.
@inlinable package func compareBytes(_ left: UnsafeRawBufferPointer, _ right: UnsafeRawBufferPointer) -> Int {
  guard let leftStart = left.baseAddress, let rightStart = right.baseAddress else {
    return left.count - right.count
  }
  let order = memcmp(leftStart, rightStart, min(left.count, right.count))
  return order == 0 ? left.count - right.count : Int(order)
}

@inlinable package func compareBytes(_ left: [UInt8], _ right: [UInt8]) -> Int {
  left.withUnsafeBytes { left in right.withUnsafeBytes { compareBytes(left, $0) } }
}
