/// This device's side of every share, for the length of one transaction.
final class Replica {
  let syncStore: SyncStore
  let transaction: WriteTransaction
  let keys: DeviceKeys
  /// Whether the identity was taken in this transaction.
  let hasNewIdentity: Bool
  var roster: Roster
  /// Winners that are held back because another record has their unique value.
  var clashing: [Address] = []
  /// By the share's name.
  var details: [String: ShareDetails]
  /// The version of the app's model that the store is at.
  let schema: Int
  /// What peers had erased here, of which the journal may still hold copies.
  var erased: [Address] = []
  var eraser: Eraser?

  private let savedRoster: Roster
  private let savedDetails: [String: ShareDetails]

  init(_ transaction: WriteTransaction, of syncStore: SyncStore, renewing: Bool = false) throws {
    self.syncStore = syncStore
    self.transaction = transaction
    savedRoster = try Roster(in: SyncTables(reader: transaction))
    roster = savedRoster
    savedDetails = try ShareDetails.all(in: SyncTables(reader: transaction))
    details = savedDetails
    schema = try syncStore.opened.schema.version(in: transaction.base)
    (keys, hasNewIdentity) = try syncStore.keys(in: transaction, renewing: renewing)
    if hasNewIdentity { try startAfresh() }
  }

  var tables: SyncTables { SyncTables(reader: transaction) }

  /// Call it last, before the transaction commits.
  func finish() throws {
    if !roster.shares.isEmpty, try !syncStore.opened.changeNotes.areOn(in: transaction) {
      try syncStore.opened.changeNotes.turnOn(in: transaction)
      for name in roster.shares.keys { roster.shares[name]?.sending.owesFullChangeSet = true }
    }
    if roster != savedRoster { try roster.save(in: transaction) }
    if details != savedDetails { try transaction.write(StoredJSON.encode(details), to: ShareDetails.address) }
    try eraser?.finish()
    var log = KeyLog(.dataErased, details: ["source": "sync"], in: transaction)
    for record in erased where record.kind == .record { try log.add(record) }
    try log.flush()
  }

  func tracked(_ address: Address) throws -> Tracked? { try tables.tracked(address) }

  /// Remembers `set`, and has every share that covers the address send it, but for one that is `level`.
  /// Sending on what was received is what lets a change reach devices that do not trust its maker.
  func track(
    _ set: VersionSet, replacing old: VersionSet, at address: Address, level: String? = nil,
    ancestors: [Ancestor] = []
  ) throws {
    try remember(set, at: address, ancestors: ancestors)
    for share in roster.shares.values where share.coverage.covers(address) {
      // Earlier change sets may hold what was erased, and only a full change set replaces them.
      if set.erasures > old.erasures && !old.seen.isEmpty {
        roster.shares[share.name]?.sending.owesFullChangeSet = true
      }
      if set.erasures > old.erasures { try remove(share.sentFilesPrefix + address.catalogKey) }
      guard share.name != level, !share.sending.owesFullChangeSet else { continue }
      try transaction.setValue([1], for: share.outboxPrefix + address.catalogKey)
    }
  }

  /// Records that `set` is true of the store now.
  func remember(_ set: VersionSet, at address: Address, ancestors: [Ancestor] = []) throws {
    // A set without versions stands for an absent record, even if its key is in use again.
    let entity = set.versions.isEmpty ? nil : try transaction.catalog.entity(at: address)
    let value = Tracked(set: set, revision: entity?.entry.revision ?? 0).encoded
    guard value.count <= VersionSet.maximumBytes else {
      throw StoreError(
        .limitExceeded, "The \(Keyspaces.kinds.label(of: address)) has too many conflicting versions.",
        hint: "Resolve the conflict, or erase the record.", remedies: [.resolveConflict], key: address.key)
    }
    try transaction.setValue(value, for: SyncItem.versions.key(address.catalogKey))
    try keep(ancestors, of: address)
    try keepErasureCount(of: set, at: address)
  }

  /// They take the place of the address's change note.
  func keep(_ ancestors: [Ancestor], of address: Address) throws {
    guard !ancestors.isEmpty else { return try remove(SyncItem.changed.key(address.catalogKey)) }
    try ChangeNote(.taken, payload: ancestors.json).save(for: address, in: transaction)
  }

  /// Makes a version of this device's. Its counter is above any that the store has ever given out, so that
  /// none is used twice even where a record's versions were lost. Without a version that it continues, it
  /// starts a new record.
  @discardableResult
  func addVersion(
    to set: inout VersionSet, rank: Int64? = nil, modified: Int64? = nil, isDeletion: Bool,
    continuing parent: Version?, isMigration: Bool = false, keeping isKept: (Version) -> Bool
  ) -> Version {
    set.add(
      by: keys.identity.id, above: Int64(clamping: transaction.totals.lastRevision),
      rank: rank ?? set.nextRank,
      modified: modified ?? transaction.database.configuration.clock.now.milliseconds, isDeletion: isDeletion,
      keeping: isKept
    ) { version in
      version.origin = parent.map(\.origin) ?? version.id
      version.schema = isDeletion ? nil : schema
      version.migratedFrom = isMigration ? parent?.id : nil
    }
  }

  func emptyOutbox(of share: Share) throws { try removeAll(withPrefix: share.outboxPrefix) }

  func removeAll(withPrefix prefix: Bytes) throws {
    try transaction.catalog.items(withPrefix: prefix).each {
      try transaction.setValue(nil, for: $0.key)
    }
  }

  func remove(_ key: Bytes) throws {
    if try transaction.catalog.value(for: key) != nil { try transaction.setValue(nil, for: key) }
  }
}
