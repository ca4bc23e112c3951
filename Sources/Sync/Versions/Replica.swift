import Foundation

/// This device's side of every share, for the length of one transaction.
final class Replica {
  let workspace: Workspace
  let keys: DeviceKeys
  /// Whether the identity was taken in this transaction.
  let hasNewIdentity: Bool
  var roster: Roster
  /// Winners that are held back because another record has their unique value.
  var clashing: [Address] = []
  /// Whether the journal may now hold copies of something erased.
  var hasErased: Bool = false

  private let savedRoster: Roster

  init(_ workspace: Workspace, renewing: Bool = false) throws {
    self.workspace = workspace
    savedRoster = try Roster(in: workspace.catalog, reading: workspace.document)
    roster = savedRoster
    (keys, hasNewIdentity) = try Self.keys(in: workspace, renewing: renewing)
    if hasNewIdentity { try startAfresh() }
  }

  /// Call it last, before the transaction commits.
  func finish() throws {
    if !roster.shares.isEmpty, try !workspace.notesChanges() {
      try workspace.startNotingChanges()
      for name in roster.shares.keys { roster.shares[name]?.sending.owesSnapshot = true }
    }
    if roster != savedRoster { try roster.save(in: workspace) }
  }

  func tracked(_ address: Address) throws -> Tracked? { try workspace.catalog.tracked(address) }

  /// Remembers `set`, and has every share that covers the address send it, but for one that is `level`.
  /// Sending on what was received is what lets any one device's change sets give the whole state.
  func track(_ set: VersionSet, replacing old: VersionSet, at address: Address, level: String? = nil) throws {
    try remember(set, at: address)
    for share in roster.shares.values where share.coverage.covers(address) {
      // Earlier change sets may hold what was erased, and only a snapshot replaces them.
      if set.erasures > old.erasures && !old.seen.isEmpty {
        roster.shares[share.name]?.sending.owesSnapshot = true
      }
      guard share.name != level, !share.sending.owesSnapshot else { continue }
      try workspace.setCatalogValue([1], for: share.outboxPrefix + address.catalogKey)
    }
  }

  /// Records that `set` is true of the store now.
  func remember(_ set: VersionSet, at address: Address) throws {
    // A set without versions stands for an absent record, even if its key is in use again.
    let entity = set.versions.isEmpty ? nil : try workspace.catalog.entity(at: address)
    let value = Tracked(set: set, revision: entity?.entry.revision ?? 0).encoded
    guard value.count <= VersionSet.maximumBytes else {
      throw StoreError(
        .limitExceeded, "The \(address.label) has too many conflicting versions.",
        hint: "Choose one with `secstore sync resolve`, or erase it.", key: address.key)
    }
    try workspace.setCatalogValue(value, for: SyncItem.versions.key(address.catalogKey))
    try remove(SyncItem.changed.key(address.catalogKey))
    try keepErasureCount(of: set, at: address)
  }

  /// Makes a version of this device's. Its counter is above any that the store has ever given out, so that
  /// none is used twice even where a record's versions were lost.
  @discardableResult
  func addVersion(
    to set: inout VersionSet, rank: Int64? = nil, modified: Int64? = nil, isDeletion: Bool,
    keeping isKept: (Version) -> Bool
  ) -> Version {
    set.add(
      by: keys.identity.id, above: Int64(clamping: workspace.totals.lastRevision), rank: rank ?? set.nextRank,
      modified: modified ?? workspace.engine.options.clock.now.milliseconds, isDeletion: isDeletion,
      keeping: isKept)
  }

  func emptyOutbox(of share: Share) throws {
    try workspace.catalog.items(withPrefix: share.outboxPrefix).each {
      try workspace.setCatalogValue(nil, for: $0.key)
    }
  }

  func remove(_ key: Bytes) throws {
    if try workspace.catalog.value(for: key) != nil { try workspace.setCatalogValue(nil, for: key) }
  }
}

extension Engine {
  /// Runs `body` as one transaction. The caller excludes other syncs.
  @discardableResult
  func replicate<Result>(renewing: Bool = false, _ body: (Replica) throws -> Result) throws -> Result {
    let (replica, result) = try transact { workspace in
      let replica = try Replica(workspace, renewing: renewing)
      let result = try body(replica)
      try replica.finish()
      return (replica, result)
    }
    if replica.hasErased { try finishErasure() }
    return result
  }

  /// Makes sure that the store has an identity of its own, and warns if that replaces one in use.
  @discardableResult
  func establishIdentity(renewing: Bool = false) throws -> DeviceIdentity {
    let (identity, isChange) = try replicate(renewing: renewing) {
      ($0.keys.identity, $0.hasNewIdentity && !$0.roster.shares.isEmpty)
    }
    if isChange { options.onWarning(.identityChanged(to: identity)) }
    return identity
  }
}
