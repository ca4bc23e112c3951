import FoundationEssentials

/// Which records are wanted, in which order, and how many. It is a plain value, for any store.
///
/// ```swift
/// var query = Query(prefix: "Observation/", where: [try Filter(expression: "status = final")])
/// query.order = [.descending("effectiveDateTime")]
/// query.limit = 50
/// let page = try await store.find(query)
/// query.cursor = page.cursor
/// ```
public struct Query: Sendable {
  /// Whether the lowest or the highest value comes first.
  public enum Direction: Sendable {
    case ascending, descending
  }

  /// One field to sort by.
  ///
  /// Truth values come first, then numbers and dates, then other texts in byte order. A text that spells
  /// a number counts as one, and times are in the order of their instants. Of several values the one
  /// that would come first counts. Records without a value come last in both directions.
  public struct Order: Sendable, Equatable {
    /// A dotted path.
    public let field: String
    /// Which end comes first.
    public let direction: Direction

    /// The lowest value first.
    public static func ascending(_ field: String) -> Order { Order(field: field, direction: .ascending) }
    /// The highest value first.
    public static func descending(_ field: String) -> Order { Order(field: field, direction: .descending) }
  }

  /// How records write dates as numbers.
  public enum NumericDates: String, Sendable {
    /// Seconds since 2001, as `JSONEncoder` writes a `Date` by default.
    case foundation
    /// Seconds since 1970.
    case unix
    /// Milliseconds since 1970.
    case unixMilliseconds = "unix-ms"
  }

  /// Only records whose keys start with this.
  public var prefix: String
  /// A record must meet all of these.
  public var filters: [Filter]
  /// The fields to sort by, the most important first. Ties, and all records if it is empty, are in byte
  /// order of their keys.
  public var order: [Order]
  /// At most this many records.
  public var limit: Int?
  /// Only the records that come after this place in the order.
  public var cursor: QueryCursor?
  /// Reads numbers as dates where a filter or a grouping asks for a date.
  public var numericDates: NumericDates?
  /// Further fields that the caller will show, so that one which no record has gets a note.
  public var shownFields: [String] = []

  /// Makes a query; each parameter sets the property of its name.
  public init(prefix: String = "", where filters: [Filter] = [], order: [Order] = [], limit: Int? = nil) {
    self.prefix = prefix
    self.filters = filters
    self.order = order
    self.limit = limit
  }
}

/// A place in the order of a query.
///
/// It holds the sort values and the key of a record, so it stays good when that record is changed or
/// deleted: paging neither skips nor repeats a record whose own place stays the same. Those values are
/// not encrypted, so protect an encoded cursor as you would the record.
public struct QueryCursor: Sendable, Hashable, Codable {
  /// The order that the position belongs to.
  let order: [String]
  let position: Data
}

/// What a query found, in its order.
public struct QueryResults<Element>: RandomAccessCollection {
  /// What was found.
  public let values: [Element]
  /// Where the next page starts; nil if the limit cut nothing off. Without a sort, that page may be empty.
  public let cursor: QueryCursor?
  /// Why the result may not be what was meant.
  public let notes: [QueryNote]

  /// The position of the first value.
  public var startIndex: Int { values.startIndex }
  /// The position after the last value.
  public var endIndex: Int { values.endIndex }
  /// The value at a position.
  public subscript(position: Int) -> Element { values[position] }

  func converted<Output>(_ convert: (Element) throws -> Output) rethrows -> QueryResults<Output> {
    QueryResults<Output>(values: try values.map(convert), cursor: cursor, notes: notes)
  }
}

extension QueryResults: Sendable where Element: Sendable {}
extension QueryResults: Equatable where Element: Equatable {}
