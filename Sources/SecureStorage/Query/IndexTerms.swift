import Formats

/// The terms that one record has in one index. Only the first few are held: those of a long array are
/// read from the document each time, so that indexing it takes bounded memory.
struct IndexTerms: Sendable {
  private static let heldValues: Int = 1024

  /// All of the terms, unless the field has very many values.
  private(set) var held: Set<Term> = []
  private var overflow: (document: JSONValue, path: JSONPath)?

  init() {}

  init(at path: JSONPath, in document: JSONValue) {
    var count = 0
    let overflows = document.containsValue(at: path) { value in
      held.formUnion(Term.terms(of: value))
      count += 1
      return count == Self.heldValues
    }
    if count > 1 { held.insert(Term(tag: .several)) }
    if overflows { overflow = (document, path) }
  }

  /// A term of a very long array may come more than once.
  func forEach(_ visit: (Term) throws -> Void) throws {
    try held.forEach(visit)
    guard let (document, path) = overflow else { return }
    var count = 0
    try document.forEachValue(at: path) { value in
      count += 1
      if count.isMultiple(of: Self.heldValues) { try Cancellation.check() }
      for term in Term.terms(of: value) where !held.contains(term) { try visit(term) }
    }
  }
}
