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
    guard name.utf8.count > 32, let high = UInt64(name.prefix(16), radix: 16),
      let low = UInt64(name.dropFirst(16).prefix(16), radix: 16)
    else { return nil }
    self.init(high: high, low: low)
    guard self.name(kind) == name else { return nil }
  }
}

extension Bytes {
  mutating func append(_ file: FileID) {
    append(integer: file.high)
    append(integer: file.low)
  }
}
