import FoundationEssentials

/// Something that records can be read from: a store, a snapshot or a transaction.
///
/// Absent means nil. A record that is damaged, or does not fit its type, is always an error.
public protocol RecordReader {
  /// The record with its revision and document, or nil if there is none.
  func record(forKey key: String) throws -> Record?

  /// What the catalog knows of a record, or nil if there is none.
  func info(forKey key: String) throws -> RecordInfo?

  /// The records whose keys start with `prefix`, in byte order. For the next page, pass the last key as `after`.
  func list(withPrefix prefix: String, after key: String?, limit: Int?) throws -> [RecordInfo]
}

/// Something that records can be written to: a store or a transaction.
public protocol RecordWriter: RecordReader {
  /// How values are encoded.
  var coding: RecordCoding { get }

  /// Saves a JSON document byte for byte, and returns the record's new revision.
  ///
  /// With `ifRevision` it saves only if the record is at that revision, 0 meaning absent, and otherwise
  /// throws ``StoreError/Code/revisionConflict``.
  @discardableResult
  func saveJSON(_ json: Data, forKey key: String, ifRevision revision: UInt64?) throws -> UInt64

  /// Deletes a record; false if there was none. `ifRevision` is as for saving.
  @discardableResult
  func delete(forKey key: String, ifRevision revision: UInt64?) throws -> Bool
}

extension RecordReader {
  /// The value under `key`, or nil if there is none. A record that cannot be read is an error, never nil.
  ///
  /// ```swift
  /// let profile = try store.load(Profile.self, forKey: "child.profile.1")
  /// ```
  ///
  /// - Throws: `recordDamaged` if its file is missing or was altered; `typeMismatch` if it does not decode as
  ///   `type`; or `invalidKey`.
  public func load<Value: Decodable>(_ type: Value.Type, forKey key: String) throws -> Value? {
    try record(forKey: key)?.decode(type)
  }

  /// The document under `key`, byte for byte as it was saved, or nil if there is none.
  public func loadJSON(forKey key: String) throws -> Data? { try record(forKey: key)?.json }

  /// Whether there is a record under `key`.
  public func exists(forKey key: String) throws -> Bool { try info(forKey: key) != nil }

  /// The keys that start with `prefix`, in byte order. For the next page, pass the last one as `after`.
  public func keys(withPrefix prefix: String = "", after key: String? = nil, limit: Int? = nil) throws
    -> [String]
  {
    try list(withPrefix: prefix, after: key, limit: limit).map(\.key)
  }
}

extension RecordWriter {
  /// Saves a value as JSON, and returns the record's new revision. On a store it survives a power cut once
  /// the call has returned; in a transaction, once that has.
  ///
  /// With `ifRevision` it saves only if the record is at that revision, 0 meaning absent.
  ///
  /// ```swift
  /// let revision = try store.save(profile, forKey: "child.profile.1")
  /// try store.save(edited, forKey: "child.profile.1", ifRevision: revision)
  /// ```
  ///
  /// - Throws: `revisionConflict`, `uniqueViolation`, `invalidKey`, `limitExceeded`, `busy` or `diskFull`,
  ///   which leave the old value. After `syncFailed` the record is the old or the new one, never a mixture.
  @discardableResult
  public func save(_ value: some Encodable, forKey key: String, ifRevision revision: UInt64? = nil) throws
    -> UInt64
  {
    try saveJSON(coding.encode(value, key: key), forKey: key, ifRevision: revision)
  }
}
