import Formats

/// Compares a field with one or more values. `!=` is the opposite of a test for equality.
struct ValueTest: Sendable {
  let field: QueryField
  let operands: [Operand]
  let numericDates: Query.NumericDates?
  /// For a value below, at and above an operand.
  let accepts: (below: Bool, same: Bool, above: Bool)
  /// The kinds of value that it is meant for. Meeting another is worth a note.
  let wants: (number: Bool, date: Bool, null: Bool)
  /// Whether an operand may be a mistyped date or number, such as `10.03.2024` or `52,3`.
  let mayBeMistyped: Bool

  /// Whether it is a range whose bound spells a date, in quotes or not.
  private let hasDateBound: Bool
  /// Makes a long list of values as quick as one.
  private let equalTerms: Set<Term>
  private let otherOperands: [Operand]

  init(
    _ field: QueryField, _ comparison: Filter.Comparison, operands: [Operand],
    numericDates: Query.NumericDates?
  ) {
    self.field = field
    self.operands = operands
    self.numericDates = numericDates
    let symbol = comparison.symbol
    accepts = (symbol.hasPrefix("<"), symbol.hasSuffix("="), symbol.hasPrefix(">"))
    let isEquality = !accepts.below && !accepts.above
    func allAre(_ test: (Operand) -> Bool) -> Bool { !operands.isEmpty && operands.allSatisfy(test) }
    wants = (
      number: allAre { isEquality ? $0.equals.first?.tag == .number : $0.isNumber },
      date: allAre { $0.date?.precision ?? .year >= (isEquality ? .day : .month) },
      null: isEquality && operands.contains { $0.equals.first?.tag == .null }
    )
    mayBeMistyped = operands.contains { operand in
      let startsWithDigit = (0x30...0x39).contains(operand.equals.first?.content.first ?? 0)
      return operand.isUnquotedText && (startsWithDigit || !isEquality)
    }
    hasDateBound = !isEquality && operands.contains(where: \.spellsDate)
    equalTerms = Set(operands.filter { isEquality && $0.date == nil }.flatMap(\.equals))
    otherOperands = operands.filter { !isEquality || $0.date != nil }
  }

  var isEquality: Bool { !accepts.below && !accepts.above }

  func holds(for subject: Subject, _ evidence: inout Evidence) -> Bool {
    if subject.containsValue(at: field.path, where: { isAccepted($0, &evidence) }) { return true }
    if wants.null, subject.has(field.path) == false { evidence.absentForNull |= field.bit }
    return false
  }

  /// Gives `inDoubt` for a text that a range of dates or numbers cannot place.
  func holds(for subject: Subject, inDoubt: Bool) -> Bool {
    var evidence = Evidence()
    return subject.containsValue(at: field.path) { cannotPlace($0) ? inDoubt : isAccepted($0, &evidence) }
  }

  private func cannotPlace(_ value: JSONValue) -> Bool {
    guard !isEquality, let text = value.stringBytes else { return false }
    if mayBeMistyped { return true }
    if wants.date { return value.date(orNumberAs: numericDates) == nil }
    if hasDateBound, ISODate(text) != nil { return false }
    return wants.number ? value.numberSpelling == nil : hasDateBound
  }

  private func isAccepted(_ value: JSONValue, _ evidence: inout Evidence) -> Bool {
    let terms = Term.terms(of: value)
    if terms.contains(where: equalTerms.contains) { return true }
    if mayBeMistyped, isMisread(terms) { evidence.comparedAsText |= field.bit }
    var isDate = false
    for operand in otherOperands {
      if let wanted = operand.date, let date = date(of: value, against: wanted) {
        isDate = true
        // A year or month lies neither before nor after its first day, but is not that day.
        let isTooCoarse = isEquality && date.precision < min(wanted.precision, .day)
        if !isTooCoarse, isAccepted(order: date.order(relativeTo: wanted)) { return true }
      } else if terms.contains(where: { isAccepted($0, by: operand) }) {
        if wants.date { evidence.noteNoDate(value, in: field) }
        return true
      }
    }
    guard value.kind != .null, !isDate else { return false }
    if wants.date { evidence.noteNoDate(value, in: field) }
    if wants.number, terms.last?.isNumber != true { evidence.notANumber |= field.bit }
    return false
  }

  /// Whether comparing the value with a text is probably not what was meant. Codes such as `8480-6` often
  /// stand beside numbers, so those count only in a range.
  private func isMisread(_ terms: [Term]) -> Bool {
    guard let term = terms.last else { return false }
    return term.isNumber ? !isEquality : term.tag == .text && ISODate(term.content) != nil
  }

  private func date(of value: JSONValue, against wanted: ISODate) -> ISODate? {
    let smallest = wanted.precision == .year ? Query.NumericDates.smallestDateAgainstYear : 0
    return value.date(orNumberAs: numericDates, atLeast: smallest)
  }

  private func isAccepted(_ term: Term, by operand: Operand) -> Bool {
    guard let other = (isEquality ? operand.equals : operand.bounds).first(where: { $0.tag == term.tag })
    else { return false }
    return isAccepted(order: compareBytes(term.content, other.content))
  }

  private func isAccepted(order: Int) -> Bool {
    order < 0 ? accepts.below : order > 0 ? accepts.above : accepts.same
  }
}
