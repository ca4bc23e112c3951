import Formats
import FoundationEssentials

/// A value that a field is compared with, in each of the ways that it can be read.
struct Operand: Sendable {
  /// What it equals.
  let equals: [Term]
  /// What it has an order with.
  let bounds: [Term]
  /// How it compares with a value that is a date too.
  let date: ISODate?
  /// Whether it is only a text although it has no quotes, as a mistyped date or number is.
  let isUnquotedText: Bool

  init(text: String) { (equals, bounds, date, isUnquotedText) = ([.text(text)], [.text(text)], nil, false) }

  /// `007` equals only that text, but in a range it is the number 7.
  init(word: String) {
    let (text, json) = (Term.text(word), try? JSONValue(validating: Bytes(word.utf8)))
    let typed = json.flatMap { $0.kind == .string ? nil : Term.terms(of: $0) } ?? []
    let numbers = Term.sortableNumber(text.content).map {
      [Term(tag: .number, content: $0), Term(tag: .numericText, content: $0)]
    }
    (equals, bounds, date) = (
      typed + [text], numbers ?? (typed.isEmpty ? [text] : typed), ISODate(text.content)
    )
    isUnquotedText = typed.isEmpty && numbers == nil && date == nil
  }

  var isNumber: Bool { bounds.first?.tag == .number }

  /// Also in quotes, where it is compared as a text.
  var spellsDate: Bool { equals.contains { $0.tag == .text && ISODate($0.content) != nil } }

  /// The ways in which a record may hold the value. None for `nil`.
  static func spellings(of value: Filter.Value, in coding: RecordCoding, field: String) throws -> [Operand] {
    switch value.content {
    case .text(let text): return [Operand(text: text)]
    case .word(let word): return [Operand(word: word)]
    case .encodable(let value):
      let json = (try? coding.encode(value, key: field)).flatMap { try? JSONValue(validating: Bytes($0)) }
      guard let json, json.kind != .object, json.kind != .array else {
        throw StoreError(
          .typeMismatch, "The value that \"\(field)\" is compared with does not encode as a scalar.",
          hint: "Compare with a text, a finite number, a truth value or a date.")
      }
      guard json.kind != .null else { return [] }
      guard let text = json.string else {
        return [Operand(word: String(decoding: json.bytes, as: UTF8.self))]
      }
      // Foundation writes a UUID in upper case, and most other programs in lower case.
      if value is UUID { return [Operand(text: text), Operand(text: text.lowercased())] }
      return [value is Date && ISODate(Bytes(text.utf8)) != nil ? Operand(word: text) : Operand(text: text)]
    }
  }
}

extension Query.NumericDates {
  /// Against four digits, which may be a year or a number, smaller numbers stay numbers.
  static let smallestDateAgainstYear: Double = 1e7

  /// How a coding writes a `Date`; nil if not as one of these numbers.
  init?(of coding: RecordCoding) {
    let probe: Int64 = 1_000_000_000
    guard let json = try? coding.encode(Date(timeIntervalSince1970: Double(probe)), key: ""),
      let number = Double(String(decoding: json, as: UTF8.self)),
      let match = [Self.foundation, .unix, .unixMilliseconds].first(where: {
        Double($0.number(at: probe)) == number
      })
    else { return nil }
    self = match
  }

  private var epoch: Int64 { self == .foundation ? 978_307_200 : 0 }
  private var unitsInSecond: Int64 { self == .unixMilliseconds ? 1000 : 1 }

  func number(at seconds: Int64) -> Int64 { (seconds - epoch) * unitsInSecond }

  /// To the microsecond, which is about what a `Double` holds.
  func date(of number: Double) -> ISODate? {
    let seconds = number / Double(unitsInSecond)
    guard abs(seconds) < 1e12 else { return nil }
    let whole = seconds.rounded(.down)
    let microseconds = Int64(((seconds - whole) * 1e6).rounded())
    return ISODate(
      seconds: Int64(whole) + epoch + microseconds / 1_000_000,
      nanoseconds: UInt32(microseconds % 1_000_000) * 1000)
  }
}

extension JSONValue {
  /// A number, or a text that spells one.
  var numberSpelling: Bytes? {
    kind == .number ? bytes : stringBytes.flatMap { Term.sortableNumber($0) == nil ? nil : $0 }
  }

  /// An ISO date, or a number of at least that magnitude as `numericDates` reads it.
  func date(orNumberAs numericDates: Query.NumericDates?, atLeast smallest: Double = 0) -> ISODate? {
    if let date = stringBytes.flatMap(ISODate.init) { return date }
    guard let numericDates,
      let number = numberSpelling.flatMap({ Double(String(decoding: $0, as: UTF8.self)) })
    else { return nil }
    return abs(number) >= smallest ? numericDates.date(of: number) : nil
  }
}
