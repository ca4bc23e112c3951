import FoundationEssentials

/// A way to narrow a search by one index. It may yield records that do not match, never miss one that
/// does: every record is tested against all the filters afterwards.
struct IndexLookup {
  let index: StoredIndex
  private let equality: Condition?
  private let lower: Condition?
  private let upper: Condition?

  /// The most selective of the indexes that cover all of `prefix`; nil if none helps.
  static func best(of indexes: [StoredIndex], prefix: String, conditions: [Condition]) -> IndexLookup? {
    indexes.filter { $0.covers(prefix) }.map { IndexLookup($0, conditions) }.filter { $0.rank > 0 }
      .max { $0.rank < $1.rank }
  }

  private init(_ index: StoredIndex, _ conditions: [Condition]) {
    let conditions = conditions.filter { $0.path == index.path }
    self.index = index
    equality = conditions.first { $0.comparison == .equal }
    lower = conditions.first(where: \.isLowerBound)
    upper = conditions.first(where: \.isUpperBound)
  }

  private var rank: Int {
    equality == nil ? [lower, upper].count { $0 != nil } : index.definition.isUnique ? 4 : 3
  }

  /// The candidates within a scope and under a prefix, in byte order of their keys.
  func records(in catalog: Catalog, scope: Scope, prefix: String) throws -> Cursor<Entity> {
    var found: [(key: Bytes, address: Address)] = []
    for owner in Set([scope.owner] + (scope.sharedPrefixes.isEmpty ? [] : [nil])) {
      for (start, end) in stretches(owner: owner) {
        let entries = catalog.items(withPrefix: index.keys.prefix, from: start)
        try entries.prefix { compareBytes($0.key, end) < 0 }.each { entry in
          let key = Bytes(IndexKeys.recordKey(of: entry))
          let address = Address(.record, owner: owner, key: String(decoding: key, as: UTF8.self))
          guard key.starts(with: prefix.utf8), scope.reaches(address), key != found.last?.key else { return }
          found.append((key, address))
        }
        try Cancellation.check()
      }
    }
    found.sort { compareBytes($0.key, $1.key) < 0 }
    var rest = found[...]
    return Cursor {
      guard let (key, address) = rest.popFirst() else { return nil }
      rest = rest.drop { $0.key == key }
      guard let record = try catalog.entity(at: address) else {
        throw StoreError.indexDamaged(
          "The index \"\(index.definition.name)\" names a record that is not there.")
      }
      return record
    }
  }

  /// From which catalog key up to which the entries are read.
  private func stretches(owner: UUID?) -> [(start: Bytes, end: Bytes)] {
    let keys = index.keys
    func stretch(of term: Term) -> (start: Bytes, end: Bytes) {
      let start = keys.prefix(owner: owner, term: term)
      // No record's key holds this byte.
      return (start, start + [0xFF])
    }
    if let equality { return equality.operands.map(stretch) }
    let ranges = (lower ?? upper)?.operands.map { operand in
      let type = keys.start(owner: owner, term: Term(tag: operand.tag))
      let high = upper?.operands.first { $0.tag == operand.tag }
      return (
        start: lower == nil ? type : keys.start(owner: owner, term: operand),
        end: high.map { keys.end(owner: owner, term: $0) } ?? Bytes(type.dropLast()) + [
          operand.tag.rawValue + 1
        ]
      )
    }
    // A field with several values may meet the two bounds with different ones, neither between them.
    return (ranges ?? []) + (lower != nil && upper != nil ? [stretch(of: Term(tag: .several))] : [])
  }
}
