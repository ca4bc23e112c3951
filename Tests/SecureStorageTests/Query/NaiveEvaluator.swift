import Foundation

/// A value whose meaning is written down, so that the naive evaluator parses nothing.
struct Known: Sendable {
  let json: String
  var text: String?
  var number: Double?
  /// The date as it is written, such as [2024, 3], and its instant in hours after 2024-03-10T00:00Z.
  var date: (parts: [Int], hours: Double, isTime: Bool)?

  static func number(_ json: String, _ value: Double) -> Known { Known(json: json, number: value) }
  static func text(_ text: String, number: Double? = nil) -> Known {
    Known(json: "\"\(text)\"", text: text, number: number)
  }
  static func date(_ text: String, _ parts: [Int], _ hours: Double) -> Known {
    Known(json: "\"\(text)\"", text: text, number: Double(text), date: (parts, hours, text.count > 10))
  }

  static let long = String(repeating: "x", count: 300)
  static let all: [Known] = [
    .number("0", 0), .number("1", 1), .number("1.0", 1), .number("-1.5", -1.5), .number("2e1", 20),
    .number("2024", 2024),
    .text("1", number: 1), .text("010", number: 10), .text("99999", number: 99999), .text("a"), .text("ab"),
    .text("b"),
    .text("12th"), .text(long + "a"), .text(long + "b"), Known(json: "true"), Known(json: "false"),
    Known(json: "null"),
    .date("2024", [2024], -1656), .date("2024-03", [2024, 3], -216), .date("2024-03-10", [2024, 3, 10], 0),
    .date("2024-03-09T23:00-05:00", [2024, 3, 9], 4), .date("2024-03-10T04:00Z", [2024, 3, 10], 4),
    .date("2024-03-11T01:00+12:00", [2024, 3, 11], 13), .date("2024-03-10T20:00:00Z", [2024, 3, 10], 20),
  ]

  /// Nil for null.
  var sortKey: SortKey? {
    if let date, date.parts.count > 1 { return SortKey(group: 1, number: 2024, hours: date.hours) }
    if let number { return SortKey(group: 1, number: number) }
    if let text { return SortKey(group: 2, text: text) }
    return json == "null" ? nil : SortKey(group: 0, text: json)
  }

  struct SortKey: Comparable {
    let group: Int
    var number = 0.0
    var hours = -Double.infinity
    var text = ""

    static func < (a: Self, b: Self) -> Bool {
      (a.group, a.number, a.hours, a.text) < (b.group, b.number, b.hours, b.text)
    }
  }
}

typealias KnownRecord = [String: [Known]]

/// The rules of the manual, followed one record at a time.
indirect enum NaiveCondition {
  case compare(String, String, Known, isQuoted: Bool)
  case oneOf(String, [Known])
  case matches(String, [String])
  case and(NaiveCondition, NaiveCondition)
  case or(NaiveCondition, NaiveCondition)
  case not(NaiveCondition)

  var expression: String {
    switch self {
    case .compare(let field, let symbol, let value, let isQuoted):
      "\(field) \(symbol) \(isQuoted ? value.json : value.text ?? value.json)"
    case .oneOf(let field, let values):
      "\(field) in (\(values.map { $0.text ?? $0.json }.joined(separator: ", ")))"
    case .matches(let field, let words): "\(field) matches '\(words.joined(separator: " "))'"
    case .and(let left, let right): "(\(left.expression) and \(right.expression))"
    case .or(let left, let right): "(\(left.expression) or \(right.expression))"
    case .not(let inner): "not \(inner.expression)"
    }
  }

  func holds(_ record: KnownRecord) -> Bool {
    switch self {
    case .compare(let field, "!=", let value, let isQuoted):
      !Self.compare(field, "=", value, isQuoted: isQuoted).holds(record)
    case .compare(let field, let symbol, let operand, let isQuoted):
      record[field, default: []].contains { value in
        Self.order(value, operand, isQuoted: isQuoted && operand.text != nil, isEquality: symbol == "=")
          .map { symbol.contains($0 < 0 ? "<" : $0 > 0 ? ">" : "=") } ?? false
      }
    case .oneOf(let field, let values):
      values.contains { Self.compare(field, "=", $0, isQuoted: false).holds(record) }
    case .matches(let field, let words):
      record[field, default: []].contains { value in
        words.allSatisfy { word in value.text?.split(separator: " ").contains { $0.hasPrefix(word) } == true }
      }
    case .and(let left, let right): left.holds(record) && right.holds(record)
    case .or(let left, let right): left.holds(record) || right.holds(record)
    case .not(let inner): !inner.holds(record)
    }
  }

  /// Nil if the two do not compare.
  private static func order(_ value: Known, _ operand: Known, isQuoted: Bool, isEquality: Bool) -> Int? {
    func order<Value: Comparable>(_ a: Value, _ b: Value) -> Int { a < b ? -1 : a > b ? 1 : 0 }
    let word = operand.text ?? operand.json
    if isQuoted { return value.text.map { order($0, word) } }
    if let found = value.date, let wanted = operand.date ?? (word == "2024" ? ([2024], 0, false) : nil) {
      if isEquality && found.parts.count < wanted.parts.count { return nil }
      if wanted.isTime { return order(found.hours, wanted.hours) }
      return zip(found.parts + [1, 1], wanted.parts).map(order).first { $0 != 0 } ?? 0
    }
    if isEquality {
      if let text = value.text { return order(text, word) }
      if let number = value.number { return word == "010" ? nil : operand.number.map { order(number, $0) } }
      return order(value.json, word)
    }
    if let number = operand.number { return value.number.map { order($0, number) } }
    if operand.text != nil { return value.text.map { order($0, word) } }
    let isOfSameType = value.text == nil && value.number == nil && (value.json == "null") == (word == "null")
    return isOfSameType ? order(value.json, word) : nil
  }
}
