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

  package func key(_ rest: Bytes = []) -> Bytes { [Keyspaces.syncState.number, rawValue] + rest }
}

/// Notes each change for sync to send. It is here so that a program that does not link `Sync` does it too.
package final class ChangeNotes: WriteObserver {
  /// The secret that a device's sync keys derive from.
  package static let deviceSeed: SealedSecret = SealedSecret(
    at: Address(Keyspaces.sync, key: "seed"), purpose: "secstore/1/sync/seed")

  private let cache: SettingsCache<Bool> = SettingsCache()

  package func areOn(in transaction: WriteTransaction) throws -> Bool {
    let totals = transaction.totals
    if let areOn = cache.value(at: totals) { return areOn }
    let areOn = try totals.settingsTag != 0 && transaction.catalog.entity(at: setting(in: transaction)) != nil
    cache.keep(areOn, at: totals)
    return areOn
  }

  package func turnOn(in transaction: WriteTransaction) throws {
    try transaction.write(Bytes("{}".utf8), to: setting(in: transaction))
  }

  /// Has sync take a new identity, since numbers that this state does not know of may have been used.
  static func noteRollback(in transaction: WriteTransaction) throws {
    try transaction.setValue(nil, for: SyncItem.place.key())
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    let (address, cause) = (change.address, change.cause)
    guard try cause == .erasure || areOn(in: transaction) else { return nil }
    let hasChanged = change.old != nil || change.document != nil
    return { [self] in
      if hasChanged { try note(.changed, of: address, in: transaction) }
      // What a repair drops must not travel as a deletion.
      if cause == .loss {
        try note(.lost, of: KeptVersion.original(of: address)?.address ?? address, in: transaction)
      }
      guard cause == .erasure else { return }
      for version in try KeptVersion.all(of: address, in: transaction.catalog) {
        try transaction.delete(version.address)
      }
      try note(.erased, of: address, in: transaction)
    }
  }

  private func note(_ item: SyncItem, of address: Address, in transaction: WriteTransaction) throws {
    let travels =
      [.record, Keyspaces.user].contains(address.kind) || (address.kind == .owner && item == .erased)
    if travels, try areOn(in: transaction) {
      try transaction.setValue([1], for: item.key(address.catalogKey))
    }
  }

  /// Named for the store, so that it means nothing in one restored from a backup.
  private func setting(in transaction: WriteTransaction) -> Address {
    Address(.setting, key: "sync \(transaction.database.id.text)")
  }
}
