import FoundationEssentials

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
  package func perform<Result>(_ call: (OpenStore) throws -> Result) throws -> Result {
    try scope.policy?.admit(isActivity: scope.countsAsActivity)
    do { return try call(store.opened()) } catch let error as StoreError where error.code == .recordDamaged {
      throw report(error)
    } catch let error as StoreError where scope.policy?.grants != nil {
      throw try refusal(error)
    }
  }

  /// Gives the error for a user to see. A change that was not theirs to make is logged, and so is a clash in a
  /// unique index, which can tell of a record that they may not read.
  private func refusal(_ error: StoreError) throws -> StoreError {
    if [.accessDenied, .uniqueViolation, .held].contains(error.code), let key = error.key {
      try store.log(scope.event(.changeRefused, keys: [key], details: ["reason": error.code.name]))
    }
    guard error.code == .held else { return error }
    // A hold's name may say what a case is about.
    return StoreError(
      .held, "A legal hold keeps the record\(error.key.map { " \"\($0)\"" } ?? "").",
      hint: "Nothing was changed. Ask the operator.", key: error.key)
  }

  /// Runs a caller's block. Damage that it met is reported even if the block caught the error.
  fileprivate func performBlock<Result>(_ call: (OpenStore, inout StoreError?) throws -> Result) throws
    -> Result
  {
    var damage: StoreError?
    defer { if let damage { report(damage) } }
    return try perform { opened in
      do { return try call(opened, &damage) } catch  where error.has(.recordDamaged) {
        damage = nil
        throw error
      }
    }
  }

  /// Gives the error to throw. Where reads are logged, so is one that met damage.
  @discardableResult
  private func report(_ damage: StoreError) -> StoreError {
    if let policy = scope.policy {
      let granted = try? store.opened().database.read { try scope.withGrants(in: $0) }
      if let address = try? (granted ?? scope).address(of: damage.key ?? "") {
        return policy.report(damage, at: address)
      }
    }
    try? store.opened().logReads(
      [.tampering(damage, userID: scope.user, action: "access_refused")], as: scope.readLogging)
    return damage
  }

  /// A small write, which shares its fsync with those of other threads.
  func writeInGroup<Result: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Result) throws
    -> Result?
  {
    let result = Locked<Result?>(nil)
    try perform { try $0.database.writeInGroup(groupWrite(body, of: $0, into: result)) }
    return result.withLock { $0 }
  }

  func writeInGroup<Result: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Result) async throws
    -> Result?
  {
    // A policy may block, so it needs a thread.
    guard scope.policy == nil else {
      return try await offload { try writeInGroup(body) }
    }
    let (opened, result) = (try store.opened(), Locked<Result?>(nil))
    do { try await opened.database.writeInGroup(groupWrite(body, of: opened, into: result)) } catch let damage
      as StoreError
      where damage.code == .recordDamaged
    {
      throw try await offload { report(damage) }
    }
    return result.withLock { $0 }
  }

  func isSmall(_ json: Data) -> Bool { json.count <= store.options.tuning.streamingBytes / 2 }

  private func groupWrite<Result: Sendable>(
    _ body: @escaping @Sendable (Transaction) throws -> Result, of opened: OpenStore,
    into result: Locked<Result?>
  ) -> @Sendable (WriteTransaction) throws -> Void {
    { [scope] writer in
      let value = try Transaction.run(in: writer, of: opened, scope: scope, body)
      result.withLock { $0 = value }
    }
  }
}

extension RecordStore {
  /// How values are encoded.
  public var coding: RecordCoding { access.store.options.coding }

  /// The record with its revision and document, or nil if there is none.
  public func record(forKey key: String) throws -> Record? {
    let access = access
    return try access.perform { opened in
      let record = try opened.database.read { reader in
        try opened.schema.requireKnown(in: reader)
        let address = try access.scope.withGrants(in: reader).address(of: key, in: reader.catalog)
        return try reader.catalog.entity(at: address).map { entity in
          let stored = try reader.document(of: entity)
          let document = try access.scope.privateKeys?.open(stored, of: entity) ?? stored
          return Record(entity, document: document, coding: opened.options.coding)
        }
      }
      if let record, access.scope.readLogging != .never {
        try opened.logReads(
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
  ///
  /// ```swift
  /// try store.saveJSON(Data(#"{"name":"Ada"}"#.utf8), forKey: "Patient/7", ifRevision: 0)
  /// ```
  ///
  /// - Throws: ``StoreError``, such as for a document that is not JSON or ``StoreError/Code/revisionConflict``.
  ///   Nothing has changed then, unless the code is ``StoreError/Code/syncFailed``.
  @discardableResult
  public func saveJSON(_ json: Data, forKey key: String, ifRevision revision: UInt64? = nil) throws -> UInt64
  {
    let save = try Transaction.saving(json, forKey: key, ifRevision: revision)
    return try (access.isSmall(json) ? access.writeInGroup(save) : transaction(save)) ?? 0
  }

  /// Deletes a record durably, and returns false if there was none. Encrypted copies may stay in the store
  /// until it is closed: `erase(keys:)` removes them at once.
  ///
  /// ```swift
  /// try store.delete(forKey: "draft.1")
  /// ```
  ///
  /// - Throws: `revisionConflict` if `ifRevision` is not the record's revision; `invalidKey`; or `busy`.
  @discardableResult
  public func delete(forKey key: String, ifRevision revision: UInt64? = nil) throws -> Bool {
    try access.writeInGroup { try $0.delete(forKey: key, ifRevision: revision) } ?? false
  }

  /// Runs `body` as one transaction: returning commits it durably, throwing undoes it. One transaction
  /// runs at a time across all processes, with readers beside it.
  ///
  /// Reads in `body` see its own writes. Use only the transaction that it is given, and only inside it.
  ///
  /// ```swift
  /// try store.transaction { transaction in
  ///   let visits = try transaction.load(Int.self, forKey: "visits") ?? 0
  ///   try transaction.save(visits + 1, forKey: "visits")
  /// }
  /// ```
  ///
  /// - Throws: What `body` throws; `busy` if another writer does not finish in time; `readOnly`; or
  ///   `diskFull`. Nothing is changed then. After `syncFailed` all of it is committed or none.
  public func transaction<Result>(_ body: (Transaction) throws -> Result) throws -> Result {
    let access = access
    return try access.performBlock { opened, damage in
      try opened.database.write { writer in
        try Transaction.run(in: writer, of: opened, scope: access.scope) { transaction in
          defer { damage = transaction.damage }
          return try body(transaction)
        }
      }
    }
  }

  /// Runs `body` on a consistent, read-only view of the records as they are now. It neither blocks writers
  /// nor sees what they commit meanwhile.
  ///
  /// ```swift
  /// let profiles = try store.snapshot { snapshot in
  ///   try snapshot.keys(withPrefix: "child.").map { try snapshot.load(Profile.self, forKey: $0) }
  /// }
  /// ```
  ///
  /// - Throws: What `body` throws; `locked`; or `closed`. The snapshot cannot be used after `body` returns.
  public func snapshot<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
    let access = access
    return try access.performBlock { opened, damage in
      let snapshot = try Snapshot(opened.database.beginRead(), of: opened, scope: access.scope)
      let result = Swift.Result { try body(snapshot) }
      damage = snapshot.damage
      try snapshot.end()
      return try result.get()
    }
  }

  /// A short look at the catalog, which holds no files in place.
  private func browse<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
    let access = access
    return try access.perform { opened in
      try opened.database.read { try body(Snapshot($0, of: opened, scope: access.scope)) }
    }
  }
}
