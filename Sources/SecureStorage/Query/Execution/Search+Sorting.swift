import Formats

extension Search {
  /// The positions of the matches in order, and of one more than the limit.
  func sortedPositions() throws -> Cursor<Bytes> {
    let sorter = Sorter(keeping: query.limit.map { min($0, .max - 1) + 1 } ?? .max)
    func add(_ position: Bytes) throws { if query.isPastStart(position) { try sorter.add(position) } }
    guard let lookup = lookups.first, lookup.isOrdered else {
      try forEachMatch { subject, key in try add(query.ordering.position(of: subject, key: key)) }
      return sorter.sorted()
    }
    for range in lookup.ranges { try walkInOrder(range, of: lookup, cutoff: { sorter.cutoff }, add) }
    // Records without the field come last, and this kind of index does not list them.
    if lookup.omitsMatches, sorter.cutoff.flatMap(query.ordering.firstValue) == nil {
      try open(allRecords()) { try $0.map(query.position).forEach(add) }
    }
    return sorter.sorted()
  }

  /// Reads a range from the cursor on, and only until its entries are past the last place on the page.
  private func walkInOrder(
    _ range: IndexRange, of lookup: IndexLookup, cutoff: () -> Bytes?, _ add: (Bytes) throws -> Void
  ) throws {
    let ordering = query.ordering
    let isDescending = ordering.fields.first?.isDescending == true
    func isPastCutoff(_ place: @autoclosure () -> IndexRange.Place?) -> Bool {
      guard let last = cutoff().flatMap(ordering.firstValue) else { return false }
      return place()?.comes(after: last, descending: isDescending) ?? false
    }
    guard !isPastCutoff(range.firstPlace),
      let rest = query.start.map({ lookup.rest(of: range, from: ordering.firstValue(at: $0), isDescending) })
        ?? range
    else { return }

    var (unopened, batchCount): (ArraySlice<Entity>, Int) = ([], min(query.limit ?? .max, Self.largestBatch))
    func openBatch() throws {
      try open(Cursor { unopened.popFirst() }) { try $0.map(query.position).forEach(add) }
      batchCount = min(batchCount + batchCount / 4 + 1, Self.largestBatch)
    }
    let hits = entries(in: rest, of: lookup, descending: isDescending)
    while let hit = try hits.next(), !isPastCutoff(lookup.place(of: hit, in: range)) {
      let verdict = verdict(on: hit, of: lookup)
      if verdict == true, lookup.coversValues, let values = hit.values {
        try add(ordering.position(of: lookup.subject(values), key: hit.key))
      } else if verdict != false {
        unopened.append(try entity(forKey: hit.key))
        if unopened.count > batchCount { try openBatch() }
      }
    }
    try openBatch()
  }

  /// Visits each match once, in no particular order, with at least the fields that are sorted or
  /// summarized. It ignores the limit and the cursor.
  func forEachMatch(_ visit: (Subject, _ key: Bytes) throws -> Void) throws {
    func visitAll(_ matches: [Match]) throws {
      for match in matches { try visit(match.subject, Bytes(match.entity.address.key.utf8)) }
    }
    let (needsValues, nothing) = (!query.valuePaths.isEmpty, Subject.fields([], values: []))
    guard !lookups.isEmpty else {
      guard query.conditions.isEmpty, !needsValues else { return try open(allRecords(), visitAll) }
      let records = try allRecords()
      while case let batch = try records.nextBatch(), !batch.isEmpty {
        for record in batch { try visit(nothing, Bytes(record.address.key.utf8)) }
      }
      return
    }
    // A record that may be proposed twice, or must be opened, waits here: its key, a zero, and whether
    // it is a sure match.
    let waiting = Sorter()
    for lookup in lookups {
      for range in lookup.ranges {
        try entries(in: range, of: lookup).each { hit in
          let verdict = verdict(on: hit, of: lookup)
          guard verdict != false else { return }
          let subject =
            needsValues ? hit.values.flatMap { lookup.coversValues ? lookup.subject($0) : nil } : nothing
          if verdict == true, hit.isOnlyHit, lookups.count == 1, let subject {
            return try visit(subject, hit.key)
          }
          try waiting.add(hit.key + [0, verdict == true && !needsValues ? 0 : 1])
        }
      }
    }
    var (previous, unopened): (ArraySlice<UInt8>?, ArraySlice<Entity>) = (nil, [])
    try waiting.sorted().each { row in
      let key = row.dropLast(2)
      guard key != previous else { return }
      previous = key
      guard row.last == 1 else { return try visit(nothing, Bytes(key)) }
      unopened.append(try entity(forKey: key))
      if unopened.count == Self.largestBatch { try open(Cursor { unopened.popFirst() }, visitAll) }
    }
    try open(Cursor { unopened.popFirst() }, visitAll)
  }
}
