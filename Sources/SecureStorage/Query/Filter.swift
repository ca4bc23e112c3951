import Formats

/// A condition on one field of a record, such as `Filter("address.city", .equal, "Leeds")`.
///
/// The field is a dotted path. At an array a number picks one element and a name goes on in each, and
/// the filter holds if it does for any of the values found.
public struct Filter: Sendable {
  /// How a field is compared with a value.
  public struct Comparison: Sendable, Hashable {
    fileprivate let symbol: String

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
    /// What it equals.
    fileprivate let equals: [Term]
    /// What it has an order with.
    fileprivate let bounds: [Term]

    /// JSON's `null`.
    public static let null: Self = Self(word: "null")

    /// A text, which is compared in NFC and in byte order, and only with texts.
    public init(_ text: String) { self.init(equals: [.text(text)], bounds: [.text(text)]) }
    /// A whole number.
    public init(_ number: some BinaryInteger) { self.init(word: String(number)) }
    /// A number, as its shortest decimal spelling.
    public init(_ number: Double) {
      self.init(word: number.isInfinite ? "\(number < 0 ? "-" : "")1e999" : "\(number)")
    }
    /// A truth value.
    public init(_ truth: Bool) { self.init(word: String(truth)) }
    /// A text.
    public init(stringLiteral text: String) { self.init(text) }
    /// A whole number.
    public init(integerLiteral number: Int) { self.init(number) }
    /// A number.
    public init(floatLiteral number: Double) { self.init(number) }
    /// A truth value.
    public init(booleanLiteral truth: Bool) { self.init(truth) }
  }

  let field: String
  fileprivate let comparison: Comparison
  fileprivate let value: Value

  /// Makes a filter. A malformed field is refused when the filter is used.
  public init(_ field: String, _ comparison: Comparison, _ value: Value) {
    self.field = field
    self.comparison = comparison
    self.value = value
  }

  /// Reads a filter such as `age>=18`, `name.family=Smith` or `zip="00123"`. The comparisons are
  /// `=`, `!=`, `<`, `<=`, `>` and `>=`. A value in double quotes is a text and nothing else.
  public init(parsing expression: String) throws {
    let bytes = Bytes(expression.utf8)
    let symbols = ["==", "!=", "<=", ">=", "=", "<", ">"]
    var offset = 0
    while offset < bytes.count {
      if let symbol = symbols.first(where: { bytes[offset...].starts(with: $0.utf8) }) {
        let (field, value) = (Self.trimmed(bytes[..<offset]), Self.trimmed(bytes[(offset + symbol.count)...]))
        guard !["<", ">", "="].contains(value.prefix(1)) else { break }
        self.init(field, Comparison(symbol: symbol == "==" ? "=" : symbol), try Value(typed: value))
        _ = try Condition(self)
        return
      }
      offset += bytes[offset] == UInt8(ascii: "\\") ? 2 : 1
    }
    throw StoreError.invalidFilter("A filter is a field, one of = != < <= > >=, and a value.")
  }

  private static func trimmed(_ bytes: ArraySlice<UInt8>) -> String {
    var bytes = bytes.drop { $0 == 0x20 }
    while bytes.last == 0x20 { bytes.removeLast() }
    return String(decoding: bytes, as: UTF8.self)
  }
}

extension Filter.Value {
  private init(equals: [Term], bounds: [Term]) {
    self.equals = equals
    self.bounds = bounds
  }

  /// `007` equals only that text, but in a range it is the number 7.
  private init(word: String) {
    let (text, json) = (Term.text(word), try? JSONValue(validating: Bytes(word.utf8)))
    let typed = json.flatMap { $0.kind == .string ? nil : Term.terms(of: $0) } ?? []
    let numbers = Term.sortableNumber(Bytes(word.utf8)).map {
      [Term(tag: .number, content: $0), Term(tag: .numericText, content: $0)]
    }
    self.init(equals: typed + [text], bounds: numbers ?? (typed.isEmpty ? [text] : typed))
  }

  fileprivate init(typed text: String) throws {
    if text.utf8.first == UInt8(ascii: "\"") {
      guard let quoted = (try? JSONValue(validating: Bytes(text.utf8)))?.string else {
        throw StoreError.invalidFilter("A value that starts with a double quote must be one JSON string.")
      }
      self.init(quoted)
    } else if text.utf8.count >= 2, text.utf8.first == 0x27, text.utf8.last == 0x27 {
      self.init(String(decoding: text.utf8.dropFirst().dropLast(), as: UTF8.self))
    } else {
      self.init(word: text)
    }
  }
}

/// A filter made ready for use.
struct Condition: Sendable {
  let path: JSONPath
  let comparison: Filter.Comparison
  /// A term of the field is compared with the one of these that has its tag.
  let operands: [Term]
  /// For a term below, at and above its operand.
  private let accepts: (below: Bool, same: Bool, above: Bool)

  init(_ filter: Filter) throws {
    path = try JSONPath(field: filter.field)
    comparison = filter.comparison
    let symbol = comparison.symbol
    accepts = (symbol.hasPrefix("<"), symbol.hasSuffix("="), symbol.hasPrefix(">"))
    operands = accepts.below || accepts.above ? filter.value.bounds : filter.value.equals
  }

  var isLowerBound: Bool { accepts.above }
  var isUpperBound: Bool { accepts.below }

  func holds(in document: JSONValue) -> Bool {
    document.containsValue(at: path) { Term.terms(of: $0).contains(where: isAccepted) }
      != (comparison == .notEqual)
  }

  private func isAccepted(_ term: Term) -> Bool {
    guard let operand = operands.first(where: { $0.tag == term.tag }) else { return false }
    let order = compareBytes(term.content, operand.content)
    return order < 0 ? accepts.below : order > 0 ? accepts.above : accepts.same
  }
}

extension JSONPath {
  init(field: String) throws {
    guard let path = JSONPath(field) else {
      throw StoreError.invalidFilter(
        "A field is one or more names with dots between them, none of them empty.")
    }
    self = path
  }
}

extension StoreError {
  /// It quotes nothing, since a filter's value is content.
  fileprivate static func invalidFilter(_ message: String) -> StoreError {
    StoreError(.invalidArgument, message, hint: "Write it like 'address.city=Leeds' or 'age>=18'.")
  }
}
