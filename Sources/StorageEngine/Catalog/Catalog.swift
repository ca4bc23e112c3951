import Primitives

/// An ordered map of bytes, whose values may be deletions.
protocol CatalogLayer: Sendable {
  func value(for key: Bytes) throws -> Bytes?
  func items(from start: Bytes) -> Cursor<Item>
  /// Those whose keys are below `end`, highest first.
  func items(before end: Bytes) -> Cursor<Item>
}

/// The catalog at one moment: layers of changes over the tree of pages.
package struct Catalog: Sendable {
  static let owedCleanUpKey: Bytes = [Keyspace.owedCleanUp.number]

  /// Newest first.
  let layers: [any CatalogLayer]

  package func value(for key: Bytes) throws -> Bytes? {
    for layer in layers {
      if let value = try layer.value(for: key) { return value.isEmpty ? nil : value }
    }
    return nil
  }

  /// The items whose keys have `prefix`, from `start` on if that is later.
  package func items(withPrefix prefix: Bytes, from start: Bytes = []) -> Cursor<Item> {
    changes(from: compareBytes(start, prefix) > 0 ? start : prefix)
      .prefix { $0.key.starts(with: prefix) }
      .filter { !$0.isDeletion }
  }

  /// The items whose keys are below `end`, highest first.
  package func items(before end: Bytes) -> Cursor<Item> {
    changes(before: end).filter { !$0.isDeletion }
  }

  /// The newest item for each key, deletions included.
  func changes(from start: Bytes = []) -> Cursor<Item> {
    .merging(layers.map { $0.items(from: start) }) { compareBytes($0.key, $1.key) }
  }

  func changes(before end: Bytes) -> Cursor<Item> {
    .merging(layers.map { $0.items(before: end) }) { compareBytes($1.key, $0.key) }
  }

  package func entity(at address: Address) throws -> Entity? {
    try value(for: address.catalogKey).map { Entity(address: address, entry: try Entry(decoding: $0)) }
  }

  /// One owner's entities of a kind whose keys start with the key of `prefix`, in byte order.
  package func entities(under prefix: Address, after key: String? = nil) -> Cursor<Entity> {
    let start = key.map { Address(prefix.kind, owner: prefix.owner, key: $0).catalogKey + [0] }
    return items(withPrefix: prefix.catalogKey, from: start ?? []).compactMap(Entity.init)
  }

  /// Every owner's entities of a kind: first those with no owner, then owner by owner.
  package func entities(of kind: Keyspace) -> Cursor<Entity> {
    items(withPrefix: [kind.number]).compactMap(Entity.init)
  }

  /// Entities of every kind, from a catalog key on.
  package func allEntities(from start: Bytes = []) -> Cursor<Entity> {
    changes(from: start).prefix { $0.key[0] < Keyspace.firstWithoutFiles.number }.compactMap(Entity.init)
  }

  /// Whether the address was erased, and may still have copies in the store.
  package func awaitsCleanUp(_ address: Address) throws -> Bool {
    try value(for: Self.owedCleanUpKey + address.catalogKey) != nil
  }

  /// All such addresses that start with `prefix`.
  package func erasedAwaitingCleanUp(under prefix: Address) -> Cursor<Address> {
    items(withPrefix: Self.owedCleanUpKey + prefix.catalogKey)
      .compactMap { Address(catalogKey: Bytes($0.key.dropFirst())) }
  }

  func owesCleanUp() throws -> Bool { try value(for: Self.owedCleanUpKey) != nil }
}
