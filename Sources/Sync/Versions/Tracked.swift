import Formats

/// What the catalog holds for a record or an account that is shared.
///
/// The content of a version is the record itself, unless the version lost a conflict with other content:
/// then it is kept in an entity of its own.
struct Tracked {
  let set: VersionSet
  /// The record's revision when `set` was last true of it; 0 if it was absent.
  let revision: UInt64

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.append(integer: revision)
    return bytes + set.json
  }
}

extension Tracked {
  init(decoding bytes: Bytes) throws {
    var reader = ByteReader(bytes)
    guard let revision = try? reader.integer(UInt64.self),
      let set = VersionSet(JSONValue(trusted: Bytes(bytes.dropFirst(reader.offset))))
    else { throw StoreError.syncStateDamaged }
    self.init(set: set, revision: revision)
  }
}

extension Catalog {
  func tracked(_ address: Address) throws -> Tracked? {
    try value(for: SyncItem.versions.key(address.catalogKey)).map(Tracked.init(decoding:))
  }

  /// The addresses that follow `list` in catalog keys, of those that start with `prefix`.
  func addresses(in list: Bytes, withPrefix prefix: Bytes = []) -> Cursor<Address> {
    items(withPrefix: list + prefix).compactMap { Address(catalogKey: Bytes($0.key.dropFirst(list.count))) }
  }

  /// The entity that holds a version's content.
  func holder(of version: Version, at address: Address) throws -> Entity {
    guard let entity = try entity(at: address.keptVersion(version.name)) ?? entity(at: address) else {
      throw StoreError.syncStateDamaged
    }
    return entity
  }

  /// An erased user's id is never used again, so nothing that arrives for it is taken.
  func isErased(ownerOf address: Address) throws -> Bool {
    try address.owner.flatMap {
      try value(for: SyncItem.versions.key(Address(.owner, key: $0.text).catalogKey))
    } != nil
  }
}
