import Formats

extension Filter {
  /// Reads one comparison, such as `age>=18`, `name.family=Smith` or `zip="00123"`. The comparisons are
  /// `=`, `!=`, `<`, `<=`, `>` and `>=`. All that follows is the value, and one in quotes is only a text.
  public init(parsing expression: String) throws {
    let bytes = Bytes(expression.utf8)
    var offset = 0
    while offset < bytes.count {
      if let (comparison, length) = Comparison.at(startOf: bytes[offset...]) {
        let (field, value) = (Self.trimmed(bytes[..<offset]), Self.trimmed(bytes[(offset + length)...]))
        guard !["<", ">", "="].contains(value.prefix(1)) else { break }
        _ = try JSONPath(field: field)
        guard let value = Value(typed: value) else {
          throw StoreError.invalidFilter("A value that starts with a double quote must be one JSON string.")
        }
        self.init(field, comparison, value)
        return
      }
      offset += bytes[offset] == UInt8(ascii: "\\") ? 2 : 1
    }
    throw StoreError.invalidFilter("A filter is a field, one of = != < <= > >=, and a value.")
  }

  /// Reads an expression.
  ///
  /// ```
  /// EXPR and EXPR | EXPR or EXPR | not EXPR | (EXPR)
  /// FIELD = VALUE, and != < <= > >=      FIELD in (VALUE, ...)      FIELD exists
  /// FIELD contains TEXT      FIELD like TEXT      FIELD matches WORDS
  /// FIELD[EXPR]              mentions TEXT
  /// ```
  ///
  /// A value that holds spaces goes in quotes. To filter by what a user typed, pass it to another
  /// initializer as a value, and never build an expression from it.
  ///
  /// - Throws: ``StoreError`` with the column of the mistake, or for an expression of more than 64 KiB or
  ///   32 levels.
  public init(expression: String) throws {
    var parser = try FilterParser(expression)
    self.init(try parser.whole())
  }

  private static func trimmed(_ bytes: ArraySlice<UInt8>) -> String {
    var bytes = bytes.drop { $0 == 0x20 }
    while bytes.last == 0x20 { bytes.removeLast() }
    return String(decoding: bytes, as: UTF8.self)
  }
}

extension Filter.Comparison {
  fileprivate static func at(startOf text: ArraySlice<UInt8>) -> (Self, length: Int)? {
    ["==", "!=", "<=", ">=", "=", "<", ">"].first { text.starts(with: $0.utf8) }
      .map { (Self(symbol: $0 == "==" ? "=" : $0), $0.utf8.count) }
  }
}

extension Filter.Value {
  /// Nil if it starts with a double quote but is not one JSON string.
  fileprivate init?(typed text: String) {
    if text.utf8.first == UInt8(ascii: "\"") {
      guard let quoted = (try? JSONValue(validating: Bytes(text.utf8)))?.string else { return nil }
      self.init(quoted)
    } else if text.utf8.count >= 2, text.utf8.first == 0x27, text.utf8.last == 0x27 {
      self.init(String(decoding: text.utf8.dropFirst().dropLast(), as: UTF8.self))
    } else {
      self.init(content: .word(text))
    }
  }

  fileprivate var spelling: String {
    switch content {
    case .text(let text), .word(let text): text
    case .encodable: ""
    }
  }
}

/// Reads an expression by recursive descent. `not` binds more tightly than `and`, and that than `or`.
private struct FilterParser {
  private static let maximumBytes: Int = 64 << 10
  private static let maximumDepth: Int = 32
  private static let punctuation: Bytes = Bytes("=!<>()[],".utf8)

  private let text: Bytes
  private var offset: Int = 0
  private var depth: Int = 0

  init(_ expression: String) throws {
    guard expression.utf8.count <= Self.maximumBytes else {
      throw StoreError(.limitExceeded, "An expression may have at most 64 KiB.", hint: "Split the search.")
    }
    text = Bytes(expression.utf8)
  }

  mutating func whole() throws -> Filter.Node {
    let node = try alternatives()
    guard next == nil else { throw expected("\"and\", \"or\" or the end") }
    return node
  }

  private mutating func alternatives() throws -> Filter.Node {
    var branches = [try conjunction()]
    while take(keyword: "or") { branches.append(try conjunction()) }
    return branches.count == 1 ? branches[0] : .any(branches)
  }

  private mutating func conjunction() throws -> Filter.Node {
    var parts = [try condition()]
    while take(keyword: "and") { parts.append(try condition()) }
    return parts.count == 1 ? parts[0] : .all(parts)
  }

  private mutating func condition() throws -> Filter.Node {
    skipSpace()
    depth += 1
    defer { depth -= 1 }
    guard depth <= Self.maximumDepth else {
      throw StoreError(
        .limitExceeded, "The expression is nested more than 32 deep at \(place).", hint: "Flatten it.")
    }
    if take("(") { return try alternatives(closedBy: ")") }
    if take(prefixKeyword: "not") { return .not(try condition()) }
    if take(prefixKeyword: "mentions") { return .mentions(try searchText(.contains)) }
    let field = try field()
    if take("[") { return .element(field: field, try alternatives(closedBy: "]")) }
    if let (comparison, length) = Filter.Comparison.at(startOf: text[offset...]) {
      offset += length
      return .compare(field: field, comparison, [try value()])
    }
    return take(keyword: "not") ? .not(try namedTest(of: field)) : try namedTest(of: field)
  }

  private mutating func alternatives(closedBy bracket: Unicode.Scalar) throws -> Filter.Node {
    let node = try alternatives()
    guard take(bracket) else { throw expected("\"and\", \"or\" or \"\(bracket)\"") }
    return node
  }

  private mutating func namedTest(of field: String) throws -> Filter.Node {
    if take(keyword: "exists") { return .exists(field: field) }
    for kind in TextTest.Kind.allCases where take(keyword: kind.rawValue) {
      return .text(field: field, kind, try searchText(kind))
    }
    guard take(keyword: "in") else {
      throw expected("one of = != < <= > >= in exists contains like matches")
    }
    guard take("(") else { throw expected("\"(\"") }
    var values = [try value(endingAt: ",)]")]
    while take(",") { values.append(try value(endingAt: ",)]")) }
    guard take(")") else { throw expected("\",\" or \")\"") }
    return .compare(field: field, .equal, values)
  }

  private mutating func field() throws -> String {
    let start = offset
    let name: String
    if next == UInt8(ascii: "\"") {
      name = try value().spelling
    } else {
      while let byte = next, byte > 0x20, !Self.punctuation.contains(byte) {
        offset = min(offset + (byte == UInt8(ascii: "\\") ? 2 : 1), text.count)
      }
      name = String(decoding: text[start..<offset], as: UTF8.self)
    }
    guard JSONPath(name) == nil else { return name }
    offset = start
    throw expected("a field, which is names with dots between them,")
  }

  private mutating func searchText(_ kind: TextTest.Kind) throws -> String {
    skipSpace()
    let (start, spelling) = (offset, try value().spelling)
    guard TextTest(kind, spelling) == nil else { return spelling }
    offset = start
    throw expected(kind == .matches ? "at least one word" : "a text that is not empty")
  }

  private mutating func value(endingAt closers: String = ")]") throws -> Filter.Value {
    skipSpace()
    guard let first = next, !Self.punctuation.contains(first) else { throw expected("a value") }
    var end = offset + 1
    if first == UInt8(ascii: "\"") || first == UInt8(ascii: "'") {
      while end < text.count, text[end] != first {
        end += first == UInt8(ascii: "\"") && text[end] == UInt8(ascii: "\\") ? 2 : 1
      }
      guard end < text.count else { throw mistake("the quote that opens there is not closed") }
      end += 1
    } else {
      while end < text.count, text[end] > 0x20, !closers.utf8.contains(text[end]) { end += 1 }
    }
    guard let value = Filter.Value(typed: String(decoding: text[offset..<end], as: UTF8.self)) else {
      throw mistake("a text in double quotes must be a JSON string")
    }
    offset = end
    return value
  }

  private var next: UInt8? { offset < text.count ? text[offset] : nil }

  private mutating func skipSpace() { while let byte = next, byte <= 0x20 { offset += 1 } }

  private mutating func take(_ character: Unicode.Scalar) -> Bool {
    skipSpace()
    guard next == UInt8(ascii: character) else { return false }
    offset += 1
    return true
  }

  /// A keyword may be in either case.
  private mutating func take(keyword: String) -> Bool {
    skipSpace()
    let word = text[offset...].prefix(keyword.utf8.count + 1)
      .prefix { $0 > 0x20 && !"()]\"'".utf8.contains($0) }
    guard word.lazy.map({ $0 | 0x20 }).elementsEqual(keyword.utf8) else { return false }
    offset += word.count
    return true
  }

  /// Before a comparison, the word is the name of a field.
  private mutating func take(prefixKeyword keyword: String) -> Bool {
    var ahead = self
    guard ahead.take(keyword: keyword) else { return false }
    ahead.skipSpace()
    guard Filter.Comparison.at(startOf: text[ahead.offset...]) == nil else { return false }
    self = ahead
    return true
  }

  private var place: String {
    "column \(text[..<offset].count { $0 & 0xC0 != 0x80 } + 1)" + (next == nil ? ", its end" : "")
  }

  private func expected(_ what: String) -> StoreError { mistake("\(what) is expected") }

  /// It quotes nothing, since a filter's values are content.
  private func mistake(_ cause: String) -> StoreError {
    StoreError(
      .invalidArgument, "The expression has a mistake at \(place): \(cause).",
      hint: #"Write it like: age >= 18 and city = "New York". A value with spaces needs quotes."#)
  }
}

extension JSONPath {
  package init(field: String) throws {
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
