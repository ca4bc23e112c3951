import Primitives

/// The name of a write-once file, as 16 bytes.
package struct FileID: Hashable, Sendable {
  enum Kind {
    case entity
    case page

    var suffix: StaticString { self == .entity ? ".enc" : ".page" }
  }

  let high: UInt64
  let low: UInt64

  /// Half of a random id is enough to hash.
  package func hash(into hasher: inout Hasher) { hasher.combine(high) }

  var bytes: Bytes {
    withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { Bytes($0) }
  }

  func name(_ kind: Kind) -> String {
    withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { $0.hex(followedBy: kind.suffix) }
  }

  package var entityName: String { name(.entity) }
}

extension FileID {
  init(from reader: inout ByteReader) throws {
    self.init(high: try reader.integer(), low: try reader.integer())
  }

  /// Nil unless the name is exactly what `name(_:)` gives.
  init?(name: String, _ kind: Kind) {
    var name = name
    let parsed: FileID? = name.withUTF8 { text in
      guard text.count > 32, kind.suffix.withUTF8Buffer(text[32...].elementsEqual),
        let high = Self.word(text[..<16]), let low = Self.word(text[16..<32])
      else { return nil }
      return FileID(high: high, low: low)
    }
    guard let parsed else { return nil }
    self = parsed
  }

  private static func word(_ digits: Slice<UnsafeBufferPointer<UInt8>>) -> UInt64? {
    var word: UInt64 = 0
    for digit in digits {
      guard let value = digit.hexDigitValue, !(UInt8(ascii: "A")...UInt8(ascii: "F")).contains(digit) else {
        return nil
      }
      word = word << 4 | UInt64(value)
    }
    return word
  }
}

extension Bytes {
  mutating func append(_ file: FileID) {
    append(integer: file.high)
    append(integer: file.low)
  }
}
