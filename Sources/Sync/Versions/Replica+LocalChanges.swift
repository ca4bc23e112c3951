import FoundationEssentials

/// Turning what was written on this device into versions. Any number of writes between two syncs make one.
extension Replica {
  /// Works through the notes that the engine left. Erasures go first, since a key may be in use again.
  func takeNotes() throws {
    if try transaction.catalog.value(for: SyncItem.searchedErasure.key()) != nil {
      for name in roster.shares.keys { roster.shares[name]?.sending.owesFullChangeSet = true }
      try remove(SyncItem.searchedErasure.key())
    }
    for kind in [SyncItem.erased, .lost, .changed] {
      try tables.addresses(in: kind.key()).each { address in
        try Cancellation.check()
        if kind == .changed, try ChangeNote(of: address, in: transaction.catalog)?.state == .taken { return }
        if try address.kind == .owner || isShared(address) || tracked(address) != nil {
          switch kind {
          case .erased: try trackErasure(of: address)
          case .lost: try adoptWhatIsHeld(at: address)
          default: try currentVersions(of: address)
          }
        }
        if try kind != .changed || ChangeNote(of: address, in: transaction.catalog)?.state != .taken {
          try remove(kind.key(address.catalogKey))
        }
      }
    }
  }

  /// Gives a version to all that a share covers and that has none, reading only the catalog.
  func trackEverything(in coverage: Coverage) throws {
    for prefix in coverage.catalogPrefixes where prefix.first != Keyspace.owner.number {
      try tables.addresses(in: [], withPrefix: prefix).each { address in
        try Cancellation.check()
        try currentVersions(of: address)
      }
    }
  }

  /// An address's versions, with a new one if the record has changed since they were tracked.
  @discardableResult
  func currentVersions(of address: Address) throws -> VersionSet {
    let (old, entity) = (try tracked(address), try transaction.catalog.entity(at: address))
    let before = try old?.set ?? untrackedHistory(of: address)
    guard address.kind != .owner, entity?.entry.revision ?? 0 != old?.revision ?? 0 else { return before }
    let note = try ChangeNote(of: address, in: transaction.catalog)
    let isAnotherRecord = note?.state == .deleted && entity != nil
    let parent = before.winner.flatMap { $0.isDeletion || isAnotherRecord ? nil : $0 }
    // Whoever edits a record has not seen the versions that lost, so those stay.
    let kept = before.versions.count > 1 ? try tables.keptVersions(of: address).map(\.address) : []
    var set = before
    addVersion(
      to: &set, rank: old == nil && note == nil ? 0 : nil, modified: entity?.entry.modified,
      isDeletion: entity == nil,
      continuing: parent, isMigration: note?.state == .migrated && kept.isEmpty
    ) {
      kept.contains(Shelf.kept.address(of: address, named: $0.name))
    }
    if !kept.isEmpty { try install(set, at: address) }
    let earlier = note.flatMap {
      $0.state == .taken || $0.payload.isEmpty || !$0.payload.isPlainDocument ? nil : $0.payload
    }
    let ancestors =
      parent == nil ? [] : [earlier].compactMap { $0 }.map { Ancestor(seen: before.seen, content: $0) }
    try track(set, replacing: before, at: address, ancestors: ancestors)
    return set
  }

  /// After a repair, nothing is known of an address's history. Whatever is left of it becomes new versions,
  /// and what is gone does not count as deleted.
  func adoptWhatIsHeld(at address: Address) throws {
    let record = try transaction.catalog.entity(at: address)
    var set = try tracked(address)?.set.withoutHistory ?? untrackedHistory(of: address)
    var contents: [String: Bytes] = [:]
    // The record goes last, and so has the highest counter and still wins.
    for entity in try tables.keptVersions(of: address) + [record].compactMap({ $0 }) {
      let version = addVersion(
        to: &set, rank: 0, modified: entity.entry.modified, isDeletion: false, continuing: nil
      ) { _ in true }
      contents[version.name] = Bytes(try transaction.document(of: entity))
    }
    try install(set, at: address, given: contents)
    try track(set, replacing: set, at: address)
    // What had lost before must not push out a record that is in place.
    try resolveClashes { _ in false }
  }

  private func trackErasure(of address: Address) throws {
    let old = try tracked(address)?.set ?? untrackedHistory(of: address)
    guard address.kind == .owner else {
      try track(old.erased(by: keys.identity.id), replacing: old, at: address)
      try currentVersions(of: address)
      return
    }
    // The owner of private records goes with its user, and needs no word of its own.
    guard old.erasures == 0, let owner = UUID(uuidString: address.key),
      try !ErasedUsers.contains(PrivateOwner.id(of: owner), in: transaction.catalog)
    else { return }
    try track(old.erased(by: keys.identity.id), replacing: old, at: address)
    // The engine noted only what still had a file. Change sets may also hold what was deleted earlier.
    let starts = [Keyspaces.user, Keyspaces.privateKey, .record].map { Address($0, owner: owner, key: "") }
    for prefix in (starts + [Address(.record, owner: PrivateOwner.id(of: owner), key: "")]).map(\.catalogKey)
    {
      try tables.addresses(in: SyncItem.versions.key(), withPrefix: prefix).each { owned in
        if try tracked(owned)?.set.seen.isEmpty == false { try trackErasure(of: owned) }
      }
    }
  }

  private func isShared(_ address: Address) -> Bool {
    roster.shares.values.contains { $0.coverage.covers(address) }
  }
}
