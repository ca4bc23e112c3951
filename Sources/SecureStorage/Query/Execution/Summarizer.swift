import Formats
import FoundationEssentials

/// Adds records up into the groups of a summary. It holds the groups in memory, but no record.
struct Summarizer {
  private struct Tally {
    var count: Int = 0
    var sums: [DecimalSum]
    var extremes: [SortedTerm?]
  }

  /// Values that sort together, such as `7` and `"007"`, still have an order, whichever is met first.
  private struct SortedTerm {
    let value: SortValue
    let term: Term

    init?(_ terms: [Term]) {
      guard let value = SortValue(terms: terms), let term = terms.first else { return nil }
      (self.value, self.term) = (value, term)
    }

    func precedes(_ other: SortedTerm) -> Bool {
      guard value == other.value else { return value < other.value }
      return compareBytes([term.tag.rawValue] + term.content, [other.term.tag.rawValue] + other.term.content)
        < 0
    }
  }

  private let summary: Summary
  /// Those of `Summary.fields`.
  private let fields: [QueryField]
  private let numericDates: Query.NumericDates?
  private let emptyTally: Tally
  private var tallies: [Term?: Tally] = [:]
  private(set) var evidence: Evidence = Evidence()

  init(_ summary: Summary, of query: PreparedQuery) {
    (self.summary, fields, numericDates) = (summary, query.summarized, query.numericDates)
    emptyTally = Tally(
      sums: summary.measures.map { _ in DecimalSum() }, extremes: summary.measures.map { _ in nil })
    if summary.grouping == nil { tallies[nil] = emptyTally }
  }

  mutating func add(_ subject: Subject) {
    guard !fields.isEmpty else { return tallies[nil, default: emptyTally].count += 1 }
    for key in keys(of: subject) {
      var tally = tallies.removeValue(forKey: key) ?? emptyTally
      tally.count += 1
      for (position, measure) in summary.measures.enumerated() {
        subject.forEachValue(at: fields[position].path) {
          add($0, as: measure.kind, at: position, to: &tally)
        }
      }
      tallies[key] = tally
    }
  }

  func groups() throws -> [Summary.Group] {
    let keyed = tallies.map { key, tally in
      (
        order: key.flatMap { SortedTerm($0.tag == .text ? Term.terms(ofText: $0.content) : [$0]) },
        tally: tally
      )
    }
    let sorted = keyed.sorted { left, right in
      guard let first = left.order, let second = right.order else { return left.order != nil }
      return first.precedes(second)
    }
    return try sorted.map { order, tally in
      let measures = try summary.measures.enumerated().map { position, measure -> Term? in
        let sum = tally.sums[position]
        switch measure.kind {
        case .minimum, .maximum: return tally.extremes[position]?.term
        case .sum, .average:
          let figure = measure.kind == .sum ? sum.total : sum.mean
          guard figure != nil || sum.isEmpty else {
            throw StoreError(
              .limitExceeded, "The numbers in \"\(measure.field)\" are too large to add up.",
              hint: "Leave out those beyond 1e308 with a condition.")
          }
          return figure
        }
      }
      return Summary.Group(
        key: Self.scalar(order?.term), count: tally.count, measures: measures.map(Self.scalar))
    }
  }

  private mutating func add(
    _ value: JSONValue, as kind: Summary.Measure.Kind, at position: Int, to tally: inout Tally
  ) {
    let terms = Term.terms(of: value)
    switch kind {
    case .sum, .average:
      if let number = terms.last, number.isNumber {
        tally.sums[position].add(number)
      } else if value.kind != .null {
        evidence.notANumber |= fields[position].bit
      }
    case .minimum, .maximum:
      // A blank is how a table says that there is no value.
      guard value.stringBytes?.isEmpty != true, let new = SortedTerm(terms) else { return }
      let old = tally.extremes[position] ?? new
      tally.extremes[position] = new.precedes(old) == (kind == .minimum) ? new : old
      // Any text sorts after every number and date, so a stray one would pass for the maximum.
      let groups = (new.value.group, old.value.group)
      if groups == (.text, .numberOrDate) || groups == (.numberOrDate, .text) {
        let other = new.value.group == .text ? old.term : new.term
        let isDate = other.tag == .text && Term.sortableNumber(other.content) == nil
        if isDate {
          evidence.notADate |= fields[position].bit
        } else {
          evidence.notANumber |= fields[position].bit
        }
      }
    }
  }

  private mutating func keys(of subject: Subject) -> Set<Term?> {
    guard let grouping = summary.grouping, let field = fields.last else { return [nil] }
    var keys: Set<Term?> = []
    subject.forEachValue(at: field.path) { value in
      guard value.kind != .null else { return }
      guard let period = grouping.period else {
        if let term = Term.terms(of: value).first { keys.insert(term) }
        return
      }
      guard let date = value.date(orNumberAs: numericDates) else {
        return evidence.noteNoDate(value, in: field)
      }
      keys.insert(.text(date.moved(to: grouping.timeZone).text(to: period.precision)))
    }
    return keys.isEmpty ? [nil] : keys
  }

  private static func scalar(_ term: Term?) -> Summary.Scalar? {
    // Decoding replaces half a surrogate pair, which no valid JSON may hold unescaped.
    term.map { Summary.Scalar(json: Data(String(decoding: $0.json, as: UTF8.self).utf8)) }
  }
}

extension Summary.Period {
  fileprivate var precision: ISODate.Precision {
    switch self {
    case .day: .day
    case .month: .month
    case .year: .year
    }
  }
}

extension ISODate {
  fileprivate func moved(to zone: TimeZone?) -> ISODate {
    guard let zone, precision == .time else { return self }
    let offset = zone.secondsFromGMT(for: Date(timeIntervalSince1970: Double(seconds)))
    return ISODate(seconds: seconds, offset: offset) ?? self
  }
}
