extension RecordStore {
  /// The records that a query asks for, all from one moment.
  ///
  /// ```swift
  /// var query = Query(prefix: "visit/", order: [.descending("start")], limit: 50)
  /// repeat {
  ///   let page = try store.find(query)
  ///   show(try page.map { try $0.decode(Visit.self) })
  ///   query.cursor = page.cursor
  /// } while query.cursor != nil
  /// ```
  ///
  /// It uses an index if one helps, and otherwise reads every record under the prefix. Where reads are
  /// logged, the log gets the prefix, the fields and the keys that are returned, but no value.
  ///
  /// - Throws: ``StoreError``: `invalidArgument` for a malformed filter or a cursor of another order,
  ///   `typeMismatch` for a value that is no scalar, and `recordDamaged` if a record that had to be read is.
  public func find(_ query: Query) throws -> QueryResults<Record> { try snapshot { try $0.find(query) } }

  /// How many records a query would return. It opens none if there is no filter, or if an index covers them.
  public func count(_ query: Query) throws -> Int { try snapshot { try $0.count(query) } }

  /// Counts and measures the records that a query would return, in groups. See ``Summary``.
  ///
  /// The groups are held in memory, but no record is. Where reads are logged, the prefix and fields are.
  public func summarize(_ query: Query, as summary: Summary) throws -> QueryResults<Summary.Group> {
    try snapshot { try $0.summarize(query, as: summary) }
  }

  /// How a query would be carried out. It reads no record.
  public func explain(_ query: Query) throws -> QueryPlan { try snapshot { try $0.explain(query) } }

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
