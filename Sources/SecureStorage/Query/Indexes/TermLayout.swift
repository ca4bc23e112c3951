import Formats

/// The entries of an index on one field: one for each term of each value, and one more that marks a
/// record with several values. This is the only kind of index in format 1.
enum TermLayout {
  /// A longer term is cut here and ends with its hash, so it is still equal only to itself.
  private static let termBytes: Int = 128
  /// Texts from here on are neither numbers nor dates, so their byte order is their sort order.
  private static let plainTextStart: Bytes = [Term.Tag.text.rawValue, UInt8(ascii: ":")]

  static let several: KeyRange = .text(after: body(of: Term(tag: .several)), isOneValue: true)

  static func forEachEntry(at path: JSONPath, in document: JSONValue, _ visit: (IndexEntry) throws -> Bool)
    rethrows
  {
    var count = 0
    _ = try document.containsValue(at: path) { value in
      count += 1
      let terms = Term.terms(of: value) + (count == 2 ? [Term(tag: .several)] : [])
      return try !terms.allSatisfy { term in
        let body = body(of: term)
        let canClash = [.bool, .number, .text].contains(term.tag)
        return try visit(IndexEntry(body: body, canClash: canClash))
      }
    }
  }

  /// The term that an entry's body starts with, and whether that is all of it.
  static func term(in body: ArraySlice<UInt8>) -> (term: Term, isWhole: Bool)? {
    guard let tag = body.first.flatMap(Term.Tag.init) else { return nil }
    var (content, rest) = (Bytes(), body.dropFirst())
    while let byte = rest.popFirst() {
      if byte == 0, case let next = rest.popFirst(), next != 0xFF {
        return (Term(tag: tag, content: content), next == 0)
      }
      content.append(byte)
    }
    return nil
  }

  /// Ranges that hold a term of every value that the test accepts.
  static func ranges(for test: ValueTest) -> [KeyRange] {
    test.operands.flatMap { operand in
      var ranges =
        test.isEquality
        ? operand.equals.map { KeyRange.text(after: body(of: $0), isOneValue: true) }
        : operand.bounds.map { range($0.tag, from: $0.content, to: $0.content, openAs: test) }
      guard let window = operand.date.map(DateWindow.init) else { return ranges }
      let (first, last) = window.days
      ranges.append(range(.text, from: first, to: last + [0xFF], openAs: test))
      guard let (lowest, highest) = test.numericDates.map(window.numbers) else { return ranges }
      return ranges + [.number, .numericText].map { range($0, from: lowest, to: highest, openAs: test) }
    }
  }

  /// The terms that give every value its place in a sort.
  static let sortable: [KeyRange] = [Term.Tag.bool, .number, .text].map { .all(tagged: $0.rawValue) }

  /// Splits a range into parts that each have one kind of place.
  static func places(in range: KeyRange) -> [(KeyRange, IndexRange.Place?)] {
    switch range.start.first.flatMap(Term.Tag.init) {
    case .bool: [(range, .group(.truth))]
    case .number, .numericText: [(range, .group(.numberOrDate))]
    case .text:
      [
        range.clamped(from: range.start, to: plainTextStart).map { ($0, nil) },
        range.clamped(from: plainTextStart, to: range.end).map { ($0, .group(.text)) },
      ].compactMap { $0 }
    case .null: [(range, .last)]
    case .several, nil: [(range, nil)]
    }
  }

  /// The entries of one tag that may sort with `value`.
  static func range(tagged tag: UInt8, around value: SortValue) -> KeyRange {
    let start = start(tag: tag, content: value.content)
    return KeyRange(start: start, end: start + [0, 2])
  }

  /// Where values of other kinds than the test wants would be.
  static func strangers(to test: ValueTest) -> [KeyRange] {
    let tags: [Term.Tag] =
      test.wants.number ? [.text] : test.wants.date || test.mayBeMistyped ? [.number, .text] : []
    return tags.map { .all(tagged: $0.rawValue) }
  }

  private static func body(of term: Term) -> Bytes {
    start(tag: term.tag.rawValue, content: term.content)
      + (term.content.count > termBytes ? [0, 1] + SHA256.hash(term.content) : [0, 0])
  }

  /// No entry of this or a higher term sorts before it.
  private static func start(tag: UInt8, content: Bytes) -> Bytes {
    var bytes = [tag]
    for byte in content.prefix(termBytes) {
      bytes.append(byte)
      // A zero followed by a low byte ends a term.
      if byte == 0 { bytes.append(0xFF) }
    }
    return bytes
  }

  private static func range(_ tag: Term.Tag, from lowest: Bytes, to highest: Bytes, openAs test: ValueTest)
    -> KeyRange
  {
    KeyRange(
      start: test.accepts.below ? [tag.rawValue] : start(tag: tag.rawValue, content: lowest),
      end: test.accepts.above ? [tag.rawValue + 1] : start(tag: tag.rawValue, content: highest) + [0, 2])
  }
}

/// A date with a day to spare at each end, which holds every value that equals it, whatever its offset.
struct DateWindow {
  let start: Int64
  let end: Int64

  init(_ date: ISODate) {
    (start, end) = (date.seconds - ISODate.secondsInDay, date.end + ISODate.secondsInDay)
  }

  /// The first and last day as text.
  var days: (Bytes, Bytes) {
    let (first, last) = (ISODate(seconds: start)?.text(to: .day), ISODate(seconds: end)?.text(to: .day))
    return (Bytes((first ?? "0000").utf8), Bytes((last ?? "9999").utf8))
  }

  /// Both ends as the content of number terms.
  func numbers(as dates: Query.NumericDates) -> (Bytes, Bytes) {
    (Term.number(dates.number(at: start)).content, Term.number(dates.number(at: end)).content)
  }
}
