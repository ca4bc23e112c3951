import Formats

/// What an index holds for one value of a record.
struct IndexEntry: Hashable, Sendable {
  /// The part of the catalog key between the owner and the record's key.
  let body: Bytes
  /// The values of a compound index's fields.
  var copy: Bytes = []
  /// Whether a unique index allows only one record with this body.
  let canClash: Bool
  /// Whether it stands for more combinations of values than the index lists.
  var isOverflow: Bool = false
}

/// The entries that one record has in one index. Only the first few are held: those of a long array or
/// text are read from the document each time, so that indexing it takes bounded memory.
struct IndexEntries: Sendable {
  private static let mostHeld: Int = 2048

  /// All of the entries, unless there are very many.
  private(set) var held: Set<IndexEntry> = []
  private var rest: (document: JSONValue, index: StoredIndex)?

  init() {}

  init(of document: JSONValue, in index: StoredIndex) {
    index.forEachEntry(of: document) { entry in
      held.insert(entry)
      return held.count < Self.mostHeld
    }
    if held.count == Self.mostHeld { rest = (document, index) }
  }

  /// An entry that is not held may come more than once.
  func forEach(_ visit: (IndexEntry) throws -> Void) throws {
    try held.forEach(visit)
    guard let (document, index) = rest else { return }
    var count = 0
    try index.forEachEntry(of: document) { entry in
      count += 1
      if count.isMultiple(of: Self.mostHeld) { try Cancellation.check() }
      if !held.contains(entry) { try visit(entry) }
      return true
    }
  }
}

extension StoredIndex {
  /// Goes on for as long as `visit` returns true.
  fileprivate func forEachEntry(of document: JSONValue, _ visit: (IndexEntry) throws -> Bool) rethrows {
    switch kind {
    case .field: try TermLayout.forEachEntry(at: paths[0], in: document, visit)
    case .words: try WordLayout.forEachEntry(at: paths[0], in: document, visit)
    case .compound:
      _ = try CompoundLayout.entries(at: paths, in: document, isUnique: definition.isUnique).allSatisfy(visit)
    }
  }
}
