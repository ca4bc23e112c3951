/// An unlocked store, as this module reads and writes it.
struct SyncStore {
  let opened: OpenStore

  var database: Database { opened.database }
  var options: StoreOptions { opened.options }

  /// The store as it is now. Its files stay in place while the result lives.
  func beginRead() throws -> SyncTables { SyncTables(reader: try database.beginRead()) }

  /// Runs `body` as one transaction. The caller excludes other syncs. `committed` runs before the clean-up of an
  /// erasure, which may fail.
  @discardableResult
  func replicate<Result>(
    renewing: Bool = false, _ body: (Replica) throws -> Result,
    committed: (Replica, Result) -> Void = { _, _ in }
  ) throws -> Result {
    let (replica, result) = try database.write { transaction in
      let replica = try Replica(transaction, of: self, renewing: renewing)
      let result = try body(replica)
      try replica.finish()
      return (replica, result)
    }
    committed(replica, result)
    if !replica.erased.isEmpty { try database.finishErasure() }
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
