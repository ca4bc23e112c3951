import Formats

// The calls of a store, which have the full descriptions, run these on a snapshot.
extension Snapshot {
  /// The records that a query asks for, with the cursor for the next page.
  public func find(_ query: Query) throws -> QueryResults<Record> {
    var records: [Record] = []
    let search = try deliver(query) { records.append($0) }
    return QueryResults(
      values: records, cursor: search.resumption.map(search.query.cursor), notes: try search.notes())
  }

  /// Hands over each record that a query asks for, in bounded memory, and returns the notes on the search.
  /// Where reads are logged, a record is logged before it is handed over.
  @discardableResult
  public func forEachRecord(matching query: Query, _ body: (Record) throws -> Void) throws -> [QueryNote] {
    try deliver(query, body).notes()
  }

  /// How many records a query would return.
  public func count(_ query: Query) throws -> Int { try tally(query, as: Summary()).groups.first?.count ?? 0 }

  /// Counts and measures the records that a query would return.
  public func summarize(_ query: Query, as summary: Summary) throws -> QueryResults<Summary.Group> {
    let (groups, search) = try tally(query, as: summary)
    return QueryResults(values: groups, cursor: nil, notes: try search.notes())
  }

  /// How a query would be carried out. It reads no record.
  public func explain(_ query: Query) throws -> QueryPlan { QueryPlan(try search(query).lookups) }

  /// How a summary would be worked out. It reads no record.
  public func explain(_ query: Query, as summary: Summary) throws -> QueryPlan {
    QueryPlan(try search(query, summarizing: summary).lookups)
  }

  /// The place in a query's order that a record has now, to go on behind it. Without a sort the record need
  /// not exist. The cursor holds the record's sort values, so that counts as reading it.
  public func cursor(for query: Query, after key: String) throws -> QueryCursor {
    try cursor(for: query, after: key, isHandedOver: true)
  }

  /// A cursor that is only used shows no more of a record under the prefix than the search's own entry says.
  package func cursor(for query: Query, after key: String, isHandedOver: Bool) throws -> QueryCursor {
    let prepared = try PreparedQuery(query, coding: opened.options.coding)
    guard !query.order.isEmpty else {
      return prepared.cursor(at: Bytes(try RecordKey.normalizedPrefix(key).utf8))
    }
    guard let entity = try catalog().entity(at: scope.address(of: key, in: catalog())) else {
      throw StoreError.recordNotFound(key)
    }
    let (key, json) = (entity.address.key, JSONValue(try noteDamage { try document(of: entity) }))
    if isHandedOver || !key.utf8.starts(with: prepared.prefix.utf8) { try noteReads(of: [key]) }
    return prepared.cursor(at: prepared.ordering.position(of: .document(json, key: key), key: key.utf8))
  }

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
    _ = try deliver(Query(prefix: prefix, where: filters, limit: limit), body)
  }

  /// How many records under `prefix` meet every filter. Where reads are logged, the search and the number are.
  public func count(withPrefix prefix: String = "", where filters: [Filter]) throws -> Int {
    try count(Query(prefix: prefix, where: filters))
  }

  /// How such a search would be carried out. It reads no record.
  public func explain(withPrefix prefix: String = "", where filters: [Filter]) throws -> QueryPlan {
    try explain(Query(prefix: prefix, where: filters))
  }

  /// For work that hands no document to a caller, such as erasing. It logs the search, but no read.
  @discardableResult
  package func forEachMatch(of query: Query, _ body: (Entity, JSONValue) throws -> Void) throws -> [QueryNote]
  {
    let search = try search(query)
    try logSearch(.dataSearched, details: SearchLog.details(of: search.query))
    try search.forEachBatch { matches in for match in matches { try body(match.entity, match.document) } }
    return try search.notes()
  }

  private func deliver(_ query: Query, _ body: (Record) throws -> Void) throws -> Search {
    let search = try search(query)
    try logSearch(.dataSearched, details: SearchLog.details(of: search.query))
    try search.forEachBatch { matches in
      try noteReads(of: matches.map(\.entity.address.key))
      try logReads()
      for match in matches {
        try body(Record(match.entity, document: match.text, coding: opened.options.coding))
      }
    }
    return search
  }

  /// The search is logged even if it fails, since the failure may tell something too.
  private func tally(_ query: Query, as summary: Summary) throws -> (groups: [Summary.Group], search: Search)
  {
    let search = try search(query, summarizing: summary)
    var summarizer = Summarizer(summary, of: search.query)
    let outcome = Result {
      if search.query.isPaged {
        try search.forEachBatch { matches in for match in matches { summarizer.add(match.subject) } }
      } else {
        try search.forEachMatch { subject, _ in summarizer.add(subject) }
      }
      return try summarizer.groups()
    }
    var details = SearchLog.details(of: search.query)
    if case .success(let groups) = outcome, summary.grouping == nil {
      details["counted"] = String(groups.first?.count ?? 0)
    }
    try logSearch(.dataAccessed, details: details)
    let groups = try outcome.get()
    search.evidence.add(summarizer.evidence)
    return (groups, search)
  }

  private func search(_ query: Query, summarizing summary: Summary? = nil) throws -> Search {
    var query = query
    if summary != nil, query.limit == nil, query.cursor == nil { query.order = [] }
    let prepared = try PreparedQuery(query, summarizing: summary?.fields ?? [], coding: opened.options.coding)
    return try Search(prepared, in: self)
  }

  private func logSearch(_ type: AuditEventType, details: [String: String]) throws {
    try opened.logReads([scope.event(type, keys: [], details: details)], as: scope.readLogging)
  }
}
