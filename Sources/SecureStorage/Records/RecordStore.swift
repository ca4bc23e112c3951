import Foundation

/// A set of records in an open store: those with no owner, one owner's, or a session's. Each call is a
/// transaction of its own, and is safe from any task or thread.
public protocol RecordStore: RecordWriter, Sendable {
  /// Which records these are. A type of your own can conform by passing on another store's.
  var access: StoreAccess { get }
}

/// The right to use a set of records. It is a ``RecordStore`` itself.
public struct StoreAccess: RecordStore {
  package let store: SecureStore
  package let scope: Scope

  package init(store: SecureStore, scope: Scope) {
    self.store = store
    self.scope = scope
  }

  /// This very value.
  public var access: StoreAccess { self }

  /// Every call on records goes through here, so that a session can refuse it or hear of damage.
  package func perform<Result>(_ call: (Engine) throws -> Result) throws -> Result {
    try scope.admit?()
    do { return try call(store.engine()) } catch let error as StoreError where error.code == .recordDamaged {
      throw report(error)
    }
  }

  /// Runs a caller's block. Damage that it met is reported even if the block caught the error.
  fileprivate func performBlock<Result>(_ call: (Engine, inout StoreError?) throws -> Result) throws -> Result
  {
    var damage: StoreError?
    defer { if let damage { report(damage) } }
    return try perform { engine in
      do { return try call(engine, &damage) } catch  where error.has(.recordDamaged) {
        damage = nil
        throw error
      }
    }
  }

  /// Gives the error to throw. Where reads are logged, so is one that met damage.
  @discardableResult
  private func report(_ damage: StoreError) -> StoreError {
    if let onDamage = scope.onDamage, let address = try? scope.address(of: damage.key ?? "") {
      return onDamage(address, damage)
    }
    try? store.engine().logReads(
      [.tampering(damage, userID: scope.owner, action: "access_refused")], as: scope.readLogging)
    return damage
  }

  /// A small write, which shares its sync with those of other threads.
  func writeInGroup<Result: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Result) throws
    -> Result?
  {
    let (write, result) = groupWrite(body)
    try perform { try $0.commitQueue.submit(to: $0, write) }
    return result.withLock { $0 }
  }

  func writeInGroup<Result: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Result) async throws
    -> Result?
  {
    // A session's hooks may block, so they need a thread.
    guard scope.admit == nil, scope.onDamage == nil else {
      return try await offload { try writeInGroup(body) }
    }
    let (write, result) = groupWrite(body)
    let engine = try store.engine()
    do { try await engine.commitQueue.submit(to: engine, write) } catch let damage as StoreError
      where damage.code == .recordDamaged
    {
      throw try await offload { report(damage) }
    }
    return result.withLock { $0 }
  }

  func isSmall(_ json: Data) -> Bool { json.count <= store.options.tuning.streamingBytes / 2 }

  private func groupWrite<Result: Sendable>(
    _ body: @escaping @Sendable (Transaction) throws -> Result
  ) -> (CommitQueue.Write, Locked<Result?>) {
    let result = Locked<Result?>(nil)
    let write: CommitQueue.Write = { [scope] workspace in
      let value = try Transaction.run(in: workspace, scope: scope, body)
      result.withLock { $0 = value }
    }
    return (write, result)
  }
}

extension RecordStore {
  /// How values are encoded.
  public var coding: RecordCoding { access.store.options.coding }

  /// The record with its revision and document, or nil if there is none.
  public func record(forKey key: String) throws -> Record? {
    let access = access
    return try access.perform { engine in
      let record = try engine.read { view in
        try engine.requireKnownSchema(of: view)
        return try view.catalog.entity(at: access.scope.address(of: key, in: view.catalog)).map {
          Record($0, document: try engine.document(of: $0), coding: engine.options.coding)
        }
      }
      if let record, access.scope.readLogging != .never {
        try engine.logReads(
          [access.scope.event(.dataAccessed, keys: [record.key])], as: access.scope.readLogging)
      }
      return record
    }
  }

  /// What the catalog knows of a record, or nil if there is none.
  public func info(forKey key: String) throws -> RecordInfo? { try browse { try $0.info(forKey: key) } }

  /// The records whose keys start with `prefix`, in byte order. For the next page, pass the last key as `after`.
  public func list(withPrefix prefix: String = "", after key: String? = nil, limit: Int? = nil) throws
    -> [RecordInfo]
  {
    try browse { try $0.list(withPrefix: prefix, after: key, limit: limit) }
  }

  /// Saves a JSON document byte for byte and durably, and returns the record's new revision. With
  /// `ifRevision` it saves only if the record is at that revision, 0 meaning absent.
  @discardableResult
  public func saveJSON(_ json: Data, forKey key: String, ifRevision revision: UInt64? = nil) throws -> UInt64
  {
    let save = try Transaction.saving(json, forKey: key, ifRevision: revision)
    return try (access.isSmall(json) ? access.writeInGroup(save) : transaction(save)) ?? 0
  }

  /// Deletes a record durably; false if there was none. `ifRevision` is as for saving. Copies of it may
  /// stay in the store, sealed, until that is closed: `erase(keys:)` removes them at once.
  @discardableResult
  public func delete(forKey key: String, ifRevision revision: UInt64? = nil) throws -> Bool {
    try access.writeInGroup { try $0.delete(forKey: key, ifRevision: revision) } ?? false
  }

  /// Runs `body` as one transaction: returning commits it durably, throwing undoes it. One transaction
  /// runs at a time across all processes, with readers beside it.
  public func transaction<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
    let access = access
    return try access.performBlock { engine, damage in
      try engine.transact { workspace in
        try Transaction.run(in: workspace, scope: access.scope) { transaction in
          defer { damage = transaction.damage }
          return try body(transaction)
        }
      }
    }
  }

  /// Runs `body` on the records as they stand now. Writers go on meanwhile, unseen by it.
  public func snapshot<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
    let access = access
    return try access.performBlock { engine, damage in
      let held = try HeldView(engine)
      let snapshot = Snapshot(engine: engine, view: held.view, scope: access.scope)
      let result = Swift.Result { try body(snapshot) }
      damage = snapshot.damage
      withExtendedLifetime(held) {}
      try snapshot.end()
      return try result.get()
    }
  }

  /// Deletes records in one transaction, then removes every copy of them from the store: their files,
  /// index entries and journal copies. If one does not exist, nothing is erased.
  ///
  /// If the removal fails after the commit, the error says so. The same call again, or the next change
  /// to the store by any process, finishes it.
  ///
  /// What remains is their keys in the audit log, earlier backups, and older copies of the directory.
  public func erase(keys: [String]) throws {
    let access = access
    try access.perform { engine in
      try engine.transact { workspace in
        try engine.requireKnownSchema(of: workspace.view)
        try access.scope.confirm?(workspace.catalog)
        var seen: Set<Address> = []
        let addresses = try keys.map(access.scope.address).filter { seen.insert($0).inserted }
        for address in addresses where try !workspace.erase(address) {
          throw StoreError.recordNotFound(address.key)
        }
        try workspace.log(access.scope.event(.dataErased, keys: addresses.map(\.key)))
      }
      try engine.finishErasure()
    }
  }

  /// A short look at the catalog, which holds no files in place.
  private func browse<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
    let access = access
    return try access.perform { engine in
      try engine.read { try body(Snapshot(engine: engine, view: $0, scope: access.scope)) }
    }
  }
}
