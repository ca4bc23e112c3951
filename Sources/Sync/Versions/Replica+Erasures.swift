import FoundationEssentials

/// An erasure destroys the record that it knew, with all its later edits. Any other record under the same key, and
/// one that is held, stays as it is, is not sent, and waits as a conflict.
extension Replica {
  /// Brings `old` up to the change's count of erasures. False if that has to wait.
  func takeErasure(_ change: Change, ending old: VersionSet, in share: Share, level: String?) throws -> Bool {
    let address = change.address
    guard address.kind != .owner else { return try takeErasure(ofUser: change, in: share) }
    var change = change
    if distrusts(change.set.erasure(ending: old), in: share) {
      change.set.pastErasures[old.erasures] = VersionSet.Erasure()
    }
    // Release 1 does not say what it knew. It cannot have known what this device has yet to send to anybody.
    if change.set.erasure(ending: old) == nil, share.sending.last == .start,
      old.seen.keys.allSatisfy({ $0 == keys.identity.id })
    {
      change.set.pastErasures[old.erasures] = VersionSet.Erasure()
    }
    // A wrapped key's address is random, and never used for another.
    let knew =
      address.kind == Keyspaces.privateKey ? old.seen : change.set.erasure(ending: old)?.seen ?? old.seen
    let knewSomething = !knew.common(with: old.seen).isEmpty
    let unknown = old.versionsWithContent.filter { !($0.origin.map(knew.covers) ?? knewSomething) }
    let contents = try Dictionary(
      uniqueKeysWithValues: unknown.map { ($0.name, try content(of: $0, at: address)) })
    let spared = unknown.filter { version in
      !change.contents.values.contains { contents[version.name]?.isSameValue(as: $0) == true }
    }
    if try knewSomething && (isHeld(address) || isStillNeeded(wrappedKey: address)) {
      try wait(change, for: .hold)
      return false
    }
    guard spared.isEmpty else {
      if unknown.count < old.versionsWithContent.count {
        try erase(address, keeping: unknown, of: old, contents: contents)
      }
      try wait(change, for: .erasure)
      return false
    }
    if knewSomething { try eraseReceived(address) }
    try track(old.merging(change.set).withoutHistory, replacing: old, at: address, level: level)
    return true
  }

  /// Erases as a peer asked, which is no new erasure for the others to hear of.
  func eraseReceived(_ address: Address) throws {
    if address.kind == .record {
      let eraser = try eraser ?? Eraser(in: transaction, actor: nil, reason: "sync", isReceived: true)
      self.eraser = eraser
      try eraser.erase(address)
    } else {
      try show(nil, at: address)
      try transaction.erase(address)
    }
    try remove(SyncItem.erased.key(address.catalogKey))
    erased.append(address)
  }

  /// The known and the unknown record were in a conflict with each other.
  private func erase(
    _ address: Address, keeping unknown: [Version], of old: VersionSet, contents: [String: Bytes]
  ) throws {
    var set = old
    set.versions = unknown
    try eraseReceived(address)
    try install(set, at: address, given: contents)
    try track(set, replacing: old, at: address)
    for share in roster.shares.values where share.coverage.covers(address) {
      roster.shares[share.name]?.sending.owesFullChangeSet = true
    }
  }

  /// The erasure leaves the same notes as one made here, and so reaches every share.
  private func takeErasure(ofUser change: Change, in share: Share) throws -> Bool {
    guard let user = UUID(uuidString: change.address.key), !distrusts(change.set.pastErasures[0], in: share)
    else { return false }
    do { try Eraser.requireNoHold(on: user, in: transaction, by: syncStore.options.clock) } catch
      where error.has(.held)
    {
      try wait(change, for: .hold)
      return false
    }
    try accounts.eraseAccount(user, reason: "sync")
    transaction.database.wipeKeys(of: user)
    try takeNotes()
    try remember(change.set, at: change.address)
    erased.append(change.address)
    return true
  }

  private func distrusts(_ erasure: VersionSet.Erasure?, in share: Share) -> Bool {
    guard let devices = erasure?.devices, !devices.isEmpty else { return false }
    return devices.isSubset(of: details[share.name]?.receiveOnlyHere ?? [])
  }

  /// A rebuild or a restore loses the notes and versions of erased records, but not the store's list of erasures.
  func recallErasures() throws {
    var recalled: [Address: VersionSet] = [:]
    func recall(_ before: VersionSet, at address: Address) throws {
      guard try tracked(address) == nil else { return }
      recalled[address] = try (recalled[address] ?? untrackedHistory(of: address)).merging(
        before.erased(by: keys.identity.id))
    }
    try ErasureEntry.all.loadAll(from: transaction).each { entry in
      for user in entry.users { try recall(VersionSet(), at: Address(.owner, key: user.text)) }
      for record in entry.records {
        guard let versions = record.versions else { continue }
        try recall(VersionSet(JSONValue(trusted: Bytes(versions.utf8))) ?? VersionSet(), at: record.address)
      }
    }
    for (address, set) in recalled {
      // A note that is there says that the record was written since, and is still needed.
      try transaction.setValue(
        Tracked(set: set, revision: 0).encoded, for: SyncItem.versions.key(address.catalogKey))
    }
  }

  /// True of the last wrapping of its kind, while records here may need it. A change of password brings another,
  /// and an erasure of the private records takes them all unless something stops it.
  private func isStillNeeded(wrappedKey address: Address) throws -> Bool {
    let catalog = transaction.catalog
    guard address.kind == Keyspaces.privateKey, let user = address.owner,
      let entity = try catalog.entity(at: address),
      try [Keyspace.record, Keyspaces.history].contains(where: {
        try catalog.entities(under: Address($0, owner: PrivateOwner.id(of: user), key: "")).next() != nil
      })
    else { return false }
    func secret(of entity: Entity) -> String? {
      (try? transaction.document(of: entity)).flatMap { JSONValue(trusted: Bytes($0))["by"]?.string }
    }
    return try catalog.entities(under: address.wrappingsOfSameKey).take().allSatisfy { $0.address == address || secret(of: $0) != secret(of: entity) }
  }

  func isHeld(_ address: Address) throws -> Bool {
    try address.kind == .record
      && syncStore.opened.retention.retention(in: transaction).hold(on: address, by: syncStore.options.clock)
        != nil
  }
}
