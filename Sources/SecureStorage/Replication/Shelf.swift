/// A place where sync holds content that is not the record. An entity there has its original's owner, so that it
/// goes when they do, and the key `SHELF KIND KEY`, a line feed and a name.
package struct Shelf: Sendable {
  /// The versions that lost a conflict.
  package static let kept: Shelf = Shelf(word: "kept")
  /// What a peer sent and this store cannot take yet.
  package static let waiting: Shelf = Shelf(word: "waiting")
  static let all: [Shelf] = [kept, waiting]
  /// The kinds of entity that sync carries.
  package static let syncedKinds: [Keyspace] = [.owner, Keyspaces.user, Keyspaces.privateKey, .record]

  private let word: String

  /// No key holds a line feed, so an empty name gives a prefix of the original's entities alone.
  package func address(of original: Address, named name: String) -> Address {
    Address(
      Keyspaces.sync, owner: original.owner, key: "\(prefix(for: original.kind))\(original.key)\n\(name)")
  }

  /// The reverse of `address(of:named:)`; nil for any other address.
  package func original(of shelved: Address) -> (address: Address, name: String)? {
    let key = shelved.key.utf8
    guard shelved.kind == Keyspaces.sync, let end = key.lastIndex(of: 0x0A),
      let kind = Self.syncedKinds.first(where: { key.starts(with: prefix(for: $0).utf8) })
    else { return nil }
    let original = String(decoding: key[..<end].dropFirst(prefix(for: kind).utf8.count), as: UTF8.self)
    return (
      Address(kind, owner: shelved.owner, key: original),
      String(decoding: key[end...].dropFirst(), as: UTF8.self)
    )
  }

  package func entities(of original: Address, in catalog: Catalog) throws -> [Entity] {
    try catalog.entities(under: address(of: original, named: "")).take()
  }

  /// The entities of the records whose addresses start as `prefix` does.
  func entities(under prefix: Address, in catalog: Catalog) -> Cursor<Entity> {
    catalog.entities(
      under: Address(Keyspaces.sync, owner: prefix.owner, key: self.prefix(for: .record) + prefix.key))
  }

  /// Each address that has something here, once.
  package func originals(in catalog: Catalog) throws -> [Address] {
    var addresses: [Address] = []
    try catalog.entities(of: Keyspaces.sync).compactMap { original(of: $0.address)?.address }.each {
      if addresses.last != $0 { addresses.append($0) }
    }
    return addresses
  }

  private func prefix(for kind: Keyspace) -> String { "\(word) \(Keyspaces.kinds.name(of: kind)) " }
}
