/// The second byte of a catalog key in the `syncState` space. The values are part of the format.
package enum SyncItem: UInt8 {
  /// Where the store was when it took its identity.
  case place = 1
  /// Notes, by address, of what sync has not looked at yet.
  case changed = 2
  case erased = 3
  case lost = 4
  /// An address's version vector and current versions.
  case versions = 5
  /// By share and address, what is still to be sent.
  case outbox = 6
  /// A note that earlier change sets may hold what an erasure by condition meant.
  case searchedErasure = 7
  /// By share and address, the stored files that the peers have been sent.
  case sentFiles = 8
  /// By share, device and address, a change that was left out for want of a stored file.
  case wantedFiles = 9

  package func key(_ rest: Bytes = []) -> Bytes { [Keyspaces.syncState.number, rawValue] + rest }
}

/// Notes each change for sync to send. It is here so that a program that does not link `Sync` does it too.
package final class ChangeNotes: WriteObserver {
  /// The secret that a device's sync keys derive from.
  package static let deviceSeed: SealedSecret = SealedSecret(
    at: Address(Keyspaces.sync, key: "seed"), purpose: "secstore/1/sync/seed")

  private let cache: SettingsCache<Bool> = SettingsCache()
  private let isMigrating: Locked<Bool> = Locked(false)

  package func areOn(in transaction: WriteTransaction) throws -> Bool {
    let totals = transaction.totals
    if let areOn = cache.value(at: totals) { return areOn }
    let areOn =
      try totals.settingsTag != 0 && transaction.catalog.entity(at: Self.setting(in: transaction)) != nil
    cache.keep(areOn, at: totals)
    return areOn
  }

  package func turnOn(in transaction: WriteTransaction) throws {
    try transaction.write(Bytes("{}".utf8), to: Self.setting(in: transaction))
  }

  /// Has sync take a new identity, since numbers that this state does not know of may have been used.
  static func noteRollback(in transaction: WriteTransaction) throws {
    try transaction.setValue(nil, for: SyncItem.place.key())
  }

  /// Marks what `body` writes as a migration's work, and no person's edit. Call it inside the transaction.
  func whileMigrating(_ body: () throws -> Void) rethrows {
    isMigrating.withLock { $0 = true }
    defer { isMigrating.withLock { $0 = false } }
    try body()
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    let (address, cause) = (change.address, change.cause)
    guard try cause == .erasure || areOn(in: transaction) else { return nil }
    let changeNote = try areOn(in: transaction) ? note(for: change, in: transaction) : nil
    return { [self] in
      try changeNote?.save(for: address, in: transaction)
      // What a repair drops must not travel as a deletion.
      if cause == .loss {
        try note(.lost, of: Shelf.kept.original(of: address)?.address ?? address, in: transaction)
      }
      guard cause == .erasure else { return }
      for shelf in Shelf.all {
        for entity in try shelf.entities(of: address, in: transaction.catalog) {
          try transaction.delete(entity.address)
        }
      }
      try note(.erased, of: address, in: transaction)
    }
  }

  /// Nil where the note that there is will do. The first edit after a sync keeps the document that it replaces,
  /// as the common ancestor of a conflict that may follow.
  private func note(for change: EntityChange, in transaction: WriteTransaction) throws -> ChangeNote? {
    guard change.address.kind != .owner, Shelf.syncedKinds.contains(change.address.kind) else { return nil }
    let earlier = try ChangeNote(of: change.address, in: transaction.catalog)
    guard change.document != nil else {
      return change.old == nil && earlier == nil ? nil : ChangeNote(.deleted)
    }
    let state: ChangeNote.State = isMigrating.withLock { $0 } ? .migrated : .edited
    if let earlier, earlier.state != .taken {
      return earlier.state == .migrated && state == .edited
        ? ChangeNote(.edited, payload: earlier.payload) : nil
    }
    guard let old = change.old, old.address.kind == .record,
      old.entry.size <= ChangeNote.maximumPayloadBytes / 2,
      try transaction.catalog.value(for: SyncItem.versions.key(old.address.catalogKey)) != nil
    else { return ChangeNote(state) }
    do { return ChangeNote(state, payload: Bytes(try transaction.document(of: old))) } catch
      where error.concernsOneFile
    {
      return ChangeNote(state)
    }
  }

  private func note(_ item: SyncItem, of address: Address, in transaction: WriteTransaction) throws {
    if Shelf.syncedKinds.contains(address.kind), address.kind != .owner || item == .erased,
      try areOn(in: transaction)
    {
      try transaction.setValue([1], for: item.key(address.catalogKey))
    }
  }

  /// The JSON of what sync knows of an address's versions; nil if it has never been shared.
  static func syncedVersions(of address: Address, in catalog: Catalog) throws -> JSONValue? {
    try catalog.value(for: SyncItem.versions.key(address.catalogKey)).map {
      JSONValue(trusted: Bytes($0.dropFirst(8)))
    }
  }

  /// Named for the store, so that it means nothing in one restored from a backup.
  static func setting(in transaction: WriteTransaction) -> Address {
    Address(.setting, key: "sync \(transaction.database.id.text)")
  }
}
