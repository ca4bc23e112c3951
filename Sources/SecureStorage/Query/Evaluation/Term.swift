import Formats

/// A value of a field as bytes that sort as the values do: a tag for its type, then its content.
/// Filters and indexes both work on terms, which is why they cannot disagree.
struct Term: Hashable, Sendable {
  /// The values are part of the format.
  enum Tag: UInt8 {
    case null = 1
    case bool = 2
    case number = 3
    case text = 4
    /// The number that a text spells, so that ranges work on the cells of a CSV file.
    case numericText = 5
    /// In an index, marks a record whose field has several values.
    case several = 6
  }

  let tag: Tag
  var content: Bytes = []

  static func text(_ text: String) -> Term {
    let isASCII = text.utf8.allSatisfy { $0 < 0x80 }
    return Term(
      tag: .text, content: Bytes((isASCII ? text : text.nfc).utf8))
  }

  /// From a JSON string's content, which half a surrogate pair keeps from being UTF-8.
  static func text(_ bytes: Bytes) -> Term {
    guard bytes.contains(where: { $0 >= 0x80 }), case let text = String(decoding: bytes, as: UTF8.self),
      text.utf8.elementsEqual(bytes)
    else { return Term(tag: .text, content: bytes) }
    return .text(text)
  }

  static func bool(_ value: Bool) -> Term { Term(tag: .bool, content: [value ? 1 : 0]) }

  static func number(_ value: Int64) -> Term {
    Term(tag: .number, content: sortableNumber(Bytes(String(value).utf8)) ?? [])
  }

  /// Whether it is a number, or the number that a text spells.
  var isNumber: Bool { tag == .number || tag == .numericText }

  /// None for an object, and two for a text that spells a number.
  static func terms(of value: JSONValue) -> [Term] {
    switch value.kind {
    case .object, .array: return []
    case .null: return [Term(tag: .null)]
    case .bool: return [.bool(value.bool == true)]
    case .number: return sortableNumber(value.bytes).map { [Term(tag: .number, content: $0)] } ?? []
    case .string: return terms(ofText: value.stringBytes ?? [])
    }
  }

  static func terms(ofText bytes: Bytes) -> [Term] {
    sortableNumber(bytes).map { [.text(bytes), Term(tag: .numericText, content: $0)] } ?? [.text(bytes)]
  }

  /// A decimal number of any length, exactly: its sign, then its exponent, then its digits. Nil if the
  /// text is no number. Leading zeros and a plus sign are allowed.
  static func sortableNumber(_ text: Bytes) -> Bytes? {
    var rest = text[...]
    func take(_ byte: Unicode.Scalar) -> Bool { rest.first == UInt8(ascii: byte) && rest.popFirst() != nil }
    func takeSign() -> Int64 { take("+") || !take("-") ? 1 : -1 }
    func takeDigits() -> ArraySlice<UInt8>? {
      let digits = rest.prefix { $0 &- 0x30 < 10 }
      rest = rest.dropFirst(digits.count)
      return digits.isEmpty ? nil : digits
    }

    let sign = takeSign()
    guard let whole = takeDigits(), let fraction = take(".") ? takeDigits() : [] else { return nil }
    var exponent: Int64 = 0
    if take("e") || take("E") {
      let sign = takeSign()
      guard let digits = takeDigits() else { return nil }
      exponent = sign * digits.reduce(0) { min($0 * 10 + Int64($1 - 0x30), largestExponent) }
    }
    guard rest.isEmpty else { return nil }

    var digits = (whole + fraction).drop { $0 == 0x30 }
    exponent += Int64(digits.count - fraction.count)
    while digits.last == 0x30 { digits.removeLast() }
    guard !digits.isEmpty else { return [2] }
    var magnitude = Bytes()
    magnitude.append(integer: exponent ^ .min)
    magnitude.append(contentsOf: digits)
    // Inverted, a greater magnitude sorts first; the last byte puts -1 after -1.5.
    return sign > 0 ? [3] + magnitude : [1] + magnitude.map { ~$0 } + [0xFF]
  }

  private static let largestExponent: Int64 = 100_000_000_000_000_000
}
