/// Holding back a peer's change, and trying it again.
extension Replica {
  func wait(_ change: Change, for cause: WaitingChange.Cause) throws {
    var wanted = [WaitingHead.address(of: change.address, cause: cause, schema: schema): change.set.json]
    for version in change.set.versionsWithContent {
      wanted[Shelf.waiting.address(of: change.address, named: version.name)] = change.contents[version.name]
    }
    try stopWaiting(at: change.address, keeping: Set(wanted.keys))
    for (place, content) in wanted.sorted(by: { $0.key.key < $1.key.key }) {
      try write(content, unlessAt: place)
    }
  }

  /// The mark of an erased prefix stays, since it belongs to no change.
  func stopWaiting(at address: Address, keeping kept: Set<Address> = []) throws {
    for entity in try Shelf.waiting.entities(of: address, in: transaction.catalog)
    where !kept.contains(entity.address) && entity.address != prefixMark(of: address) {
      try transaction.delete(entity.address)
    }
  }

  func prefixMark(of address: Address) -> Address {
    WaitingHead.address(of: address, cause: .erasedPrefix, schema: schema)
  }

  /// Takes what no longer has to wait: a hold has ended, the app has migrated, or the record here is gone.
  /// Returns how many records changed.
  func retryWaiting(in share: Share) throws -> Int {
    var log = KeyLog(.syncReceived, details: ["share": share.name, "waited": "true"], in: transaction)
    var count = 0
    for head in try tables.waitingHeads() where share.coverage.covers(head.address) && head.schema != schema {
      try Cancellation.check()
      if head.cause == .erasedPrefix {
        if try currentVersions(of: head.address).versionsWithContent.isEmpty {
          try transaction.delete(head.entity.address)
        }
      } else if let change = try tables.waitingChange(at: head.address),
        try take(change, in: share, level: nil)
      {
        try log.add(head.address)
        count += 1
      }
    }
    try log.flush()
    try resolveClashes(in: share)
    return count
  }

  /// Marks each record under a prefix that was erased elsewhere. The same change set erases those that the
  /// erasure knew, and so only the others stay marked.
  func learn(_ prefixes: [ErasedPrefix], in share: Share) throws {
    guard !prefixes.isEmpty else { return }
    let known = Dictionary(grouping: try tables.erasedPrefixes(), by: \.id)
    for received in prefixes {
      guard share.coverage.user == nil || received.owner == nil,
        let start = share.coverage.narrowing(
          Address(.record, owner: share.coverage.user ?? received.owner, key: received.prefix)),
        known[received.id]?.contains(where: { $0.covers(start) }) != true
      else { continue }
      try ErasedPrefix(id: received.id, start: start).save(in: transaction)
      try transaction.catalog.entities(under: start).each {
        try write(Bytes("{}".utf8), unlessAt: prefixMark(of: $0.address))
      }
    }
  }
}

extension SyncTables {
  func erasedPrefixes() throws -> [ErasedPrefix] { try ErasedPrefix.all.loadAll(from: reader).take() }

  /// As a share's change sets list them.
  func erasedPrefixes(travellingIn coverage: Coverage) throws -> [ErasedPrefix] {
    try erasedPrefixes().compactMap { erased in
      coverage.narrowing(erased.start).map { ErasedPrefix(id: erased.id, start: coverage.travelling($0)) }
    }
  }
}
