import Formats

/// The entries of an index on several fields: one for each combination of their values.
///
/// A key has a *component* for each field: a tag, the start of the value's `SortValue`, and a zero. A
/// record with one short value in each field has a single entry, which also holds those values as they
/// are spelled. So a query on these fields is answered without opening the record.
enum CompoundLayout {
  /// The values are part of the format.
  private enum Tag: UInt8, CaseIterable {
    case number = 1
    case numericText = 2
    case date = 3
    case text = 4
    case truth = 5
    /// Absent, null or an object.
    case missing = 6
    /// Ends a key, and marks a record that has several values in this field.
    case several = 7
    /// The whole key of a record that would have too many entries. Every lookup reads these.
    case overflow = 8
  }

  private struct Value: Hashable {
    let component: Bytes
    /// Tells values apart that sort together. Nil for a missing one, which never clashes.
    let identity: Term?
  }

  static let mostCombinations: Int = 1024
  private static let copiedBytes: Int = 256

  static let several: KeyRange = .all(tagged: Tag.several.rawValue)
  static let overflow: KeyRange = .all(tagged: Tag.overflow.rawValue)
  /// Every value, the missing ones too.
  static let sortable: [KeyRange] = Tag.allCases.dropLast(2).map { .all(tagged: $0.rawValue) }

  static func entries(at paths: [JSONPath], in document: JSONValue, isUnique: Bool) -> [IndexEntry] {
    var (entries, combinations, copy): ([IndexEntry], [[Value]], Bytes?) = ([], [[]], [])
    for path in paths {
      var (values, count, only): (Set<Value>, Int, JSONValue?) = ([], 0, nil)
      let isTooMany = document.containsValue(at: path) { json in
        values.insert(value(of: Term.terms(of: json)))
        (count, only) = (count + 1, json)
        return values.count * combinations.count > mostCombinations
      }
      if isTooMany {
        return [IndexEntry(body: [Tag.overflow.rawValue, 0], canClash: false, isOverflow: true)]
      }
      if count == 0 { values = [value(of: [])] }
      if count > 1 {
        entries += combinations.map {
          IndexEntry(body: $0.flatMap(\.component) + [Tag.several.rawValue, 0], canClash: false)
        }
      }
      combinations = combinations.flatMap { start in values.map { start + [$0] } }
      let spelling = only.map { $0.kind == .object ? Bytes("{}".utf8) : $0.bytes } ?? []
      if count > 1 || spelling.count > copiedBytes { copy = nil }
      copy?.append(integer: UInt16(clamping: spelling.count))
      copy?.append(contentsOf: spelling)
    }
    return entries + combinations.map { entry(for: $0, copy: copy ?? [], isUnique: isUnique) }
  }

  /// The values that an entry holds, one for each field; nil if it holds none.
  static func values(in copy: ArraySlice<UInt8>, count: Int) -> [JSONValue?]? {
    var (values, rest): ([JSONValue?], ArraySlice<UInt8>) = ([], copy)
    while let high = rest.popFirst(), let low = rest.popFirst() {
      let spelling = rest.prefix(Int(high) << 8 | Int(low))
      values.append(spelling.isEmpty ? nil : JSONValue(spelling))
      rest = rest.dropFirst(spelling.count)
    }
    return values.count == count ? values : nil
  }

  /// The component that the bytes start with.
  static func component(startOf bytes: ArraySlice<UInt8>) -> Bytes { Bytes(bytes.prefix { $0 != 0 }) + [0] }

  static func sortValue(startOf bytes: ArraySlice<UInt8>) -> SortValue {
    SortValue(encoded: Bytes(bytes.dropFirst().prefix { $0 != 0 }))
  }

  /// The keys that continue `prefix`, which ends with the zero of a component.
  static func range(under prefix: Bytes) -> KeyRange { KeyRange(start: prefix, end: prefix.dropLast() + [1]) }

  /// Ranges that hold the component of every value that the test accepts.
  static func ranges(for test: ValueTest) -> [KeyRange] {
    test.operands.flatMap { operand in
      var ranges =
        test.isEquality
        ? operand.equals.map(range(equalTo:))
        : operand.bounds.flatMap {
          self.ranges(boundedBy: $0, in: test, isDate: operand.date != nil)
        }
      guard let date = operand.date else { return ranges }
      let window = DateWindow(date)
      let (first, last) =
        date.precision == .time
        ? (SortValue(seconds: date.seconds), SortValue(seconds: date.end))
        : (SortValue(seconds: window.start), SortValue(seconds: window.end))
      ranges.append(range(.date, from: first, to: last, openAs: test))
      // Four digits are a year, but are filed as a number.
      if let year = ISODate(seconds: date.seconds)?.text(to: .year) {
        ranges.append(range(equalTo: .text(year)))
      }
      guard let (lowest, highest) = test.numericDates.map(window.numbers) else { return ranges }
      let bounds = (SortValue(.numberOrDate, content: lowest), SortValue(.numberOrDate, content: highest))
      return ranges + [.number, .numericText].map { range($0, from: bounds.0, to: bounds.1, openAs: test) }
    }
  }

  static func place(of range: KeyRange) -> IndexRange.Place? {
    switch range.start.first.flatMap(Tag.init) {
    case .truth: .group(.truth)
    case .number, .numericText, .date: .group(.numberOrDate)
    case .text: .group(.text)
    case .missing: .last
    case .several, .overflow, nil: nil
    }
  }

  /// The entries of one tag that may sort with `value`.
  static func range(tagged tag: UInt8, around value: SortValue) -> KeyRange {
    range(under: [tag] + value.indexed + [0])
  }

  /// Where values of other kinds than the test wants would be.
  static func strangers(to test: ValueTest) -> [KeyRange] {
    func range(_ first: Tag, _ last: Tag) -> KeyRange {
      KeyRange(start: [first.rawValue], end: [last.rawValue + 1])
    }
    if test.wants.number { return [range(.date, .truth)] }
    if test.wants.date { return [range(.number, .numericText), range(.text, .truth)] }
    if test.mayBeMistyped { return [range(.number, .date)] }
    return test.wants.null ? [range(.missing, .missing)] : []
  }

  private static func entry(for values: [Value], copy: Bytes, isUnique: Bool) -> IndexEntry {
    let (components, identities) = (values.flatMap(\.component), values.compactMap(\.identity))
    guard isUnique else { return IndexEntry(body: components, copy: copy, canClash: false) }
    var exact = Bytes()
    for term in identities { exact.append(counted: [term.tag.rawValue] + term.content) }
    return IndexEntry(
      body: components + SHA256.hash(exact), copy: copy, canClash: identities.count == values.count)
  }

  private static func value(of terms: [Term]) -> Value {
    guard let sortValue = SortValue(terms: terms), let last = terms.last else {
      return Value(component: [Tag.missing.rawValue, 0], identity: nil)
    }
    let tag: Tag =
      switch last.tag {
      case .number: .number
      case .numericText: .numericText
      case .bool: .truth
      default: sortValue.group == .text ? .text : .date
      }
    return Value(component: [tag.rawValue] + sortValue.indexed + [0], identity: terms.first)
  }

  private static func range(equalTo term: Term) -> KeyRange {
    range(under: value(of: term.tag == .text ? Term.terms(ofText: term.content) : [term]).component)
  }

  private static func ranges(boundedBy term: Term, in test: ValueTest, isDate: Bool) -> [KeyRange] {
    func range(_ tag: Tag, _ group: SortValue.Group) -> KeyRange {
      let bound = SortValue(group, content: term.content)
      return self.range(tag, from: bound, to: bound, openAs: test)
    }
    switch term.tag {
    case .number: return [range(.number, .numberOrDate)]
    case .numericText: return [range(.numericText, .numberOrDate)]
    case .bool: return [range(.truth, .truth)]
    case .null, .several: return [.all(tagged: Tag.missing.rawValue)]
    case .text:
      // Texts that spell numbers or dates are not filed in byte order, so any of them may match.
      let others: [Tag] = isDate ? [.numericText] : [.numericText, .date]
      return [range(.text, .text)] + others.map { .all(tagged: $0.rawValue) }
    }
  }

  private static func range(_ tag: Tag, from lowest: SortValue, to highest: SortValue, openAs test: ValueTest)
    -> KeyRange
  {
    KeyRange(
      start: [tag.rawValue] + (test.accepts.below ? [] : lowest.indexed),
      end: test.accepts.above ? [tag.rawValue + 1] : [tag.rawValue] + highest.indexed + [1])
  }
}
