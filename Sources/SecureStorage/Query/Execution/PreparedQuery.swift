import Formats
import FoundationEssentials

/// A query that has been checked and made ready for use on one store.
struct PreparedQuery: Sendable {
  let prefix: String
  /// All must hold.
  let conditions: [Matcher]
  let ordering: Ordering
  let limit: Int?
  /// The position that the records must come after.
  let start: Bytes?
  let numericDates: Query.NumericDates?
  let fields: FieldList
  /// The fields that a summary reads.
  let summarized: [QueryField]
  private let orderNames: [String]

  init(_ query: Query, summarizing summarized: [String] = [], coding: RecordCoding) throws {
    var compiler = FilterCompiler(coding: coding, numericDates: query.numericDates)
    prefix = try RecordKey.normalizedPrefix(query.prefix)
    conditions = try query.filters.flatMap { try compiler.matcher(for: $0.node).conjuncts }
    ordering = Ordering(
      fields: try query.order.map { (try compiler.fields.scalarField($0.field), $0.direction == .descending) }
    )
    self.summarized = try summarized.map { try compiler.fields.scalarField($0) }
    for name in query.shownFields { _ = try compiler.fields.field(name) }
    (fields, limit, numericDates) = (compiler.fields, query.limit.map { max($0, 0) }, query.numericDates)
    orderNames = query.order.map { ($0.direction == .descending ? "-" : "+") + $0.field }
    if let cursor = query.cursor, cursor.order != orderNames {
      throw StoreError(
        .invalidArgument, "The cursor belongs to a query with another order.",
        hint: "Start again from the first page.")
    }
    start = query.cursor.map { Bytes($0.position) }
  }

  /// Whether it asks for a part of the matches, which the order decides.
  var isPaged: Bool { limit != nil || start != nil }

  /// The fields whose values are needed of each match.
  var valuePaths: [JSONPath] { ordering.fields.map(\.field.path) + summarized.map(\.path) }

  func matches(_ subject: Subject, _ evidence: inout Evidence) -> Bool {
    fields.look(at: subject, &evidence)
    return conditions.allSatisfy { $0.holds(for: subject, &evidence) }
  }

  func position(of match: Search.Match) -> Bytes {
    ordering.position(of: match.subject, key: match.entity.address.key.utf8)
  }

  func isPastStart(_ position: Bytes) -> Bool { start.map { compareBytes(position, $0) > 0 } ?? true }

  func cursor(at position: Bytes) -> QueryCursor { QueryCursor(order: orderNames, position: Data(position)) }
}
