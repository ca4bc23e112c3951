/// A condition on a record, such as `Filter("address.city", .equal, "Leeds")`.
///
/// A field is a dotted path. At an array a number picks one element and a name goes on in each, and a
/// filter holds if it does for any of the values found. Filters combine with `&&`, `||` and `!`.
///
/// ```swift
/// let recent = Filter("at", .greaterOrEqual, since) && Filter("note", matches: "loud bus")
/// let low = try Filter(expression: "component[code = 8480-6 and value < 90]")
/// ```
///
/// A malformed field, an empty text or a value that is no scalar is refused when the filter is used.
public struct Filter: Sendable {
  /// How a field is compared with a value.
  public struct Comparison: Sendable, Hashable {
    let symbol: String

    /// The field has the value.
    public static let equal: Self = Self(symbol: "=")
    /// The opposite of ``equal``, so it also holds where the field is absent.
    public static let notEqual: Self = Self(symbol: "!=")
    /// The field has a lower value.
    public static let less: Self = Self(symbol: "<")
    /// The field has a lower value, or the same.
    public static let lessOrEqual: Self = Self(symbol: "<=")
    /// The field has a higher value.
    public static let greater: Self = Self(symbol: ">")
    /// The field has a higher value, or the same.
    public static let greaterOrEqual: Self = Self(symbol: ">=")
  }

  /// What a field is compared with. A number, a truth value or null also equals a text of its spelling.
  public struct Value: Sendable, ExpressibleByStringInterpolation, ExpressibleByIntegerLiteral,
    ExpressibleByFloatLiteral, ExpressibleByBooleanLiteral
  {
    enum Content: Sendable {
      case text(String)
      /// Written without quotes, so that it may be a number, a date, a truth value or null.
      case word(String)
      /// Waits for the coding of the store that it is used on.
      case encodable(any Encodable & Sendable)
    }

    let content: Content

    /// JSON's `null`.
    public static let null: Self = Self(content: .word("null"))

    init(content: Content) { self.content = content }

    /// A text, which is compared in NFC and in byte order, and only with texts.
    public init(_ text: String) { content = .text(text) }
    /// A whole number.
    public init(_ number: some BinaryInteger) { content = .word(String(number)) }
    /// A number, as its shortest decimal spelling.
    public init(_ number: Double) {
      content = .word(number.isInfinite ? "\(number < 0 ? "-" : "")1e999" : "\(number)")
    }
    /// A truth value.
    public init(_ truth: Bool) { content = .word(String(truth)) }
    /// Any value that the store's coding writes as a scalar, such as a `Date`, a `UUID` or an enum. `nil`
    /// equals a field that is null or absent.
    public init(encoding value: some Encodable & Sendable) {
      switch value {
      case let text as String: self.init(text)
      case let number as Double: self.init(number)
      default: self.init(content: .encodable(value))
      }
    }
    /// A text.
    public init(stringLiteral text: String) { self.init(text) }
    /// A whole number.
    public init(integerLiteral number: Int) { self.init(number) }
    /// A number.
    public init(floatLiteral number: Double) { self.init(number) }
    /// A truth value.
    public init(booleanLiteral truth: Bool) { self.init(truth) }
  }

  indirect enum Node: Sendable {
    /// Holds if the comparison does with any of the values.
    case compare(field: String, Comparison, [Value])
    case exists(field: String)
    case text(field: String, TextTest.Kind, String)
    case element(field: String, Node)
    case mentions(String)
    case all([Node])
    case any([Node])
    case not(Node)
  }

  let node: Node

  init(_ node: Node) { self.node = node }

  /// Compares a field with a value.
  public init(_ field: String, _ comparison: Comparison, _ value: Value) {
    node = .compare(field: field, comparison, [value])
  }

  /// Compares a field with any value that encodes as a scalar. See ``Value/init(encoding:)``.
  public init(_ field: String, _ comparison: Comparison, _ value: some Encodable & Sendable) {
    self.init(field, comparison, Value(encoding: value))
  }

  /// The field equals one of the values.
  public init(_ field: String, in values: some Sequence<some Encodable & Sendable>) {
    node = .compare(field: field, .equal, values.map { Value(encoding: $0) })
  }

  /// The field is present and not null.
  public init(exists field: String) { node = .exists(field: field) }

  /// The field's text has this part, ignoring case and accents.
  public init(_ field: String, contains text: String) { node = .text(field: field, .contains, text) }

  /// The field's whole text is this, ignoring case and accents. `%` stands for any run of characters.
  public init(_ field: String, like pattern: String) { node = .text(field: field, .like, pattern) }

  /// Each of the words begins some word of the field's text, ignoring case and accents.
  public init(_ field: String, matches words: String) { node = .text(field: field, .matches, words) }

  /// One element of the array meets all of `filter`, whose fields are those of the element.
  public init(_ field: String, hasElement filter: Filter) { node = .element(field: field, filter.node) }

  /// The key or any text of the record holds this whole: `Patient/4` is not in `Patient/42`.
  public init(mentions text: String) { node = .mentions(text) }

  /// Every filter holds, which is so if there is none.
  public init(all filters: [Filter]) {
    node = .all(filters.flatMap { if case .all(let parts) = $0.node { parts } else { [$0.node] } })
  }

  /// At least one of the filters holds.
  public init(any filters: [Filter]) {
    node = .any(filters.flatMap { if case .any(let parts) = $0.node { parts } else { [$0.node] } })
  }

  /// Both hold.
  public static func && (left: Filter, right: Filter) -> Filter { Filter(all: [left, right]) }
  /// At least one holds.
  public static func || (left: Filter, right: Filter) -> Filter { Filter(any: [left, right]) }
  /// The filter does not hold.
  public static prefix func ! (filter: Filter) -> Filter { Filter(.not(filter.node)) }
}
