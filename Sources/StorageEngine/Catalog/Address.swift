import FoundationEssentials
import Primitives

/// Which entity is meant.
package struct Address: Hashable, Sendable {
  package let kind: Keyspace
  package let owner: UUID?
  package let key: String

  /// The key must be in NFC already.
  package init(_ kind: Keyspace, owner: UUID? = nil, key: String) {
    self.kind = kind
    self.owner = owner
    self.key = key
  }

  /// Nil if the catalog key is not an entity's.
  package init?(catalogKey bytes: Bytes) {
    guard bytes.count >= 2, bytes[0] < Keyspace.firstWithoutFiles.number else { return nil }
    let keyStart = bytes[1] == 0 ? 2 : 18
    guard bytes.count >= keyStart else { return nil }
    self.init(
      Keyspace(bytes[0]), owner: keyStart == 2 ? nil : UUID(bytes: Bytes(bytes[2..<18])),
      key: String(decoding: bytes[keyStart...], as: UTF8.self))
  }

  /// The key up to its first line feed. What follows one tells apart the entities that belong to one subject.
  package var subject: String { String(decoding: key.utf8.prefix { $0 != 0x0A }, as: UTF8.self) }

  package var catalogKey: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(18 + key.utf8.count)
    bytes.append(kind.number)
    bytes.append(owner == nil ? 0 : 1)
    if let owner { bytes.append(contentsOf: owner.bytes) }
    bytes.append(contentsOf: key.utf8)
    return bytes
  }
}
