/// Reads what sync keeps in the store.
struct SyncTables {
  let reader: any EntityReader

  var catalog: Catalog { reader.catalog }

  func keptVersions(of address: Address) throws -> [Entity] {
    try Shelf.kept.entities(of: address, in: catalog)
  }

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
      let entity = try catalog.entity(at: Shelf.kept.address(of: address, named: version.name))
        ?? catalog.entity(at: address)
    else {
      throw StoreError.syncStateDamaged
    }
    return entity
  }

  /// An erased user's id is never used again, so nothing that arrives for it is taken.
  func isErased(ownerOf address: Address) throws -> Bool {
    guard let owner = address.owner else { return false }
    return try [owner, PrivateOwner.id(of: owner)].contains {
      try catalog.value(for: SyncItem.versions.key(Address(.owner, key: $0.text).catalogKey)) != nil
        || ErasedUsers.contains($0, in: catalog)
    }
  }

  func ancestors(of address: Address) throws -> [Ancestor] {
    guard let note = try ChangeNote(of: address, in: catalog), note.state == .taken else { return [] }
    return [Ancestor](json: JSONValue(trusted: note.payload))
  }

  /// A migration covers all that the store shows, so only the losers of conflicts can be in another schema.
  func labelled(_ set: VersionSet, at address: Address, schema: Int) throws -> VersionSet {
    let kept = set.versions.count > 1 ? try keptVersions(of: address).map(\.address) : []
    var set = set
    for (index, version) in set.versions.enumerated()
    where !version.isDeletion && !kept.contains(Shelf.kept.address(of: address, named: version.name)) {
      set.versions[index].schema = schema
    }
    return set
  }
}
