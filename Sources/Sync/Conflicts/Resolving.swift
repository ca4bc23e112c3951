import FoundationEssentials

extension Replicator {
  /// The conflicts that wait to be resolved. It counts as reading those records.
  public func conflicts() throws -> [Conflict] {
    let opened = try store.opened()
    let reader = try opened.database.beginRead()
    let (tables, schema) = (SyncTables(reader: reader), try opened.schema.version(in: reader))
    let conflicts = try tables.conflictedAddresses().map { try Conflict(at: $0, in: tables, schema: schema) }
    let events = Dictionary(grouping: conflicts, by: \.owner).map {
      AuditEvent(.dataAccessed, userID: $0.key, keys: $0.value.map(\.key))
    }
    try opened.logReads(events, as: store.options.logsReads ? .immediate : .never)
    return conflicts
  }

  /// Keeps one version of a conflict and drops the others, on every device that syncs afterwards. To merge
  /// by hand, save the merged record and keep ``Conflict/Version/current``.
  ///
  /// If another record holds a unique value that the version needs, that one gives way and becomes a
  /// conflict in turn. `owner` is needed only where several owners have a conflict under the key.
  ///
  /// - Throws: `conflictNotFound`; `held` if the choice would delete what a hold covers; or `newerSchema` for a
  ///   version in another schema, which is to be converted and saved first.
  public func resolve(key: String, owner: UUID? = nil, keeping version: String) throws {
    let key = try RecordKey.normalized(key)
    let address = try reading { tables in try tables.conflictedAddress(key: key, owner: owner) }
    try writing { syncStore in
      try syncStore.replicate { replica in
        let place = Shelf.kept.address(of: address, named: version)
        let wasKept = try replica.transaction.catalog.entity(at: place) != nil
        try replica.takeNotes()
        // A version whose very value has been saved since is the current one now.
        let isCurrent = try wasKept && replica.transaction.catalog.entity(at: place) == nil
        try replica.resolve(address, keeping: isCurrent ? Conflict.Version.current : version)
        try replica.transaction.log(
          AuditEvent(.conflictResolved, userID: address.owner, keys: [key], details: ["kept": version]))
      }
    }
  }

  /// Keeps the current version of every conflict between edits, in one transaction, and returns how many.
  ///
  /// Conflicts with an erasure or a hold are left, since keeping those records sends them to devices that have
  /// erased them. Each needs a decision of its own.
  @discardableResult
  public func resolveAllKeepingCurrent() throws -> Int {
    guard try reading({ try !$0.conflictedAddresses().isEmpty }) else { return 0 }
    return try writing { syncStore in
      try syncStore.replicate { replica in
        try replica.takeNotes()
        var log = KeyLog(
          .conflictResolved, details: ["kept": Conflict.Version.current], in: replica.transaction)
        let addresses = try replica.tables.conflictedAddresses().filter {
          try !replica.tables.waitingHeads(of: $0).contains(where: \.isConflict)
        }
        for address in addresses {
          try Cancellation.check()
          try replica.resolve(address, keeping: Conflict.Version.current)
          try log.add(address)
        }
        try log.flush()
        return addresses.count
      }
    }
  }
}

extension Replica {
  /// Replaces every version by one with the chosen content, or by a deletion.
  fileprivate func resolve(_ address: Address, keeping name: String) throws {
    let old = try currentVersions(of: address)
    let (kept, head) = (
      try tables.keptVersions(of: address), try tables.waitingHeads(of: address).first(where: \.isConflict)
    )
    let chosen = kept.first { $0.address == Shelf.kept.address(of: address, named: name) }
    let waiting = head == nil ? nil : try tables.waitingChange(at: address)
    guard address.kind != .owner else {
      throw StoreError(
        .held, "The user was erased on another device, and a legal hold keeps them here.",
        hint: "The next sync after the hold has ended erases them.", remedies: [.listHolds], key: address.key)
    }
    if head != nil, name == Conflict.Version.incoming { return try accept(waiting, at: address, after: old) }
    guard chosen != nil || name == Conflict.Version.current else {
      throw StoreError(
        .conflictNotFound, "The conflict on \"\(address.key)\" has no such version.",
        hint: "Choose one of the conflict's versions.", remedies: [.listConflicts], key: address.key)
    }
    let parent = chosen == nil ? old.winner : old.versions.first { $0.name == name }
    if chosen != nil, address.kind == .record, let other = parent?.schema, other != schema {
      throw StoreError(
        .newerSchema,
        "That version is in version \(other) of the app's model, and the store is in \(schema).",
        hint: "Save it converted, then keep the current version.", key: address.key)
    }
    let content = try (chosen ?? transaction.catalog.entity(at: address)).map {
      Bytes(try transaction.document(of: $0))
    }
    var set = waiting.map { old.merging($0.set) } ?? old
    let version = addVersion(
      to: &set, isDeletion: content == nil, continuing: set.erasures == old.erasures ? parent : nil
    ) { _ in false }
    try install(set, at: address, given: content.map { [version.name: $0] } ?? [:])
    try track(set, replacing: old, at: address)
    if head != nil {
      try stopWaiting(at: address)
      try transaction.delete(prefixMark(of: address))
    }
    try resolveClashes { _ in true }
  }

  /// Takes a change that waits. What is here is erased if the change is an erasure, and as any erasure made here.
  private func accept(_ waiting: Change?, at address: Address, after old: VersionSet) throws {
    guard let waiting, let share = roster.sortedShares.first(where: { $0.coverage.covers(address) }) else {
      try eraseReceived(address)
      return try track(old.erased(by: keys.identity.id), replacing: old, at: address)
    }
    if waiting.set.erasures > old.erasures {
      try eraseReceived(address)
      try track(old.erased(by: keys.identity.id), replacing: old, at: address)
    } else if try isHeld(address) {
      // The hold's own error says why.
      try transaction.delete(address)
    }
    _ = try take(waiting, in: share, level: nil)
    try resolveClashes { _ in true }
  }
}

extension SyncTables {
  fileprivate func conflictedAddress(key: String, owner: UUID?) throws -> Address {
    let candidates = try conflictedAddresses().filter {
      $0.key == key
        && (owner == nil || $0.owner == owner || $0.owner == owner.map(PrivateOwner.id(of:))
          || $0.kind == .owner)
    }
    guard let first = candidates.first(where: { $0.owner == owner }) ?? candidates.first else {
      throw StoreError(
        .conflictNotFound, "There is no conflict on \"\(key)\".",
        hint: "Check the list of conflicts.", remedies: [.listConflicts], key: key)
    }

    guard candidates.count == 1 || first.owner == owner else {
      throw StoreError(
        .invalidArgument, "Several users have a conflict on \"\(key)\".",
        hint: "Say whose conflict is meant.", remedies: [.nameUser], key: key)
    }
    return first
  }
}
