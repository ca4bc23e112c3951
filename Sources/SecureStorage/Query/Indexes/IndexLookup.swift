import Formats
import FoundationEssentials

/// An index entry as a search sees it.
struct IndexHit {
  let item: Item
  /// The record's key.
  let key: Bytes
  /// The record's value in each of the index's fields, if the entry tells them.
  var values: [JSONValue?]?
  /// Whether the lookup proposes the record by this entry alone.
  var isOnlyHit: Bool = false
}

/// A way to narrow a search by one index. It may propose records that do not match, but it misses none
/// that does, unless it `omitsMatches`.
struct IndexLookup {
  let index: StoredIndex
  var ranges: [IndexRange] = []
  /// How many of the conditions narrow the ranges.
  var conditionsUsed: Int = 0
  /// Whether the ranges are about the field that the query sorts by first.
  var isOrdered: Bool = false
  /// Whether every record that it proposes is a match.
  var isExact: Bool = false
  /// Whether it leaves out records that have no value to sort by.
  var omitsMatches: Bool = false

  /// The query's conditions that can be tested on an entry's values.
  let testable: [Matcher]
  /// The positions of the index's fields that those conditions read.
  let testedFields: [Int]
  let coversConditions: Bool
  /// Whether those values are all that sorting and summarizing need.
  let coversValues: Bool

  /// Whether the query cannot tell a number from a text that spells it.
  var readsTextsAsNumbers: Bool = false
  /// Whether a text that spells a number may be found under both of its terms.
  var findsTextsTwice: Bool = false
  /// The owners who have a record with several values in an index on one field.
  var ownersWithArrays: Set<UUID?> = []

  /// For each further word that a record must have, where its entries are.
  var otherWords: [[IndexRange]] = []
  /// A record must be in all of these.
  var requiredKeys: [Set<Bytes>] = []

  /// Where values would be that deserve a note.
  var strangers: [IndexRange] = []
  /// Whether the query asks for null in an index that does not list absent fields.
  var asksForNull: Bool = false

  init(_ index: StoredIndex, for query: PreparedQuery) {
    self.index = index
    let paths = index.kind == .words ? [] : index.paths
    let testable = query.conditions.filter { $0.needsOnly(paths) }
    self.testable = testable
    testedFields = paths.indices.filter { position in
      !Matcher.all(testable).needsOnly(paths.filter { $0 != paths[position] })
    }
    coversConditions = testable.count == query.conditions.count
    coversValues = query.valuePaths.allSatisfy(paths.contains)
  }

  func subject(_ values: [JSONValue?]) -> Subject { .fields(index.paths, values: values) }

  /// False if an entry's values rule its record out.
  func admits(
    _ values: [JSONValue?], for query: PreparedQuery, testingAll: Bool = false, _ evidence: inout Evidence
  )
    -> Bool
  {
    let subject = subject(values)
    query.fields.look(at: subject, &evidence)
    guard testingAll else { return testable.allSatisfy { $0.holds(for: subject, &evidence) } }
    return testable.count { !$0.holds(for: subject, &evidence) } == 0
  }

  func hits(in range: IndexRange, of catalog: Catalog, descending: Bool = false) -> Cursor<IndexHit> {
    range.keys.items(in: catalog, descending: descending).compactMap { item in
      var hit = IndexHit(item: item, key: Bytes(IndexKeys.recordKey(of: item)))
      switch index.kind {
      case .words:
        guard requiredKeys.allSatisfy({ $0.contains(hit.key) }) else { return nil }
      case .compound:
        hit.values = CompoundLayout.values(in: IndexKeys.copy(in: item), count: index.paths.count)
        hit.isOnlyHit = hit.values != nil
      case .field:
        if ownersWithArrays.contains(range.owner),
          try catalog.value(for: index.keys.prefix(owner: range.owner) + TermLayout.several.start + hit.key)
            != nil
        {
          return hit
        }
        readTerm(of: &hit, at: range.valueOffset)
      }
      return hit
    }
  }

  /// Nil unless the range is in the order in which its values sort.
  func place(of hit: IndexHit, in range: IndexRange) -> IndexRange.Place? {
    guard case .group(let group) = range.firstPlace else { return range.firstPlace }
    let value = hit.item.key.dropFirst(range.valueOffset)
    if index.kind == .compound { return .value(CompoundLayout.sortValue(startOf: value)) }
    return TermLayout.term(in: value).map { .value(SortValue(group, content: $0.term.content)) }
  }

  /// What is left of a range for a page that starts at a value, or with nil among the missing values.
  func rest(of range: IndexRange, from value: SortValue?, _ isDescending: Bool) -> IndexRange? {
    guard case .group(let group) = range.firstPlace else { return range }
    guard let value else { return nil }
    guard value.group == group else {
      return IndexRange.Place.group(group).comes(after: value, descending: isDescending) ? range : nil
    }
    let (prefix, tag) = (Bytes(range.keys.start[..<range.valueOffset]), range.keys.start[range.valueOffset])
    let around =
      (index.kind == .compound ? CompoundLayout.range(tagged:around:) : TermLayout.range(tagged:around:))(
        tag, value
      ).under(prefix)
    let (start, end) = isDescending ? (range.keys.start, around.end) : (around.start, range.keys.end)
    return range.keys.clamped(from: start, to: end).map {
      IndexRange(owner: range.owner, keys: $0, valueOffset: range.valueOffset, firstPlace: range.firstPlace)
    }
  }

  /// The values of a few entries from both ends of the `strangers`.
  func samples(in catalog: Catalog, reaching isInReach: (IndexHit, IndexRange) -> Bool) throws
    -> [[JSONValue?]]
  {
    try strangers.flatMap { range in
      let first = try hits(in: range, of: catalog).take(Self.sampleCount)
      let last =
        first.count < Self.sampleCount
        ? [] : try hits(in: range, of: catalog, descending: true).take(Self.sampleCount)
      return (first + last).filter { isInReach($0, range) }.compactMap(\.values)
    }
  }

  /// Whether records that lack the field deserve a note, although the index does not show them.
  func hidesAbsentFields(in catalog: Catalog, owners: [UUID?]) throws -> Bool {
    try asksForNull
      || owners.allSatisfy { try catalog.items(withPrefix: index.keys.prefix(owner: $0)).next() == nil }
  }

  private static let sampleCount: Int = 32

  private func readTerm(of hit: inout IndexHit, at offset: Int) {
    guard let (term, isWhole) = TermLayout.term(in: hit.item.key.dropFirst(offset)), isWhole else { return }
    let spellsNumber =
      term.tag == .numericText || (term.tag == .text && Term.sortableNumber(term.content) != nil)
    hit.isOnlyHit = !(spellsNumber && findsTextsTwice)
    if term.tag != .numericText || readsTextsAsNumbers { hit.values = [JSONValue(trusted: term.json)] }
  }
}
