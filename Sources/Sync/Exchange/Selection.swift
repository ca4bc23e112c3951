/// Which addresses the next change set holds.
struct Selection {
  /// Those in a conflict with an erasure or a hold, which must not spread before a person has decided.
  private let waiting: Set<Address>
  /// Whether stored files and private records are left out, for a peer that may not read them.
  private let withholds: Bool

  init(in replica: Replica, sendsFormat2: Bool) throws {
    waiting = Set(try replica.tables.waitingHeads().filter(\.isConflict).map(\.address))
    withholds = !sendsFormat2 && replica.transaction.base.position.format > 1
  }

  /// True if something was withheld.
  @discardableResult
  func forEachDue(
    in share: Share, _ tables: SyncTables, _ body: (Address, _ isOnlyErasure: Bool) throws -> Void
  ) throws -> Bool {
    let lists =
      share.sending.owesFullChangeSet
      ? share.coverage.catalogPrefixes.map { tables.addresses(in: SyncItem.versions.key(), withPrefix: $0) }
      : [tables.addresses(in: share.outboxPrefix)]
    var hasWithheld = false
    for list in lists {
      try list.each { address in
        try Cancellation.check()
        // Where the erasure of a user travels, not even the keys of their records need to.
        guard try !(share.coverage.isWholeStore && tables.isErased(ownerOf: address)) else { return }
        if !waiting.contains(address) {
          guard try withholds && needsFormat2(address, in: tables) else { return try body(address, false) }
          hasWithheld = true
        }
        // What was under the key before must go all the same.
        if address.kind == .record, try tables.tracked(address)?.set.erasures ?? 0 > 0 {
          try body(address, true)
        }
      }
    }
    return hasWithheld
  }

  private func needsFormat2(_ address: Address, in tables: SyncTables) throws -> Bool {
    guard address.kind == .record else { return address.kind == Keyspaces.privateKey }
    let holders =
      try [tables.catalog.entity(at: address)].compactMap { $0 } + tables.keptVersions(of: address)
    return try holders.contains { try !Bytes(tables.reader.document(of: $0)).isPlainDocument }
  }
}
