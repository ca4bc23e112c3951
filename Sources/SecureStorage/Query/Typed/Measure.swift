import FoundationEssentials

/// A figure to work out over the records of a ``ModelQuery``.
public struct Measure<Model, Value: Sendable>: Sendable {
  /// None for a count.
  let measures: [Summary.Measure]
  let value: @Sendable (Summary.Group, RecordCoding) throws -> Value?
}

extension Measure where Value == Int {
  /// How many records there are.
  public static var count: Self { Self(measures: []) { group, _ in group.count } }
}

extension Measure where Value == Double {
  /// The sum of a field's numbers. It is 0 if there are none.
  public static func sum<Number>(of field: Field<Model, Number>) -> Self {
    Self(measures: [.sum(field.path)]) { group, _ in group.measures[0]?.number ?? 0 }
  }

  /// The mean of a field's numbers. Records without one do not count.
  public static func average<Number>(of field: Field<Model, Number>) -> Self {
    Self(measures: [.average(field.path)]) { group, _ in group.measures[0]?.number }
  }
}

extension Measure where Value: Decodable {
  /// The value that sorts first.
  public static func minimum(of field: Field<Model, Value>) -> Self { Self(decoding: .minimum(field.path)) }
  /// The value that sorts last.
  public static func maximum(of field: Field<Model, Value>) -> Self { Self(decoding: .maximum(field.path)) }

  private init(decoding measure: Summary.Measure) {
    self.init(measures: [measure]) { group, coding in
      try group.measures[0].map { try coding.decode(Value.self, from: $0.json, key: measure.field) }
    }
  }
}

/// How the records of a ``ModelQuery`` are put into groups.
public struct Grouping<Model, Key: Decodable & Sendable>: Sendable {
  let grouping: Summary.Grouping

  /// One group for each value of a field.
  public static func value(of field: Field<Model, Key>) -> Self {
    Self(grouping: Summary.Grouping(field.path))
  }
}

extension Grouping where Key == String {
  /// Groups such as `2024-03-10`. Without a time zone a date counts as it is stored, by default in UTC.
  public static func day<Value>(of field: Field<Model, Value>, in timeZone: TimeZone? = nil) -> Self {
    Self(grouping: Summary.Grouping(field.path, per: .day, in: timeZone))
  }

  /// Groups such as `2024-03`.
  public static func month<Value>(of field: Field<Model, Value>, in timeZone: TimeZone? = nil) -> Self {
    Self(grouping: Summary.Grouping(field.path, per: .month, in: timeZone))
  }

  /// Groups such as `2024`.
  public static func year<Value>(of field: Field<Model, Value>, in timeZone: TimeZone? = nil) -> Self {
    Self(grouping: Summary.Grouping(field.path, per: .year, in: timeZone))
  }
}

/// What a ``Measure`` came to.
public struct Figure<Value: Sendable>: Sendable {
  /// Nil if no record has a value to measure.
  public let value: Value?
  /// How many records matched.
  public let count: Int
  /// Why the result may not be what was meant.
  public let notes: [QueryNote]
}

/// What a ``Measure`` came to in one group.
public struct GroupFigure<Key: Sendable, Value: Sendable>: Sendable {
  /// Nil for the records that have no value to be grouped by.
  public let key: Key?
  /// Nil if no record of the group has a value to measure.
  public let value: Value?
  /// How many records the group has.
  public let count: Int
}

extension Figure: Equatable where Value: Equatable {}
extension GroupFigure: Equatable where Key: Equatable, Value: Equatable {}
