import Formats
import FoundationEssentials

/// What to work out over the records that a query finds.
///
/// ```swift
/// let summary = Summary(by: .init("at", per: .day), measuring: [.average("score")])
/// for day in try await store.summarize(Query(prefix: "reading/"), as: summary) {
///   print(day.key?.text ?? "no date", day.count, day.measures[0]?.number ?? .nan)
/// }
/// ```
public struct Summary: Sendable {
  /// A stretch of the calendar.
  public enum Period: String, Sendable {
    case day, month, year
  }

  /// How records are put into groups. A record with several values counts in the group of each.
  public struct Grouping: Sendable {
    /// A dotted path.
    public let field: String
    /// With one, the field is a date and the groups are such as `2024-03-10`, `2024-03` or `2024`.
    public let period: Period?
    /// Where days begin. With nil a date counts as the record writes it, and a number in UTC.
    public let timeZone: TimeZone?

    /// Makes a grouping; each parameter sets the property of its name.
    public init(_ field: String, per period: Period? = nil, in timeZone: TimeZone? = nil) {
      self.field = field
      self.period = period
      self.timeZone = timeZone
    }
  }

  /// A figure over all the values of one field.
  public struct Measure: Sendable {
    enum Kind: Sendable {
      case sum, average, minimum, maximum
    }

    let kind: Kind
    /// A dotted path.
    public let field: String

    /// The sum of the numbers, and of the texts that spell one. It is exact up to 38 digits.
    public static func sum(_ field: String) -> Measure { Measure(kind: .sum, field: field) }
    /// The mean of the same.
    public static func average(_ field: String) -> Measure { Measure(kind: .average, field: field) }
    /// The value that sorts first.
    public static func minimum(_ field: String) -> Measure { Measure(kind: .minimum, field: field) }
    /// The value that sorts last.
    public static func maximum(_ field: String) -> Measure { Measure(kind: .maximum, field: field) }
  }

  /// A text, a number or a truth value.
  public struct Scalar: Sendable, Equatable {
    /// The value as JSON. Equal numbers are spelled alike.
    public let json: Data

    /// A text's content, or else the JSON.
    public var text: String {
      String(decoding: JSONValue(trusted: Bytes(json)).stringBytes ?? Bytes(json), as: UTF8.self)
    }
    /// Nil unless it is a number, or a text that spells one.
    public var number: Double? { JSONValue(trusted: Bytes(json)).numberSpelling == nil ? nil : Double(text) }
  }

  /// The figures of one group. Groups come in the order of their keys.
  public struct Group: Sendable, Equatable {
    /// What its records have in common. Nil for those without a value, and if there is no grouping.
    public let key: Scalar?
    /// How many records it has.
    public let count: Int
    /// One for each measure; nil where the group has no such value.
    public let measures: [Scalar?]
  }

  /// With nil there is exactly one group, even if it is empty.
  public var grouping: Grouping?
  /// What is worked out for each group, beside its count.
  public var measures: [Measure]

  /// Makes a summary; each parameter sets the property of its name.
  public init(by grouping: Grouping? = nil, measuring measures: [Measure] = []) {
    self.grouping = grouping
    self.measures = measures
  }

  /// The grouping's field comes last.
  var fields: [String] { measures.map(\.field) + [grouping?.field].compactMap { $0 } }
}
