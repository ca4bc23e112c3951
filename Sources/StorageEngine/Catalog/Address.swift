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

  /// An entity that belongs to this one. With an empty name, the prefix of all such parts of that kind.
  package func part(_ kind: Keyspace, named name: String = "") -> Address {
    Address(kind, owner: owner, key: "\(key)\n\(name)")
  }

  /// The record that this part belongs to.
  package var record: Address { Address(.record, owner: owner, key: subject) }

  /// What follows the subject, split at each line feed.
  package var partNames: [String] {
    key.utf8.split(separator: 0x0A).dropFirst().map { String(decoding: $0, as: UTF8.self) }
  }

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
