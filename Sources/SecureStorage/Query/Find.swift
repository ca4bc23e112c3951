import Formats

/// How a search is carried out. It changes only the speed, never the result.
public struct QueryPlan: Sendable, Equatable {
  /// The index that narrows the search. With nil, every record under the prefix is read, on all cores.
  public let index: Index?
}

extension Snapshot {
  /// The records under `prefix` that meet every filter, in byte order of their keys.
  public func find(withPrefix prefix: String = "", where filters: [Filter], limit: Int? = nil) throws
    -> [Record]
  {
    var records: [Record] = []
    try forEachRecord(withPrefix: prefix, where: filters, limit: limit) { records.append($0) }
    return records
  }

  /// Hands over each record that meets every filter, holding only a batch of documents at a time.
  /// Where reads are logged, the search is logged first, and so are the keys that are handed over.
  public func forEachRecord(
    withPrefix prefix: String = "", where filters: [Filter], limit: Int? = nil,
    _ body: (Record) throws -> Void
  ) throws {
    let search = try Search(in: self, prefix: prefix, filters: filters)
    try opened.logReads([search.event(.dataSearched)], as: scope.readLogging)
    try search.run(limit: limit ?? .max) { records in
      try noteReads(of: records.map(\.key))
      try logReads()
      try records.forEach(body)
    }
  }

  /// How many records under `prefix` meet every filter. Without a filter it opens no record. Where reads
  /// are logged, the search and the number are.
  public func count(withPrefix prefix: String = "", where filters: [Filter]) throws -> Int {
    let search = try Search(in: self, prefix: prefix, filters: filters)
    let count = Result { try search.count() }
    var event = search.event(.dataAccessed)
    if case .success(let count) = count { event.details["counted"] = String(count) }
    try opened.logReads([event], as: scope.readLogging)
    return try count.get()
  }

  /// How such a search would be carried out. It reads no record.
  public func explain(withPrefix prefix: String = "", where filters: [Filter]) throws -> QueryPlan {
    QueryPlan(index: try Search(in: self, prefix: prefix, filters: filters).lookup?.index.definition)
  }
}

extension RecordStore {
  /// The records under `prefix` that meet every filter, in byte order of their keys. It uses an index if
  /// one fits, and otherwise reads every record under the prefix.
  ///
  /// ```swift
  /// let adults = try store.find(withPrefix: "Patient/", where: [Filter("age", .greaterOrEqual, 18)])
  /// ```
  public func find(withPrefix prefix: String = "", where filters: [Filter], limit: Int? = nil) throws
    -> [Record]
  {
    try snapshot { try $0.find(withPrefix: prefix, where: filters, limit: limit) }
  }

  /// How many records under `prefix` meet every filter.
  public func count(withPrefix prefix: String = "", where filters: [Filter]) throws -> Int {
    try snapshot { try $0.count(withPrefix: prefix, where: filters) }
  }

  /// How such a search would be carried out. It reads no record.
  public func explain(withPrefix prefix: String = "", where filters: [Filter]) throws -> QueryPlan {
    try snapshot { try $0.explain(withPrefix: prefix, where: filters) }
  }
}

private struct Search {
  private static let batchCount: Int = 2048

  private let snapshot: Snapshot
  private let catalog: Catalog
  private let prefix: String
  private let conditions: [Condition]
  private let fields: [String]
  let lookup: IndexLookup?

  init(in snapshot: Snapshot, prefix: String, filters: [Filter]) throws {
    self.snapshot = snapshot
    self.prefix = try RecordKey.normalizedPrefix(prefix)
    catalog = try snapshot.catalog()
    conditions = try filters.map(Condition.init)
    fields = filters.map(\.field)
    let indexes = try snapshot.opened.indexes.all(in: snapshot.base)
    lookup = IndexLookup.best(of: indexes.sound, prefix: self.prefix, conditions: conditions)
  }

  func event(_ type: AuditEventType) -> AuditEvent {
    snapshot.scope.event(type, keys: [], details: SearchLog.details(prefix: prefix, fields: fields))
  }

  func count() throws -> Int {
    var count = 0
    guard conditions.isEmpty else {
      try run(limit: .max) { count += $0.count }
      return count
    }
    try snapshot.scope.records(in: catalog, prefix: prefix).each { _ in
      count += 1
      if count.isMultiple(of: Self.batchCount) { try Cancellation.check() }
    }
    return count
  }

  /// A damaged record is an error, since nobody can tell whether it matches.
  func run(limit: Int, _ deliver: ([Record]) throws -> Void) throws {
    let (opened, scope) = (snapshot.opened, snapshot.scope)
    let candidates =
      try lookup?.records(in: catalog, scope: scope, prefix: prefix)
      ?? scope.records(in: catalog, prefix: prefix)
    let match: @Sendable (Entity, ArraySlice<UInt8>) -> Record? = { [conditions] entity, document in
      let json = JSONValue(document)
      return conditions.allSatisfy { $0.holds(in: json) }
        ? Record(entity, document: document, coding: opened.options.coding) : nil
    }
    var remaining = limit
    while remaining > 0, case let batch = try candidates.nextBatch(limit: Self.batchCount),
      !batch.isEmpty
    {
      var records: [Record] = []
      for outcome in try snapshot.reader.mapDocuments(of: batch, match) where records.count < remaining {
        if let record = try snapshot.noteDamage(outcome.get) { records.append(record) }
      }
      remaining -= records.count
      try deliver(records)
    }
  }
}
