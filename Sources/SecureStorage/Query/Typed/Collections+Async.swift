// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension RecordCollection where Source: RecordStore {
  /// The value under `key`, or nil if there is none.
  public func load(_ key: String) async throws -> Model? { try await offload { try load(key) } }

  /// Saves a value, and returns the record's new revision.
  @discardableResult
  public func save(_ value: Model, forKey key: String, ifRevision revision: UInt64? = nil) async throws
    -> UInt64
  {
    try await all.source.save(value, forKey: own(key), ifRevision: revision)
  }

  /// Deletes a record; false if there was none.
  @discardableResult
  public func delete(_ key: String, ifRevision revision: UInt64? = nil) async throws -> Bool {
    try await all.source.delete(forKey: own(key), ifRevision: revision)
  }

  /// Loads a value, changes it and saves it, in one transaction, and returns the new value.
  @discardableResult
  public func update(_ key: String, _ change: @escaping @Sendable (inout Model) throws -> Void) async throws
    -> Model
  {
    try await offload { try update(key, change) }
  }
}

extension RecordCollection where Source == SecureStore {
  /// Adds an index on one or more fields. False if the very same index exists already.
  @discardableResult
  public func addIndex<each Value>(
    _ name: String, on fields: repeat Field<Model, each Value>, isUnique: Bool = false
  )
    async throws -> Bool
  {
    let index = index(name, on: repeat each fields, isUnique: isUnique)
    return try await all.source.addIndex(index)
  }

  /// Adds an index of the words in a field. False if the very same index exists already.
  @discardableResult
  public func addIndex(_ name: String, wordsOf field: Field<Model, some SearchableText>) async throws -> Bool
  {
    try await all.source.addIndex(Index(name, prefix: prefix, wordsOf: field.path))
  }
}

extension ModelQuery where Source: RecordStore {
  /// The values, all from one moment, with the notes on the search.
  public func fetch() async throws -> QueryResults<Model> { try await offload { try fetch() } }

  /// The same with the key and revision of each value.
  public func rows() async throws -> QueryResults<ModelRecord<Model>> { try await offload { try rows() } }

  /// The first value, or nil if nothing matches.
  public func first() async throws -> Model? { try await offload { try first() } }

  /// Up to `size` values from behind the cursor of an earlier page, or with nil from the start.
  public func page(size: Int, after cursor: QueryCursor? = nil) async throws -> QueryResults<Model> {
    try await offload { try page(size: size, after: cursor) }
  }

  /// How many records match.
  public func count() async throws -> Int { try await offload { try count() } }

  /// A figure over the records that match.
  public func measure<Value>(_ measure: Measure<Model, Value>) async throws -> Figure<Value> {
    try await offload { try self.measure(measure) }
  }

  /// The same for each group.
  public func measure<Value, Key>(_ measure: Measure<Model, Value>, by grouping: Grouping<Model, Key>)
    async throws
    -> QueryResults<GroupFigure<Key, Value>>
  {
    try await offload { try self.measure(measure, by: grouping) }
  }

  /// How the query would be carried out. It reads no record.
  public func explain() async throws -> QueryPlan { try await offload { try explain() } }
}
