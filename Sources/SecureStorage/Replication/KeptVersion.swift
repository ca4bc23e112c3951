/// Where a version that lost a conflict is kept: with the same owner, so that it goes when they do.
package enum KeptVersion {
  /// No key holds a line feed, so an empty name gives a prefix of the original's versions alone.
  package static func address(of original: Address, named name: String) -> Address {
    Address(
      Keyspaces.sync, owner: original.owner, key: "\(prefix(for: original.kind))\(original.key)\n\(name)")
  }

  /// The reverse of `address(of:named:)`; nil for any other address.
  package static func original(of kept: Address) -> (address: Address, name: String)? {
    let key = kept.key.utf8
    guard kept.kind == Keyspaces.sync, let end = key.lastIndex(of: 0x0A),
      let kind = [Keyspace.record, Keyspaces.user].first(where: { key.starts(with: prefix(for: $0).utf8) })
    else { return nil }
    let original = String(decoding: key[..<end].dropFirst(prefix(for: kind).utf8.count), as: UTF8.self)
    return (
      Address(kind, owner: kept.owner, key: original),
      String(decoding: key[end...].dropFirst(), as: UTF8.self)
    )
  }

  package static func all(of original: Address, in catalog: Catalog) throws -> [Entity] {
    try catalog.entities(under: address(of: original, named: "")).take()
  }

  /// Whether there is an entity, or a version that lost to its deletion.
  static func holdsAnything(at address: Address, in catalog: Catalog) throws -> Bool {
    try catalog.entity(at: address) != nil || !all(of: address, in: catalog).isEmpty
  }

  private static func prefix(for kind: Keyspace) -> String { "kept \(Keyspaces.kinds.name(of: kind)) " }
}

extension Snapshot {
  /// Whether `erase` would find something, if only copies that an earlier erasure could not remove.
  package func isErasable(key: String) throws -> Bool {
    let catalog = try catalog()
    let address = try scope.address(of: key, in: catalog)
    return try KeptVersion.holdsAnything(at: address, in: catalog) || catalog.awaitsCleanUp(address)
  }
}
