import FoundationEssentials

/// What one erasure took, or a part of a large one. It commits with the erasure as a `setting` entity, so it
/// outlives a crash, a rebuild and a backup. It holds keys, and nothing of any content.
package struct ErasureEntry: Codable, Sendable {
  /// A record or, in `prefixes`, every record under a prefix.
  package struct Target: Codable, Sendable {
    let owner: UUID?
    let key: String
    /// The store's last revision at that moment. Later ones are other records.
    let upTo: UInt64
    /// The revision and time of the record that was there.
    var revision: UInt64?
    var modified: Int64?
    /// Set if only these old versions were erased, and the record stayed.
    var onlyRevisions: [UInt64]?
    /// What sync knew of the record, so that an erasure which was never sent can be sent after a rebuild.
    package var versions: String?

    var wrappings: Address { Address(Keyspaces.privateKey, owner: owner, key: key) }
    package var address: Address { Address(.record, owner: owner, key: key) }
  }

  package static let all: Setting<ErasureEntry> = Setting("erasure/")

  let id: UUID
  var part: UInt32 = 0
  let erasedAt: Date
  let actor: String
  let reason: String?
  let store: UUID
  /// What `store` was restored from.
  let lineage: [Lineage.Fork]
  package var records: [Target] = []
  var prefixes: [Target] = []
  package var users: [UUID] = []
  /// What the addresses of erased keys of private records start with.
  var privateKeys: [Target]?

  var setting: Setting<ErasureEntry> {
    Setting("erasure/\(erasedAt.milliseconds.keyDigits)/\(id.text)/\(part.keyDigits)")
  }
}

/// The stores that this one was restored from. A restored store gives out the same revisions as its original does
/// later, so a revision means the same record in two stores only up to the point where they parted.
enum Lineage {
  struct Fork: Codable, Sendable {
    let store: UUID
    let lastRevision: UInt64
  }

  static let setting: Setting<[Fork]> = Setting("lineage")

  /// The highest revision that two stores have in common; 0 if they are unrelated.
  static func commonRevision(of first: (id: UUID, forks: [Fork]), and second: (id: UUID, forks: [Fork]))
    -> UInt64
  {
    let others = second.forks + [Fork(store: second.id, lastRevision: .max)]
    return (first.forks + [Fork(store: first.id, lastRevision: .max)]).compactMap { fork in
      others.first { $0.store == fork.store }.map { min($0.lastRevision, fork.lastRevision) }
    }.max() ?? 0
  }
}

/// A prefix that was erased as a whole, here or on another device. Sync tells every peer of it.
package struct ErasedPrefix: Codable, Hashable, Sendable {
  package static let all: Setting<ErasedPrefix> = Setting("erased prefix/")

  package let id: UUID
  package let owner: UUID?
  package let prefix: String

  package init(id: UUID, start: Address) { (self.id, owner, prefix) = (id, start.owner, start.key) }

  package var start: Address { Address(.record, owner: owner, key: prefix) }

  package func covers(_ address: Address) -> Bool { address.catalogKey.starts(with: start.catalogKey) }

  package func save(in transaction: WriteTransaction) throws {
    try Setting("erased prefix/\(id.text)/\(SHA256.hash(start.catalogKey).hex)").save(self, in: transaction)
  }
}
