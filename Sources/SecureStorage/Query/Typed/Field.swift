import FoundationEssentials

/// A field of a model's JSON, with the type of its value.
///
/// ```swift
/// extension Reading {
///   static let child = Field<Reading, UUID>("child")
///   static let at = Field<Reading, Date>("at")
/// }
/// let recent = Reading.child == id && Reading.at >= since
/// ```
///
/// A value is encoded with the store's coding before it is compared, and must come out as a scalar.
public struct Field<Model, Value>: Sendable {
  /// A dotted path, with the names that the JSON has.
  public let path: String

  /// Names a field.
  public init(_ path: String) { self.path = path }

  /// The field is present and not null.
  public var exists: Condition<Model> { Condition(Filter(exists: path)) }
}

/// A ``Filter`` for records of one model.
public struct Condition<Model>: Sendable {
  /// The same condition for calls that know no model.
  public let filter: Filter

  /// Takes a filter as it is.
  public init(_ filter: Filter) { self.filter = filter }

  /// Both hold.
  public static func && (left: Self, right: Self) -> Self { Self(left.filter && right.filter) }
  /// At least one holds.
  public static func || (left: Self, right: Self) -> Self { Self(left.filter || right.filter) }
  /// The condition does not hold.
  public static prefix func ! (condition: Self) -> Self { Self(!condition.filter) }
}

extension Field where Value: Encodable & Sendable {
  /// The field has the value. `nil` matches a field that is null or absent.
  public static func == (field: Self, value: Value) -> Condition<Model> { field.compared(.equal, value) }
  /// The opposite of `==`.
  public static func != (field: Self, value: Value) -> Condition<Model> { field.compared(.notEqual, value) }
  /// The field has a lower value, as it is encoded.
  public static func < (field: Self, value: Value) -> Condition<Model> { field.compared(.less, value) }
  /// The field has a lower value, or the same.
  public static func <= (field: Self, value: Value) -> Condition<Model> {
    field.compared(.lessOrEqual, value)
  }
  /// The field has a higher value, as it is encoded.
  public static func > (field: Self, value: Value) -> Condition<Model> { field.compared(.greater, value) }
  /// The field has a higher value, or the same.
  public static func >= (field: Self, value: Value) -> Condition<Model> {
    field.compared(.greaterOrEqual, value)
  }

  /// The field has one of the values.
  public func isIn(_ values: some Sequence<Value>) -> Condition<Model> { Condition(Filter(path, in: values)) }

  private func compared(_ comparison: Filter.Comparison, _ value: Value) -> Condition<Model> {
    Condition(Filter(path, comparison, Filter.Value(encoding: value)))
  }
}

/// A value that holds text to search: a `String`, an optional one, or an array of them.
public protocol SearchableText {}
extension String: SearchableText {}
extension Optional: SearchableText where Wrapped: SearchableText {}
extension Array: SearchableText where Element: SearchableText {}

extension Field where Value: SearchableText {
  /// The text has this part, ignoring case and accents.
  public func contains(_ text: String) -> Condition<Model> { Condition(Filter(path, contains: text)) }
  /// The whole text is this, ignoring case and accents. `%` stands for any run of characters.
  public func like(_ pattern: String) -> Condition<Model> { Condition(Filter(path, like: pattern)) }
  /// Each of the words begins some word of the text, ignoring case and accents.
  public func matches(_ words: String) -> Condition<Model> { Condition(Filter(path, matches: words)) }
}

extension Field where Value: Collection {
  /// One element of the array meets all of `condition`.
  public func hasElement(where condition: Condition<Value.Element>) -> Condition<Model> {
    Condition(Filter(path, hasElement: condition.filter))
  }

  /// One element of the array is this value.
  public func hasElement(_ value: Value.Element) -> Condition<Model>
  where Value.Element: Encodable & Sendable {
    Condition(Filter(path, .equal, Filter.Value(encoding: value)))
  }
}
