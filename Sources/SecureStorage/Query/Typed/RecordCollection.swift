/// The records under a prefix, as values of one `Codable` model.
///
/// ```swift
/// let readings = store.collection(Reading.self, prefix: "reading/")
/// try await readings.save(reading, forKey: "reading/1")
/// try await readings.update("reading/1") { $0.score = 3 }
/// let latest = try await readings.filter(Reading.child == id).sorted(by: Reading.at, .descending).page(size: 50)
/// ```
///
/// `Source` is where it came from. On a store or session each call stands alone, and has an `async` form.
/// On a snapshot or transaction the calls block, and the collection is valid only inside the block.
/// Keys are whole keys, which must start with the prefix.
public struct RecordCollection<Model: Codable & Sendable, Source: RecordReader> {
  /// Every record of the collection, in byte order of the keys.
  public let all: ModelQuery<Model, Source>

  /// What the keys start with.
  public var prefix: String { all.query.prefix }

  /// The records that meet a condition.
  public func filter(_ condition: Condition<Model>) -> ModelQuery<Model, Source> { all.filter(condition) }

  /// Every record, sorted by a field.
  public func sorted<Value>(by field: Field<Model, Value>, _ direction: Query.Direction = .ascending)
    -> ModelQuery<Model, Source>
  {
    all.sorted(by: field, direction)
  }

  /// The value under `key`, or nil if there is none.
  public func load(_ key: String) throws -> Model? { try all.source.load(Model.self, forKey: own(key)) }

  func own(_ key: String) throws -> String {
    guard try RecordKey.normalized(key).utf8.starts(with: RecordKey.normalizedPrefix(prefix).utf8) else {
      throw StoreError(
        .invalidKey, "The key \"\(key)\" is outside the collection \"\(prefix)\".",
        hint: "Give the whole key, starting with the prefix.", key: key)
    }
    return key
  }

  private func update(_ key: String, in transaction: Transaction, _ change: (inout Model) throws -> Void)
    throws -> Model
  {
    guard let record = try transaction.record(forKey: own(key)) else { throw StoreError.recordNotFound(key) }
    try record.requireNoFile()
    var value = try record.decode(Model.self)
    try change(&value)
    try transaction.save(value, forKey: key)
    return value
  }
}

extension RecordCollection: Sendable where Source: Sendable {}

extension RecordCollection where Source: RecordWriter {
  /// Saves a value, and returns the record's new revision. With `ifRevision` it saves only if the record is
  /// at that revision, 0 meaning absent.
  @discardableResult
  public func save(_ value: Model, forKey key: String, ifRevision revision: UInt64? = nil) throws -> UInt64 {
    try all.source.save(value, forKey: own(key), ifRevision: revision)
  }

  /// Deletes a record; false if there was none. `ifRevision` is as for saving.
  @discardableResult
  public func delete(_ key: String, ifRevision revision: UInt64? = nil) throws -> Bool {
    try all.source.delete(forKey: own(key), ifRevision: revision)
  }
}

extension RecordCollection where Source: RecordStore {
  /// Loads a value, changes it and saves it, in one transaction, and returns the new value. No write of any
  /// task or process comes in between. As in a save, fields that the model lacks are dropped.
  ///
  /// - Throws: `recordNotFound` if there is no such record, or what `change` throws. Nothing is saved then.
  @discardableResult
  public func update(_ key: String, _ change: (inout Model) throws -> Void) throws -> Model {
    try all.source.transaction { try update(key, in: $0, change) }
  }
}

extension RecordCollection where Source == Transaction {
  /// Loads a value, changes it and saves it, and returns the new value.
  @discardableResult
  public func update(_ key: String, _ change: (inout Model) throws -> Void) throws -> Model {
    try update(key, in: all.source, change)
  }
}

extension RecordCollection where Source == SecureStore {
  /// Adds an index on one or more fields, for every owner's records. Put first the fields that are asked
  /// to equal something, and last the one that is sorted by. False if the very same index exists already.
  @discardableResult
  public func addIndex<each Value>(
    _ name: String, on fields: repeat Field<Model, each Value>, isUnique: Bool = false
  )
    throws -> Bool
  {
    try all.source.addIndex(index(name, on: repeat each fields, isUnique: isUnique))
  }

  /// Adds an index of the words in a field, for `matches`. False if the very same index exists already.
  @discardableResult
  public func addIndex(_ name: String, wordsOf field: Field<Model, some SearchableText>) throws -> Bool {
    try all.source.addIndex(Index(name, prefix: prefix, wordsOf: field.path))
  }

  func index<each Value>(_ name: String, on fields: repeat Field<Model, each Value>, isUnique: Bool) -> Index
  {
    var paths: [String] = []
    for field in repeat each fields { paths.append(field.path) }
    return Index(name, prefix: prefix, fields: paths, isUnique: isUnique)
  }
}

extension RecordStore {
  /// The records under `prefix`, as values of a model.
  public func collection<Model>(_ model: Model.Type, prefix: String) -> RecordCollection<Model, Self> {
    RecordCollection(all: ModelQuery(source: self, query: Query(prefix: prefix), lender: NewSnapshot<Self>()))
  }
}

extension RecordReader where Self: Snapshot {
  /// The records under `prefix`, as values of a model.
  public func collection<Model>(_ model: Model.Type, prefix: String) -> RecordCollection<Model, Self> {
    RecordCollection(
      all: ModelQuery(source: self, query: Query(prefix: prefix), lender: SameSnapshot<Self>()))
  }
}
