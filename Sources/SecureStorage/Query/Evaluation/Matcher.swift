import Formats

/// A filter made ready for use. It alone decides whether a record matches: an index only proposes records.
indirect enum Matcher: Sendable {
  case compare(ValueTest)
  case exists(QueryField)
  case text(QueryField, TextTest)
  case element(QueryField, Matcher)
  case mentions(Mention)
  case all([Matcher])
  case any([Matcher])
  case not(Matcher)

  func holds(for subject: Subject, _ evidence: inout Evidence) -> Bool {
    switch self {
    case .compare(let test):
      return test.holds(for: subject, &evidence)
    case .exists(let field):
      guard case .document(let document, _) = subject else { return false }
      return document.containsField(at: field.path) { $0.kind != .null }
    case .text(let field, let test):
      return subject.containsValue(at: field.path) { value in
        if let text = value.stringBytes { return test.accepts(text) }
        if value.kind != .null { evidence.notAText |= field.bit }
        return false
      }
    case .element(let field, let inner):
      return subject.containsValue(at: field.path) { inner.holds(for: .document($0, key: ""), &evidence) }
    case .mentions(let mention):
      guard case .document(let document, let key) = subject else { return false }
      return mention.isIn(Bytes(key.utf8)) || document.containsString { mention.isIn(Term.text($0).content) }
    case .all(let parts):
      return parts.allSatisfy { $0.holds(for: subject, &evidence) }
    case .any(let branches):
      return branches.contains { $0.holds(for: subject, &evidence) }
    case .not(let inner):
      return !inner.holds(for: subject, &evidence)
    }
  }

  /// As `holds`, but false where the answer rests on a text that a range cannot place, such as a blank in
  /// `date < 2020-01-01`. Under `not`, such a range must count as met for that.
  func surelyHolds(for subject: Subject, isNegated: Bool = false) -> Bool {
    switch self {
    case .compare(let test):
      return test.holds(for: subject, inDoubt: isNegated)
    case .element(let field, let inner):
      return subject.containsValue(at: field.path) {
        inner.surelyHolds(for: .document($0, key: ""), isNegated: isNegated)
      }
    case .all(let parts):
      return parts.allSatisfy { $0.surelyHolds(for: subject, isNegated: isNegated) }
    case .any(let branches):
      return branches.contains { $0.surelyHolds(for: subject, isNegated: isNegated) }
    case .not(let inner):
      return !inner.surelyHolds(for: subject, isNegated: !isNegated)
    case .exists, .text, .mentions:
      var evidence = Evidence()
      return holds(for: subject, &evidence)
    }
  }

  /// The conditions that must all hold.
  var conjuncts: [Matcher] { if case .all(let parts) = self { parts.flatMap(\.conjuncts) } else { [self] } }

  /// Whether it can be evaluated on these fields, without the document.
  func needsOnly(_ paths: [JSONPath]) -> Bool {
    allTests { test in
      switch test {
      case .compare(let test): paths.contains(test.field.path)
      case .text(let field, _): paths.contains(field.path)
      default: false
      }
    }
  }

  /// Whether something is so of each condition below `and`, `or` and `not`.
  func allTests(_ isSo: (Matcher) -> Bool) -> Bool {
    switch self {
    case .all(let parts), .any(let parts): parts.allSatisfy { $0.allTests(isSo) }
    case .not(let inner): inner.allTests(isSo)
    default: isSo(self)
    }
  }
}

/// Checks filters and turns them into matchers.
struct FilterCompiler {
  /// Evaluating recurses. Every expression that the parser accepts stays below this.
  private static let maximumDepth: Int = 128

  let coding: RecordCoding
  let numericDates: Query.NumericDates?
  var fields: FieldList = FieldList()

  mutating func matcher(for node: Filter.Node, in parent: String? = nil, depth: Int = 0) throws -> Matcher {
    guard depth < Self.maximumDepth else {
      throw StoreError(.limitExceeded, "A filter is nested more than 128 deep.", hint: "Flatten it.")
    }
    switch node {
    case .compare(let name, let comparison, let values):
      let field = try fields.field(name, in: parent)
      return try matcher(comparing: field, comparison, with: values, named: name)
    case .exists(let name):
      return .exists(try fields.field(name, in: parent))
    case .text(let name, let kind, let text):
      guard let test = TextTest(kind, text) else { throw Self.emptyText }
      return .text(try fields.scalarField(name, in: parent), test)
    case .element(let name, let inner):
      let (field, fullName) = (try fields.field(name, in: parent), parent.map { "\($0).\(name)" } ?? name)
      return .element(field, try matcher(for: inner, in: fullName, depth: depth + 1))
    case .mentions(let text):
      guard let mention = Mention(text) else { throw Self.emptyText }
      return .mentions(mention)
    case .all(let parts):
      return .all(try parts.map { try matcher(for: $0, in: parent, depth: depth + 1) })
    case .any(let branches):
      return .any(try branches.map { try matcher(for: $0, in: parent, depth: depth + 1) })
    case .not(let inner):
      return .not(try matcher(for: inner, in: parent, depth: depth + 1))
    }
  }

  private mutating func matcher(
    comparing field: QueryField, _ comparison: Filter.Comparison, with values: [Filter.Value],
    named name: String
  ) throws -> Matcher {
    let spellings = try values.map { try Operand.spellings(of: $0, in: coding, field: name) }
    let test = ValueTest(field, comparison, operands: spellings.flatMap { $0 }, numericDates: numericDates)
    if !test.operands.isEmpty, !test.wants.null { fields.expectScalars(in: field) }
    var matcher = Matcher.compare(test)
    if [.equal, .notEqual].contains(comparison), spellings.contains(where: \.isEmpty) {
      matcher = .any([.not(.exists(field)), matcher])
    }
    return comparison == .notEqual ? .not(matcher) : matcher
  }

  private static let emptyText: StoreError = StoreError(
    .invalidArgument, "A text to search for cannot be empty, nor without a word where words are matched.",
    hint: "To find every record, leave the filter out.")
}
