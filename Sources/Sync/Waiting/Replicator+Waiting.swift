import FoundationEssentials

extension Replicator {
  /// The changes from other devices that this store holds back. It writes nothing.
  public func waitingChanges() throws -> [WaitingChange] {
    try reading { try $0.waitingChanges(in: nil) }
  }

  /// Takes a record that waits because it is in an older version of the app's model, as `convert` rewrites it.
  /// The closure gets the document and its version, and must not call the store. Other devices get the result.
  ///
  /// ```swift
  /// for change in try replicator.waitingChanges() where change.cause == .schema {
  ///   try replicator.convert(key: change.key, owner: change.owner) { json, version in try upgrade(json, from: version) }
  /// }
  /// ```
  ///
  /// - Throws: `conflictNotFound` if no such record waits; `newerSchema` if it is in a later version, which only an
  ///   update of the app helps; or what `convert` throws. Nothing is changed then.
  public func convert(key: String, owner: UUID? = nil, _ convert: (Data, Int) throws -> Data) throws {
    let address = Address(.record, owner: owner, key: try RecordKey.normalized(key))
    try writing { syncStore in
      try syncStore.replicate { replica in
        try replica.takeNotes()
        guard try replica.tables.waitingHeads(of: address).contains(where: { $0.cause == .schema }),
          let change = try replica.tables.waitingChange(at: address)
        else {
          throw StoreError(
            .conflictNotFound, "No record \"\(address.key)\" waits to be converted.",
            hint: "Check the list of waiting changes.", key: address.key)
        }
        try syncStore.opened.logReads(
          [AuditEvent(.dataAccessed, userID: owner, keys: [address.key])],
          as: store.options.logsReads ? .immediate : .never)
        try replica.convert(change) { Bytes(try convert(Data($0), $1)) }
        try replica.transaction.log(
          AuditEvent(.dataModified, userID: owner, keys: [address.key], details: ["converted": "true"]))
      }
    }
  }
}

extension Replica {
  fileprivate func convert(_ change: Change, by convert: (Bytes, Int) throws -> Bytes) throws {
    let old = try currentVersions(of: change.address)
    var (set, contents) = (try merged(change, into: old), change.contents)
    for version in set.versionsWithContent {
      guard let from = version.schema, from != schema else { continue }
      guard from < schema else { throw StoreError.newerSchema(from, than: schema) }
      let converted = try convert(content(of: version, at: change.address, given: contents), from)
      try converted.withUnsafeBytes(Transaction.validate)
      let new = addVersion(to: &set, isDeletion: false, continuing: version, isMigration: true) {
        $0 != version
      }
      contents[new.name] = converted
    }
    try stopWaiting(at: change.address)
    try install(set, at: change.address, given: contents)
    try track(set, replacing: old, at: change.address)
    try resolveClashes { _ in false }
  }
}
