extension Replica {
  /// Starts every share afresh under a new identity. Trust and revocations stay as they were.
  func startAfresh() throws {
    roster.lastNumbers = [:]
    for name in roster.shares.keys { roster.shares[name]?.forgetProgress() }
    // A rebuilt catalog has lost the versions, though not the files of those that lost a conflict.
    let untracked = try Shelf.kept.originals(in: transaction.catalog).filter { try tracked($0) == nil }
    try recallErasures()
    for address in untracked { try adoptWhatIsHeld(at: address) }
  }
}

extension SyncStore {
  /// This device's keys. A store that has none, or that is not the one that took them, takes new ones:
  /// two stores with one identity would give the same numbers to different change sets and versions.
  func keys(in transaction: WriteTransaction, renewing: Bool) throws -> (keys: DeviceKeys, isNew: Bool) {
    if !renewing, let keys = try currentKeys(in: transaction) {
      return (keys, false)
    }
    let seed = try Secret.random(count: 32)
    let keys = try DeviceKeys(seed: seed)
    try ChangeNotes.deviceSeed.write(seed, in: transaction)
    try transaction.setValue(place(), for: SyncItem.place.key())
    try transaction.log(AuditEvent(.identityCreated, details: ["device": keys.identity.id]))
    return (keys, true)
  }

  /// Nil if the store was copied, moved, rolled back or rebuilt since it took its identity, or has none.
  func currentKeys(in reader: some EntityReader) throws -> DeviceKeys? {
    guard try reader.catalog.value(for: SyncItem.place.key()) == place() else { return nil }
    return try ChangeNotes.deviceSeed.read(from: reader, in: database).map(DeviceKeys.init)
  }

  /// Tells this store from a copy of it under another path or on another machine.
  private func place() throws -> Bytes {
    let path: String
    do { path = try options.fileSystem.resolve(database.paths.store) } catch {
      throw StoreError(error, trying: "find \(database.paths.store)")
    }
    return SHA256.hash(database.deviceID.bytes, Bytes(path.utf8))
  }
}

extension StoreError {
  static func identityChanged(to identity: DeviceIdentity) -> StoreError {
    StoreError(
      .identityChanged,
      "This store was copied, moved, rolled back or rebuilt, and has taken a new identity: \(identity)",
      hint: "Trust it on the other devices. Revoke the old identity, unless another store still has it.")
  }
}
