import FoundationEssentials
import Profiles

/// Bringing the store into line with versions that came from elsewhere.
extension Replica {
  /// Merges what a peer knows of one address, and says whether that was news. Call `resolveClashes` after
  /// the last. If the peer is a share's only one, `level` names that share, and nothing is echoed to it.
  func merge(_ item: Change, at address: Address, level: String?) throws -> Bool {
    guard try !tables.isErased(ownerOf: address) else { return false }
    let old = try currentVersions(of: address)
    let set = old.merging(item.set)
    guard set != old else { return false }
    if set.erasures > old.erasures, address.kind == .owner || !old.seen.isEmpty {
      try transaction.oweCleanUp(for: address)
      hasErased = true
    }
    guard address.kind != .owner else {
      try eraseUser(address)
      return true
    }
    try install(set, at: address, given: item.contents)
    try track(set, replacing: old, at: address, level: set == item.set ? level : nil)
    return true
  }

  /// Makes the winner the record, and keeps each loser whose content differs from it. `given` has, by name,
  /// the content of the versions that the store does not hold yet.
  func install(_ set: VersionSet, at address: Address, given: [String: Bytes] = [:]) throws {
    let contents = try set.versions.filter { !$0.isDeletion }.map { version in
      (
        place: KeptVersion.address(of: address, named: version.name),
        content: try given[version.name]
          ?? Bytes(transaction.document(of: tables.holder(of: version, at: address)))
      )
    }
    var shown = set.versions.first?.isDeletion == false ? contents.first?.content : nil
    if let content = shown, try rival(of: content, at: address) != nil {
      clashing.append(address)
      shown = nil
    }
    let losers = contents.filter { $0.content != shown }
    let kept = try tables.keptVersions(of: address).map(\.address)
    for place in kept where !losers.contains(where: { $0.place == place }) { try transaction.delete(place) }
    for loser in losers where !kept.contains(loser.place) {
      try transaction.write(loser.content, to: loser.place)
    }
    try show(shown, at: address)
  }

  /// Places the winners that were held back. A clash may have passed, as when two records swapped their
  /// values. If not, `yields` says whether the rival gives way to the newcomer, or the newcomer to it.
  func resolveClashes(where yields: (_ clash: (newcomer: Address, rival: Address)) -> Bool) throws {
    while let address = clashing.popLast() {
      guard let set = try tracked(address)?.set, let winner = set.versions.first, !winner.isDeletion else {
        continue
      }
      let content = Bytes(try transaction.document(of: tables.holder(of: winner, at: address)))
      guard let rival = try rival(of: content, at: address) else {
        try install(set, at: address)
        try remember(set, at: address)
        continue
      }
      guard yields((address, rival)) else {
        try displace(address)
        continue
      }
      try displace(rival)
      clashing.append(address)
    }
  }

  /// Replaces every version by one with this content, or by a deletion.
  func resolve(_ address: Address, keeping content: Bytes?) throws {
    let old = try currentVersions(of: address)
    var set = old
    let version = addVersion(to: &set, isDeletion: content == nil) { _ in false }
    try install(set, at: address, given: content.map { [version.name: $0] } ?? [:])
    try track(set, replacing: old, at: address)
    try resolveClashes { _ in true }
  }

  /// Sets a deletion beside a record's versions. That wins here and, as it travels, on every device,
  /// whatever indexes it has, and the record is kept as the loser of a conflict.
  private func displace(_ address: Address) throws {
    let old = try currentVersions(of: address)
    var set = old
    addVersion(to: &set, isDeletion: true) { _ in true }
    try install(set, at: address)
    try track(set, replacing: old, at: address)
  }

  /// The erasure leaves the same notes as one made here, and so reaches every share.
  private func eraseUser(_ address: Address) throws {
    guard let user = UUID(uuidString: address.key) else { return }
    try accounts.eraseAccount(user, reason: "sync")
    transaction.database.wipeKeys(of: user)
    try takeNotes()
  }
}
