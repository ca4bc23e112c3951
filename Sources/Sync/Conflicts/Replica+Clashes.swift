/// Two records that need the same value of a unique index, or two accounts with one email.
extension Replica {
  /// By address, so that all devices agree. A peer never displaces what is not shared with it, or is held.
  func resolveClashes(in share: Share) throws {
    try resolveClashes { clash in
      try share.coverage.covers(clash.rival)
        && clash.newcomer.catalogKey.lexicographicallyPrecedes(clash.rival.catalogKey)
        && !isHeld(clash.rival)
    }
  }

  /// Places the winners that were held back. A clash may have passed, as when two records swapped their
  /// values. If not, `yields` says whether the rival gives way to the newcomer, or the newcomer to it.
  func resolveClashes(where yields: (_ clash: (newcomer: Address, rival: Address)) throws -> Bool) throws {
    while let address = clashing.popLast() {
      guard let set = try tracked(address)?.set, let winner = set.winner, !winner.isDeletion else { continue }
      guard let rival = try rival(of: content(of: winner, at: address), at: address) else {
        try install(set, at: address)
        try remember(set, at: address)
        continue
      }
      guard try yields((address, rival)) else {
        try displace(address)
        continue
      }
      try displace(rival)
      clashing.append(address)
    }
  }

  /// Sets a deletion beside a record's versions. That wins here and, as it travels, on every device,
  /// whatever indexes it has, and the record is kept as the loser of a conflict.
  private func displace(_ address: Address) throws {
    let old = try currentVersions(of: address)
    var set = try tables.labelled(old, at: address, schema: schema)
    addVersion(to: &set, isDeletion: true, continuing: old.winner) { _ in true }
    try install(set, at: address)
    try track(set, replacing: old, at: address)
  }
}
