import FoundationEssentials

/// Erases within one transaction, and keeps the list of what it took. The caller logs that, calls `finish()`,
/// and after the commit `Database.finishErasure()`.
package final class Eraser {
  private static let targetsInAPart: Int = 2000

  private let transaction: WriteTransaction
  private var entry: ErasureEntry
  /// False for an erasure that came from another device, which has no need to hear of it.
  private let keepsVersions: Bool

  package init(in transaction: WriteTransaction, actor: String?, reason: String?, isReceived: Bool = false)
    throws
  {
    let configuration = transaction.database.configuration
    self.transaction = transaction
    keepsVersions =
      try !isReceived && transaction.catalog.entity(at: ChangeNotes.setting(in: transaction)) != nil
    entry = ErasureEntry(
      id: Random.uuid(), erasedAt: Date(milliseconds: configuration.clock.now.milliseconds),
      actor: actor ?? configuration.actor ?? SystemIdentity.login, reason: reason,
      store: transaction.database.id,
      lineage: try Lineage.setting.load(from: transaction) ?? [])
  }

  package var id: UUID { entry.id }
  var erasedAt: Date { entry.erasedAt }
  var actor: String { entry.actor }

  /// Takes the record with its old versions, its chunks and whatever sync holds of it. It need not be there.
  package func erase(_ record: Address) throws {
    var target = target(record)
    let entry = try transaction.catalog.entity(at: record)?.entry
    (target.revision, target.modified) = (entry?.revision, entry?.modified)
    if keepsVersions {
      target.versions =
        try transaction.catalog.syncedVersions(of: record).map { String(decoding: $0.bytes, as: UTF8.self) }
        ?? ""
    }
    try transaction.erase(record)
    try Uploads.end(allUnder: record.part(Keyspaces.chunk), in: transaction)
    try add(target)
  }

  /// Takes only these old versions.
  func erase(_ versions: [OldVersion], of record: Address) throws {
    var target = target(record)
    target.onlyRevisions = versions.map(\.revision)
    for version in versions { try transaction.delete(version.entity.address) }
    try transaction.oweCleanUp(for: record)
    try add(target)
  }

  /// Notes that everything under a prefix was meant, also what is only in backups or on other devices.
  package func notePrefix(_ start: Address) throws {
    entry.prefixes.append(target(start))
    try Uploads.end(allUnder: Address(Keyspaces.chunk, owner: start.owner, key: start.key), in: transaction)
    // Deleted records leave no entry, but their files may still be there.
    try transaction.oweCleanUp(for: entry.setting.address)
    if keepsVersions { try ErasedPrefix(id: id, start: start).save(in: transaction) }
  }

  /// Drops the earlier documents that sync keeps of a record, which costs at most a merge.
  func forgetAncestors(of record: Address) throws {
    guard let note = try ChangeNote(of: record, in: transaction.catalog) else { return }
    try ChangeNote(note.state, payload: note.state == .taken ? Bytes("[]".utf8) : []).save(
      for: record, in: transaction)
    try transaction.oweCleanUp(for: record)
  }

  /// Earlier change sets may hold versions that met the conditions, and that the store no longer has.
  func replaceChangeSets() throws {
    if keepsVersions { try transaction.setValue([1], for: SyncItem.searchedErasure.key()) }
  }

  /// Takes one wrapping of a key of private records, and notes that no wrapping of that key may come back.
  package func erase(wrappedKey address: Address) throws {
    try transaction.erase(address)
    entry.privateKeys = (entry.privateKeys ?? []) + [target(address.wrappingsOfSameKey)]
  }

  /// Takes all that a user owns, private records included.
  package func erase(user: UUID) throws {
    try Self.requireNoHold(on: user, in: transaction)
    for owner in [user, PrivateOwner.id(of: user)] {
      try transaction.catalog.entities(under: Address(.record, owner: owner, key: "")).each {
        try erase($0.address)
      }
    }
    try Self.removeEverything(of: user, in: transaction)
    entry.users.append(user)
  }

  package func finish() throws {
    guard !(entry.records.isEmpty && entry.prefixes.isEmpty && entry.users.isEmpty) else { return }
    try entry.setting.save(entry, in: transaction)
    (entry.records, entry.prefixes, entry.users, entry.privateKeys) = ([], [], [], nil)
    entry.part += 1
  }

  /// Throws if a hold is on the user, or on any record or old version of theirs.
  package static func requireNoHold(on user: UUID, in reader: some EntityReader, by clock: any StoreClock)
    throws
  {
    let holds = try Retention(in: reader).activeHolds(by: clock)
    guard !holds.isEmpty else { return }
    var found = holds.first { $0.user == user }
    for owner in [user, PrivateOwner.id(of: user)] {
      for kind in [Keyspace.record, Keyspaces.history] where found == nil {
        found = try reader.catalog.entities(under: Address(kind, owner: owner, key: ""))
          .compactMap { entity in holds.first { $0.covers(entity.address.record) } }.next()
      }
    }
    if let found { throw StoreError.held("The user \(user.text) cannot be erased", by: found, key: nil) }
  }

  static func requireNoHold(on user: UUID, in transaction: WriteTransaction) throws {
    try requireNoHold(on: user, in: transaction, by: transaction.database.configuration.clock)
  }

  /// The settings that lead to an account end with its id, and have no owner.
  static func removeEverything(of user: UUID, in transaction: WriteTransaction) throws {
    let privateOwner = PrivateOwner.id(of: user)
    if try transaction.catalog.entity(at: Address(.owner, key: privateOwner.text)) != nil {
      try transaction.eraseEverything(ownedBy: privateOwner)
    }
    try transaction.eraseEverything(ownedBy: user)
    try transaction.catalog.entities(under: Address(.setting, key: "accounts/"))
      .filter { $0.address.key.hasSuffix("/" + user.text) }.each { try transaction.erase($0.address) }
    try ErasedUsers.add(user, in: transaction)
  }

  private func target(_ address: Address) -> ErasureEntry.Target {
    ErasureEntry.Target(owner: address.owner, key: address.key, upTo: transaction.totals.lastRevision)
  }

  private func add(_ target: ErasureEntry.Target) throws {
    entry.records.append(target)
    if entry.records.count == Self.targetsInAPart { try finish() }
  }
}
