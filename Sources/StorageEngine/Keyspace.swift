/// A numbered part of the catalog: the first byte of its keys. The numbers are part of the format.
///
/// Below 0x40 a keyspace holds entities, each in a file. From there to 0xEF it holds values that name no file.
package struct Keyspace: Hashable, Sendable {
  /// The entities that the totals count.
  package static let record: Keyspace = Keyspace(1)
  /// A change to any of these changes `Totals.settingsTag`.
  package static let setting: Keyspace = Keyspace(5)
  /// The batches of the audit log.
  package static let audit: Keyspace = Keyspace(6)
  /// One entity for each owner, whose key is the owner's id.
  package static let owner: Keyspace = Keyspace(7)

  static let firstWithoutFiles: Keyspace = Keyspace(0x40)
  static let owedCleanUp: Keyspace = Keyspace(0x60)
  // These two never reach a page: a checkpoint folds them into audit batches.
  static let auditTail: Keyspace = Keyspace(0xF0)
  static let auditDraft: Keyspace = Keyspace(0xF1)

  package let number: UInt8

  package init(_ number: UInt8) { self.number = number }
}

/// The keyspaces that hold entities, with the names that their files give as `kind`.
package struct EntityKinds: Sendable {
  private let names: [(keyspace: Keyspace, name: String)]
  private let nouns: [Keyspace: String]

  /// Adds a layer's keyspaces to the engine's own. `nouns` are what messages call their entities.
  package init(adding added: [Keyspace: String], nouns: [Keyspace: String] = [:]) {
    self.nouns = nouns
    let own: [Keyspace: String] = [.record: "record", .setting: "setting", .audit: "audit", .owner: "owner"]
    names = own.merging(added) { own, _ in own }.map { ($0, $1) }.sorted { $0.0.number < $1.0.number }
  }

  /// In catalog order.
  package var all: [Keyspace] { names.map(\.keyspace) }

  package func name(of keyspace: Keyspace) -> String { names.first { $0.keyspace == keyspace }?.name ?? "" }

  package func keyspace(named name: String?) -> Keyspace? { names.first { $0.name == name }?.keyspace }

  /// How messages name an entity.
  package func label(of address: Address) -> String {
    let noun =
      nouns[address.kind] ?? (address.kind == .record ? "record" : name(of: address.kind) + " record")
    return "\(noun) \"\(address.subject)\""
  }
}
