/// A ``Query`` on a ``RecordCollection``. Narrowing it reads nothing, and gives a new query.
///
/// ```swift
/// let timeline = readings.filter(Reading.child == id).sorted(by: Reading.at, .descending)
/// let page = try await timeline.page(size: 50, after: earlier?.cursor)
/// for try await latest in timeline.limit(50).values { show(latest) }
/// ```
///
/// A record that matches but does not fit the model is an error, `typeMismatch`, and is never passed over.
public struct ModelQuery<Model: Codable & Sendable, Source: RecordReader> {
  let source: Source
  /// The same query for calls that know no model.
  public private(set) var query: Query
  private let lender: any SnapshotLender<Source>

  init(source: Source, query: Query, lender: some SnapshotLender<Source>) {
    self.source = source
    self.lender = lender
    self.query = query
  }

  /// Only the records that also meet this condition.
  public func filter(_ condition: Condition<Model>) -> Self {
    changed { $0.filters.append(condition.filter) }
  }

  /// Sorted by a field. A further call sorts the records that tie in the fields before it.
  public func sorted<Value>(by field: Field<Model, Value>, _ direction: Query.Direction = .ascending) -> Self
  {
    changed { $0.order.append(Query.Order(field: field.path, direction: direction)) }
  }

  /// Only the first `count` records, also for counting and measuring.
  public func limit(_ count: Int) -> Self { changed { $0.limit = count } }

  /// The values, all from one moment, with the notes on the search.
  public func fetch() throws -> QueryResults<Model> { try rows().converted(\.value) }

  /// The same with the key and revision of each value.
  public func rows() throws -> QueryResults<ModelRecord<Model>> {
    try reading { try $0.find(query) }.converted {
      ModelRecord(key: $0.key, revision: $0.revision, value: try $0.decode())
    }
  }

  /// The first value, or nil if nothing matches.
  public func first() throws -> Model? { try limit(min(query.limit ?? 1, 1)).fetch().first }

  /// Up to `size` values from behind the cursor of an earlier page, or with nil from the start.
  public func page(size: Int, after cursor: QueryCursor? = nil) throws -> QueryResults<Model> {
    try limit(size).after(cursor).fetch()
  }

  /// Only the records behind the cursor of an earlier result.
  public func after(_ cursor: QueryCursor?) -> Self { changed { $0.cursor = cursor } }

  /// How many records match.
  public func count() throws -> Int { try reading { try $0.count(query) } }

  /// A figure over the records that match, such as `.average(of: Reading.score)`.
  public func measure<Value>(_ measure: Measure<Model, Value>) throws -> Figure<Value> {
    try reading { snapshot in
      let groups = try snapshot.summarize(query, as: Summary(measuring: measure.measures))
      let value = try groups.first.flatMap { try measure.value($0, snapshot.opened.options.coding) }
      return Figure(value: value, count: groups.first?.count ?? 0, notes: groups.notes)
    }
  }

  /// The same for each group, such as `by: .day(of: Reading.at)`. Groups come in the order of their keys.
  public func measure<Value, Key>(_ measure: Measure<Model, Value>, by grouping: Grouping<Model, Key>) throws
    -> QueryResults<GroupFigure<Key, Value>>
  {
    try reading { snapshot in
      let coding = snapshot.opened.options.coding
      var query = query
      if grouping.grouping.period != nil { query.numericDates = Query.NumericDates(of: coding) }
      let summary = Summary(by: grouping.grouping, measuring: measure.measures)
      return try snapshot.summarize(query, as: summary).converted { group in
        GroupFigure(
          key: try group.key.map { try coding.decode(Key.self, from: $0.json, key: query.prefix) },
          value: try measure.value(group, coding), count: group.count)
      }
    }
  }

  /// How the query would be carried out. It reads no record.
  public func explain() throws -> QueryPlan { try reading { try $0.explain(query) } }

  private func changed(_ change: (inout Query) -> Void) -> Self {
    var result = self
    change(&result.query)
    return result
  }

  private func reading<Output>(_ body: (Snapshot) throws -> Output) throws -> Output {
    try lender.lend(from: source, body)
  }
}

/// Runs a block on a snapshot of some source of records.
protocol SnapshotLender<Source>: Sendable {
  associatedtype Source

  func lend<Output>(from source: Source, _ body: (Snapshot) throws -> Output) throws -> Output
}

struct NewSnapshot<Source: RecordStore>: SnapshotLender {
  func lend<Output>(from source: Source, _ body: (Snapshot) throws -> Output) throws -> Output {
    try source.snapshot(body)
  }
}

struct SameSnapshot<Source: Snapshot>: SnapshotLender {
  func lend<Output>(from source: Source, _ body: (Snapshot) throws -> Output) throws -> Output {
    try body(source)
  }
}

extension ModelQuery: Sendable where Source: Sendable {}

/// A value with the key and revision of its record.
public struct ModelRecord<Model: Sendable>: Sendable, Identifiable {
  /// The record's key.
  public let key: String
  /// Pass it as `ifRevision` to save only if nobody else has meanwhile.
  public let revision: UInt64
  /// The document as a value.
  public let value: Model

  /// The same as ``key``.
  public var id: String { key }
}

extension ModelRecord: Equatable where Model: Equatable {}
