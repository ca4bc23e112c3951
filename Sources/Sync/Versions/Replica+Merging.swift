/// Bringing the store into line with versions that came from elsewhere.
extension Replica {
  /// Merges what a peer knows of one address, and says whether the store changed. Call `resolveClashes` after
  /// the last. If the peer is a share's only one, `level` names that share, and nothing is echoed to it.
  func merge(_ received: Change, in share: Share, level: String?) throws -> Bool {
    guard try !tables.isErased(ownerOf: received.address) else { return false }
    var change = received
    if let waiting = try tables.waitingChange(at: received.address) {
      change.set = received.set.merging(waiting.set)
      change.contents.merge(waiting.contents) { new, _ in new }
    }
    let hasChanged = try take(change, in: share, level: change.set == received.set ? level : nil)
    // A device sends nothing that is marked, so somebody there has chosen to keep this record.
    if try transaction.catalog.entity(at: prefixMark(of: change.address)) != nil,
      try currentVersions(of: change.address).versions.allSatisfy(received.set.versions.contains)
    {
      try transaction.delete(prefixMark(of: change.address))
    }
    return hasChanged
  }

  /// Applies a change, or puts it on the waiting shelf.
  func take(_ change: Change, in share: Share, level: String?) throws -> Bool {
    let address = change.address
    var old = try currentVersions(of: address)
    let level = old.merging(change.set) == change.set ? level : nil
    if change.needsFormat2, !change.contents.isEmpty, old.merging(change.set) != old {
      try allowFormat2(for: change)
    }
    let isErasure = change.set.erasures > old.erasures
    if isErasure {
      guard try takeErasure(change, ending: old, in: share, level: level) else { return false }
      old = try tracked(address)?.set ?? old
    }
    var set = try merged(change, into: old)
    guard set != old else {
      try stopWaiting(at: address)
      return isErasure
    }
    var (contents, ancestors) = (change.contents, change.ancestors + (try tables.ancestors(of: address)))
    let waitsForSchema = isInAnotherSchema(set, from: change, after: old)
    if !waitsForSchema {
      try mergeFields(
        of: &set, old: old, change: change, in: share, contents: &contents, ancestors: &ancestors)
    }
    if let cause: WaitingChange.Cause = try waitsForSchema
      ? .schema : wouldRemoveHeldRecord(set, at: address, given: contents) ? .hold : nil
    {
      try wait(change, for: cause)
      return isErasure
    }
    try install(set, at: address, given: contents)
    try stopWaiting(at: address)
    try track(set, replacing: old, at: address, level: set == change.set ? level : nil, ancestors: ancestors)
    return true
  }

  /// Makes what the store shows win against a peer's versions, which then stay as a conflict.
  func insist(at address: Address, above other: VersionSet) throws {
    let old = try currentVersions(of: address)
    let content = try transaction.catalog.entity(at: address).map { Bytes(try transaction.document(of: $0)) }
    var set = old
    let version = addVersion(
      to: &set, rank: max(old.nextRank, other.nextRank), isDeletion: content == nil, continuing: old.winner
    ) { $0 != old.winner }
    try install(set, at: address, given: content.map { [version.name: $0] } ?? [:])
    try track(set, replacing: old, at: address)
  }

  /// The two sets as one, in which each version with content says which schema that is in.
  func merged(_ change: Change, into old: VersionSet) throws -> VersionSet {
    var set = try tables.labelled(old, at: change.address, schema: schema).mergingMigrations(change.set)
    for (index, version) in set.versions.enumerated() {
      guard let content = change.contents[version.name] else { continue }
      // A migration on the peer that left a version as it was has made it one of the new schema.
      let fitsHere = change.set.versions.first { $0 == version }?.schema == schema
      if change.address.kind != .record || !content.isPlainDocument {
        set.versions[index].schema = nil
      } else if fitsHere {
        set.versions[index].schema = schema
      }
    }
    return set
  }

  /// A loser in an older schema does no harm, since it is only ever shown as a part of its conflict.
  private func isInAnotherSchema(_ set: VersionSet, from change: Change, after old: VersionSet) -> Bool {
    set.versionsWithContent.contains { version in
      guard let other = version.schema, other != schema else { return false }
      return version == set.winner
        || (!old.hasSeen(version) && (other > schema || version == change.set.winner))
    }
  }

  private func wouldRemoveHeldRecord(_ set: VersionSet, at address: Address, given: [String: Bytes]) throws
    -> Bool
  {
    guard try isHeld(address), try transaction.catalog.entity(at: address) != nil else { return false }
    guard let winner = set.winner, !winner.isDeletion else { return true }
    return try rival(of: content(of: winner, at: address, given: given), at: address) != nil
  }

  private func allowFormat2(for change: Change) throws {
    try change.files.isEmpty ? transaction.requireFormat2() : syncStore.opened.allowFiles(in: transaction)
  }

  /// `given` has, by name, the content of the versions that the store does not hold yet.
  func content(of version: Version, at address: Address, given: [String: Bytes] = [:]) throws -> Bytes {
    try given[version.name] ?? Bytes(transaction.document(of: tables.holder(of: version, at: address)))
  }

  /// Makes the winner the record, and keeps each loser whose value differs from it.
  func install(_ set: VersionSet, at address: Address, given: [String: Bytes] = [:]) throws {
    let contents = try set.versionsWithContent.map { version in
      (
        place: Shelf.kept.address(of: address, named: version.name),
        content: try content(of: version, at: address, given: given)
      )
    }
    var shown = set.winner?.isDeletion == false ? contents.first?.content : nil
    if let content = shown, try rival(of: content, at: address) != nil {
      clashing.append(address)
      shown = nil
    }
    let losers = contents.filter { shown?.isSameValue(as: $0.content) != true }
    let kept = try tables.keptVersions(of: address).map(\.address)
    for place in kept where !losers.contains(where: { $0.place == place }) { try transaction.delete(place) }
    for loser in losers where !kept.contains(loser.place) {
      try transaction.write(loser.content, to: loser.place)
    }
    try show(shown, at: address)
  }
}
