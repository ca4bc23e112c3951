/// Reads what sync keeps in the store.
struct SyncTables {
  let reader: any EntityReader

  var catalog: Catalog { reader.catalog }

  func keptVersions(of address: Address) throws -> [Entity] { try KeptVersion.all(of: address, in: catalog) }

  func tracked(_ address: Address) throws -> Tracked? {
    try catalog.value(for: SyncItem.versions.key(address.catalogKey)).map(Tracked.init(decoding:))
  }

  /// The addresses that follow `list` in catalog keys, of those that start with `prefix`.
  func addresses(in list: Bytes, withPrefix prefix: Bytes = []) -> Cursor<Address> {
    catalog.items(withPrefix: list + prefix).compactMap {
      Address(catalogKey: Bytes($0.key.dropFirst(list.count)))
    }
  }

  /// The entity that holds a version's content.
  func holder(of version: Version, at address: Address) throws -> Entity {
    guard
      let entity = try catalog.entity(at: KeptVersion.address(of: address, named: version.name))
        ?? catalog.entity(at: address)
    else {
      throw StoreError.syncStateDamaged
    }
    return entity
  }

  /// An erased user's id is never used again, so nothing that arrives for it is taken.
  func isErased(ownerOf address: Address) throws -> Bool {
    try address.owner.flatMap {
      try catalog.value(for: SyncItem.versions.key(Address(.owner, key: $0.text).catalogKey))
    } != nil
  }
}
