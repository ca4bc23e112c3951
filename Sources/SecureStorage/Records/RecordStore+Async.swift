import FoundationEssentials

// These twins are written by hand, since they do more than run the blocking call on another thread. Values
// are coded on the caller's side, so they need not be `Sendable`.
extension RecordStore {
  /// The value under `key`, or nil if there is none.
  public nonisolated(nonsending) func load<Value: Decodable>(_ type: Value.Type, forKey key: String)
    async throws -> Value?
  {
    try await record(forKey: key)?.decode(type)
  }

  /// The document under `key`, byte for byte as it was saved, or nil if there is none.
  public func loadJSON(forKey key: String) async throws -> Data? { try await record(forKey: key)?.json }

  /// Whether there is a record under `key`.
  public func exists(forKey key: String) async throws -> Bool { try await info(forKey: key) != nil }

  /// The keys that start with `prefix`, in byte order. For the next page, pass the last one as `after`.
  public func keys(withPrefix prefix: String = "", after key: String? = nil, limit: Int? = nil) async throws
    -> [String]
  {
    try await list(withPrefix: prefix, after: key, limit: limit).map(\.key)
  }

  /// Saves a value as JSON, durably, and returns the record's new revision. With `ifRevision` it saves
  /// only if the record is at that revision, 0 meaning absent.
  @discardableResult
  public nonisolated(nonsending) func save(
    _ value: some Encodable, forKey key: String, ifRevision revision: UInt64? = nil
  ) async throws -> UInt64 {
    try await saveJSON(coding.encode(value, key: key), forKey: key, ifRevision: revision)
  }

  /// Saves a JSON document byte for byte and durably, and returns the record's new revision. Saves from
  /// many tasks at once share one fsync.
  @discardableResult
  public func saveJSON(_ json: Data, forKey key: String, ifRevision revision: UInt64? = nil) async throws
    -> UInt64
  {
    guard access.isSmall(json) else {
      return try await offload { try saveJSON(json, forKey: key, ifRevision: revision) }
    }
    return try await access.writeInGroup(Transaction.saving(json, forKey: key, ifRevision: revision)) ?? 0
  }

  /// Deletes a record durably; false if there was none.
  @discardableResult
  public func delete(forKey key: String, ifRevision revision: UInt64? = nil) async throws -> Bool {
    try await access.writeInGroup { try $0.delete(forKey: key, ifRevision: revision) } ?? false
  }

  /// Runs `body` as one transaction: returning commits it durably, throwing undoes it. The block is not
  /// `async`, so nothing can suspend halfway through.
  public func transaction<Result: Sendable>(_ body: @escaping @Sendable (Transaction) throws -> Result)
    async throws -> Result
  {
    try await offload { try transaction(body) }
  }

  /// Runs `body` on the records as they stand now. Writers go on meanwhile, unseen by it.
  public func snapshot<Result: Sendable>(_ body: @escaping @Sendable (Snapshot) throws -> Result) async throws
    -> Result
  {
    try await offload { try snapshot(body) }
  }

  /// The records whose keys start with `prefix`, in byte order and bounded memory, as they stand when
  /// the iteration begins.
  public func records(withPrefix prefix: String = "") -> RecordSequence {
    RecordSequence(access: access, prefix: prefix)
  }
}
