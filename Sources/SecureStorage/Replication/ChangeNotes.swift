import Foundation

// What the engine does for sync. It is here so that a program that does not link `Sync` does it too.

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

  package func key(_ rest: Bytes = []) -> Bytes { [Space.syncState.rawValue, rawValue] + rest }
}

extension Address {
  private static let keptPrefix: String = "kept "

  /// Where a version that lost a conflict is kept: with the same owner, so that it goes when they do.
  /// No key holds a line feed, so an empty name gives a prefix of this address's versions alone.
  package func keptVersion(_ name: String) -> Address {
    Address(.sync, owner: owner, key: "\(Self.keptPrefix)\(kind.name) \(key)\n\(name)")
  }

  /// The reverse of `keptVersion`; nil for any other address.
  package var asKeptVersion: (address: Address, name: String)? {
    guard kind == .sync, let end = key.utf8.lastIndex(of: 0x0A) else { return nil }
    for kind in [Space.record, .user] {
      let start = "\(Self.keptPrefix)\(kind.name) ".utf8
      guard key.utf8.starts(with: start) else { continue }
      let original = String(decoding: key.utf8[..<end].dropFirst(start.count), as: UTF8.self)
      return (
        Address(kind, owner: owner, key: original),
        String(decoding: key.utf8[end...].dropFirst(), as: UTF8.self)
      )
    }
    return nil
  }
}

extension Catalog {
  package func keptVersions(of address: Address) throws -> [Entity] {
    try entities(under: address.keptVersion("")).take()
  }
}

extension Workspace {
  /// Named for the store, so that it means nothing in one restored from a backup.
  private var syncSetting: Address { Address(.setting, key: "sync \(engine.layout.id.text)") }

  package func notesChanges() throws -> Bool {
    if let isOn = engine.syncCache.value(at: totals) { return isOn }
    let isOn = try totals.settingsTag != 0 && catalog.entity(at: syncSetting) != nil
    engine.syncCache.keep(isOn, at: totals)
    return isOn
  }

  package func startNotingChanges() throws { try write(Bytes("{}".utf8), to: syncSetting) }

  /// Deletes an entity with the versions that conflicts left of it, and has sync erase it everywhere.
  /// False if there was neither.
  @discardableResult
  package func erase(_ address: Address) throws -> Bool {
    let (kept, isRetry) = (try catalog.keptVersions(of: address), try catalog.awaitsCleanUp(address))
    // A retry must not tell other devices of a second erasure.
    if isRetry, kept.isEmpty, try catalog.entity(at: address) == nil { return true }
    try oweCleanUp(for: address)
    for version in kept { try delete(version.address) }
    try changing { try note(.erased, of: address) }
    return try delete(address) || !kept.isEmpty
  }

  /// For an entity that a repair drops, which must not travel as a deletion.
  func noteLoss(of address: Address) throws { try note(.lost, of: address.asKeptVersion?.address ?? address) }

  /// Has sync take a new identity, since numbers that this state does not know of may have been used.
  func noteRollback() throws { try setCatalogValue(nil, for: SyncItem.place.key()) }

  func note(_ item: SyncItem, of address: Address) throws {
    let isCarried =
      address.kind == .record || address.kind == .user || (address.kind, item) == (.owner, .erased)
    guard isCarried, try notesChanges() else { return }
    draft.changes.set(Item(key: item.key(address.catalogKey), value: [1]))
  }
}

extension Snapshot {
  /// Whether `erase` would find something: the record, a version that lost to its deletion, or copies that
  /// an earlier erasure could not remove.
  package func isErasable(key: String) throws -> Bool {
    let (catalog, address) = (try catalog(), try scope.address(of: key, in: self.catalog()))
    return try exists(forKey: key) || !catalog.keptVersions(of: address).isEmpty
      || catalog.awaitsCleanUp(address)
  }
}
