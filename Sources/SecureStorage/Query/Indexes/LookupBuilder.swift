import Formats
import FoundationEssentials

/// Works out which entries of an index can belong to records that meet some conditions.
struct LookupBuilder {
  /// A compound lookup goes on to the next field for at most this many values of those before it.
  private static let mostPrefixes: Int = 256
  private static let mostWords: Int = 8

  let query: PreparedQuery
  /// All must hold.
  let conditions: [Matcher]
  /// False for one alternative of an `or`.
  let isWholeQuery: Bool
  let catalog: Catalog
  let owners: [UUID?]

  /// The ways to use an index. None if it is of no help.
  func lookups(in index: StoredIndex) throws -> [IndexLookup] {
    let lookups =
      switch index.kind {
      case .field: [try fieldLookup(in: index)]
      case .compound: [try compoundLookup(in: index)]
      case .words: wordLookups(in: index)
      }
    return lookups.filter { $0.conditionsUsed > 0 || isWholeQuery }
  }

  private func fieldLookup(in index: StoredIndex) throws -> IndexLookup {
    var lookup = IndexLookup(index, for: query)
    let (path, tests) = (index.paths[0], tests(on: index.paths[0]))
    let ranges = Self.ranges(for: tests, by: TermLayout.ranges) ?? TermLayout.sortable
    func reads(_ tag: Term.Tag) -> Bool { ranges.contains { $0.start.first == tag.rawValue } }
    (lookup.conditionsUsed, lookup.isOrdered, lookup.omitsMatches) = (
      tests.count, sorts(by: path), tests.isEmpty
    )
    lookup.findsTextsTwice = reads(.text) && reads(.numericText)
    lookup.readsTextsAsNumbers = comparesOnlyAsNumbers(path)
    lookup.isExact =
      isWholeQuery && conditions.count == 1 && !tests.isEmpty && ranges.allSatisfy(\.isOneValue)
    lookup.asksForNull = tests.contains(where: \.wants.null)
    guard !tests.isEmpty || lookup.isOrdered else { return lookup }

    // A field with several values may meet two bounds with different ones, neither between them. And the
    // value that it sorts by may be outside the bounds.
    let several = tests.count > 1 || lookup.isOrdered ? [TermLayout.several] : []
    if lookup.isOrdered { lookup.isExact = false }
    for owner in owners {
      let prefix = index.keys.prefix(owner: owner)
      lookup.ranges += (ranges + several).flatMap(TermLayout.places).map {
        IndexRange(owner: owner, keys: $0.under(prefix), valueOffset: prefix.count, firstPlace: $1)
      }
      lookup.strangers += tests.prefix(1).flatMap(TermLayout.strangers).map {
        IndexRange(owner: owner, keys: $0.under(prefix), valueOffset: prefix.count)
      }
      if try TermLayout.several.under(prefix).items(in: catalog).next() != nil {
        lookup.ownersWithArrays.insert(owner)
      }
    }
    return lookup
  }

  /// Descends through the fields that must equal something, and takes ranges of the one after them.
  private func compoundLookup(in index: StoredIndex) throws -> IndexLookup {
    var lookup = IndexLookup(index, for: query)
    var prefixes = owners.map { (owner: $0, bytes: index.keys.prefix(owner: $0)) }
    func placed(_ ranges: [KeyRange]) -> [IndexRange] {
      prefixes.flatMap { owner, prefix in
        ranges.map {
          IndexRange(
            owner: owner, keys: $0.under(prefix), valueOffset: prefix.count,
            firstPlace: CompoundLayout.place(of: $0))
        }
      }
    }
    let overflow = placed([CompoundLayout.overflow])
    for (level, path) in index.paths.enumerated() {
      let tests = tests(on: path)
      let ranges = Self.ranges(for: tests, by: CompoundLayout.ranges)
      lookup.conditionsUsed += tests.count
      lookup.isOrdered = sorts(by: path)
      lookup.strangers += placed(tests.prefix(1).flatMap(CompoundLayout.strangers)).prefix(8)
      if let ranges, tests[0].isEquality, !lookup.isOrdered, let found = try components(in: placed(ranges)) {
        prefixes = found
        guard level == index.paths.count - 1 else { continue }
        // In a unique index a hash lies between the components and the record's key.
        lookup.ranges = found.map { owner, prefix in
          var keys = CompoundLayout.range(under: prefix)
          keys.isOneValue = !index.definition.isUnique
          return IndexRange(owner: owner, keys: keys, valueOffset: prefix.count)
        }
      } else {
        let several = tests.count > 1 || (lookup.isOrdered && !tests.isEmpty) ? [CompoundLayout.several] : []
        lookup.ranges = placed((ranges ?? CompoundLayout.sortable) + several)
      }
      break
    }
    lookup.ranges += overflow
    return lookup
  }

  private func wordLookups(in index: StoredIndex) -> [IndexLookup] {
    var words: [Bytes] = []
    var used = 0
    for case .text(let field, let test) in conditions
    where test.kind == .matches && field.path == index.paths[0] {
      (words, used) = (words + test.parts, used + 1)
    }
    let ranges = words.sorted { $0.count > $1.count }.prefix(Self.mostWords).map { word in
      owners.map { owner in
        let prefix = index.keys.prefix(owner: owner)
        return IndexRange(
          owner: owner, keys: WordLayout.range(startingWith: word).under(prefix), valueOffset: prefix.count)
      }
    }
    return ranges.indices.map { position in
      var lookup = IndexLookup(index, for: query)
      (lookup.conditionsUsed, lookup.otherWords) = (used, ranges)
      lookup.ranges = lookup.otherWords.remove(at: position)
      lookup.isExact =
        isWholeQuery && conditions.count == 1 && words.count == 1 && words[0].count <= WordLayout.wordBytes
      return lookup
    }
  }

  private func sorts(by path: JSONPath) -> Bool {
    isWholeQuery && query.ordering.fields.first?.field.path == path
  }

  /// The tests on a field whose ranges may be intersected: one for equality, or else bounds of one kind.
  /// Bounds of different kinds can find one value under different terms.
  private func tests(on path: JSONPath) -> [ValueTest] {
    var tests: [ValueTest] = []
    for case .compare(let test) in conditions where test.field.path == path { tests.append(test) }
    if let equality = tests.first(where: \.isEquality) { return [equality] }
    func kind(_ test: ValueTest) -> [Bool] {
      [test.operands.contains(where: \.isNumber), test.operands.contains { !$0.isNumber && $0.date != nil }]
    }
    return tests.filter { kind($0) == kind(tests[0]) }
  }

  /// Nil if there is no test.
  private static func ranges(for tests: [ValueTest], by layout: (ValueTest) -> [KeyRange]) -> [KeyRange]? {
    let each = tests.map { layout($0).withoutOverlaps }
    return each.first.map { each.dropFirst().reduce($0) { $0.intersection($1) } }
  }

  /// The different values that the index has in the ranges, each as the start of its keys. Nil if there
  /// are too many.
  private func components(in ranges: [IndexRange]) throws -> [(owner: UUID?, bytes: Bytes)]? {
    var found: [(owner: UUID?, bytes: Bytes)] = []
    for range in ranges {
      var rest = range.keys
      while compareBytes(rest.start, rest.end) < 0, let key = try rest.items(in: catalog).next()?.key {
        guard found.count < Self.mostPrefixes else { return nil }
        let prefix =
          key.prefix(range.valueOffset) + CompoundLayout.component(startOf: key.dropFirst(range.valueOffset))
        found.append((range.owner, Bytes(prefix)))
        rest.start = CompoundLayout.range(under: Bytes(prefix)).end
      }
    }
    return found
  }

  /// Whether the query gives the same for a text that spells a number as for that number.
  private func comparesOnlyAsNumbers(_ path: JSONPath) -> Bool {
    query.numericDates == nil && !query.summarized.contains { $0.path == path }
      && Matcher.all(query.conditions).allTests { test in
        switch test {
        case .compare(let test): test.field.path != path || (!test.isEquality && test.wants.number)
        case .text(let field, _): field.path != path
        default: true
        }
      }
  }
}
