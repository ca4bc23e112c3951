import Formats

/// One run of a query on a snapshot. It logs nothing.
///
/// Candidates come from the plan's indexes, or else from the catalog. The conditions are tested on an
/// index entry where that holds their fields, and otherwise on the record. A damaged record that must be
/// opened is an error, since nobody can tell whether it matches.
final class Search {
  /// A record that was opened and meets the conditions.
  struct Match: Sendable {
    let entity: Entity
    /// Byte for byte as it was saved.
    let text: ArraySlice<UInt8>
    let document: JSONValue

    var subject: Subject { .document(document, key: entity.address.key) }
  }

  static let largestBatch: Int = 2048
  /// How many records are opened only to see whether a field deserves a note.
  private static let sampleCount: Int = 64

  let snapshot: Snapshot
  let catalog: Catalog
  let query: PreparedQuery
  /// Together they propose every match. Empty for a scan.
  let lookups: [IndexLookup]
  var evidence: Evidence = Evidence()
  /// The position of the last match, if the limit may have cut off others.
  var resumption: Bytes?
  private var lastTest: (index: Bytes, values: [JSONValue?], isAdmitted: Bool)?

  init(_ query: PreparedQuery, in snapshot: Snapshot) throws {
    self.snapshot = snapshot
    self.query = query
    catalog = try snapshot.catalog()
    let planner = Planner(query: query, catalog: catalog, owners: snapshot.scope.owners)
    lookups =
      query.needsIndexes && snapshot.scope.privateKeys == nil
      ? try planner.bestLookups(in: snapshot.opened.indexes.all(in: snapshot.base).intact) : []
  }

  /// Hands over the matches in the query's order, a batch at a time.
  func forEachBatch(_ deliver: ([Match]) throws -> Void) throws {
    guard query.limit != 0 else { return }
    guard !query.ordering.fields.isEmpty else {
      return try open(candidatesInKeyOrder(), limit: query.limit ?? .max, deliver)
    }
    let positions = try sortedPositions()
    var (remaining, last): (Int, Bytes?) = (query.limit ?? .max, nil)
    let page = Cursor<Entity> { [self] in
      guard remaining > 0, let position = try positions.next() else { return nil }
      (remaining, last) = (remaining - 1, position)
      return try entity(forKey: query.ordering.key(at: position))
    }
    try open(page, deliver)
    if try positions.next() != nil { resumption = last }
  }

  /// Opens records on all cores, and hands over those that match, until there have been `limit`.
  func open(_ entities: Cursor<Entity>, limit: Int = .max, _ deliver: ([Match]) throws -> Void) throws {
    var (remaining, batchCount) = (limit, min(limit, Self.largestBatch))
    while case let batch = try entities.nextBatch(limit: batchCount), !batch.isEmpty {
      let outcomes = try examine(batch)
      var (matches, examined): ([Match], Int) = ([], 0)
      for outcome in outcomes where matches.count < remaining {
        let (match, found) = try snapshot.noteDamage(outcome.get)
        evidence.add(found)
        examined += 1
        if let match { matches.append(match) }
      }
      (remaining, batchCount) = (remaining - matches.count, min(2 * batchCount, Self.largestBatch))
      try deliver(matches)
      guard remaining == 0 else { continue }
      if try examined < batch.count || entities.next() != nil {
        resumption = matches.last.map(query.position)
      }
      return
    }
  }

  /// Why the result may not be what was meant. Ask once the search has run.
  func notes() throws -> [QueryNote] {
    // An index passes over the values that deserve a note, so a few of them are looked at.
    for lookup in lookups {
      for values in try lookup.samples(in: catalog, reaching: isInReach) {
        _ = lookup.admits(values, for: query, testingAll: true, &evidence)
      }
      guard try lookup.hidesAbsentFields(in: catalog, owners: snapshot.scope.owners) else { continue }
      try lookAtSomeRecords()
    }
    let isFirstPage = query.start == nil
    // Without a sort, a limit can stop the search before the first record that has a field.
    if isFirstPage, resumption != nil, query.ordering.fields.isEmpty, evidence.missing != 0 {
      try lookAtSomeRecords()
    }
    return query.fields.notes(on: evidence, isFirstPage: isFirstPage)
  }

  /// The result does not depend on these records, so one that is damaged must not fail the search.
  private func lookAtSomeRecords() throws {
    let sample = try allRecords().nextBatch(limit: Self.sampleCount)
    for outcome in try examine(sample) {
      if case .success(let examined) = outcome { evidence.add(examined.evidence) }
    }
  }

  /// The entries of a range that stand for records in the query's reach.
  func entries(in range: IndexRange, of lookup: IndexLookup, descending: Bool = false) -> Cursor<IndexHit> {
    var count = 0
    return lookup.hits(in: range, of: catalog, descending: descending).compactMap { [self] hit in
      count += 1
      if count.isMultiple(of: Self.largestBatch) { try Cancellation.check() }
      return isInReach(hit, in: range) ? hit : nil
    }
  }

  private func isInReach(_ hit: IndexHit, in range: IndexRange) -> Bool {
    guard hit.key.starts(with: query.prefix.utf8) else { return false }
    guard !snapshot.scope.sharedPrefixes.isEmpty else { return true }
    return snapshot.scope.reaches(
      Address(.record, owner: range.owner, key: String(decoding: hit.key, as: UTF8.self)))
  }

  func entity(forKey key: some Collection<UInt8>) throws -> Entity {
    let address = snapshot.scope.storedAddress(of: String(decoding: key, as: UTF8.self))
    guard let entity = try catalog.entity(at: address) else {
      throw StoreError.indexDamaged("An index names a record that is not there.")
    }
    return entity
  }

  func allRecords() throws -> Cursor<Entity> { try snapshot.scope.records(in: catalog, prefix: query.prefix) }

  private func candidatesInKeyOrder() throws -> Cursor<Entity> {
    guard !lookups.isEmpty else {
      let last = query.start.map { String(decoding: $0, as: UTF8.self) }
      return try snapshot.scope.records(in: catalog, prefix: query.prefix, after: last)
    }
    var (streams, sorter): ([Cursor<Bytes>], Sorter) = ([], Sorter())
    for lookup in lookups {
      for range in lookup.ranges {
        let keys = entries(in: range.skippingKeys(upTo: query.start), of: lookup).compactMap { [self] hit in
          query.isPastStart(hit.key) && verdict(on: hit, of: lookup) != false ? hit.key : nil
        }
        if range.keys.isOneValue { streams.append(keys) } else { try keys.each(sorter.add) }
      }
    }
    return Cursor.merging(streams + [sorter.sorted()], by: compareBytes).compactMap(entity(forKey:))
  }

  /// Whether an entry's record matches; nil if only the record can tell.
  func verdict(on hit: IndexHit, of lookup: IndexLookup) -> Bool? {
    if let values = hit.values {
      guard admits(values, of: lookup) else { return false }
      if lookup.coversConditions { return true }
    }
    return lookup.isExact ? true : nil
  }

  /// Neighbouring entries mostly have the same values in the fields that are tested, and so the same answer.
  private func admits(_ values: [JSONValue?], of lookup: IndexLookup) -> Bool {
    if let last = lastTest, last.index == lookup.index.keys.prefix,
      lookup.testedFields.allSatisfy({ last.values[$0]?.bytes == values[$0]?.bytes })
    {
      query.fields.look(at: lookup.subject(values), &evidence)
      return last.isAdmitted
    }
    let isAdmitted = lookup.admits(values, for: query, &evidence)
    lastTest = (lookup.index.keys.prefix, values, isAdmitted)
    return isAdmitted
  }

  private func examine(_ batch: [Entity]) throws -> [Result<(match: Match?, evidence: Evidence), any Error>] {
    try snapshot.reader.mapDocuments(of: batch) { [query, evidence] entity, document in
      Self.examine(entity, document: document, for: query, knowing: evidence)
    }
  }

  private static func examine(
    _ entity: Entity, document: ArraySlice<UInt8>, for query: PreparedQuery, knowing evidence: Evidence
  ) -> (match: Match?, evidence: Evidence) {
    var evidence = evidence
    // A copy, since the slice would keep the whole padded file in memory.
    let text = Bytes(document)
    let (json, key) = (JSONValue(trusted: text), entity.address.key)
    let subject = Subject.document(json, key: key)
    guard query.matches(subject, &evidence) else { return (nil, evidence) }
    return (Match(entity: entity, text: text[...], document: json), evidence)
  }
}

extension PreparedQuery {
  fileprivate var needsIndexes: Bool { !conditions.isEmpty || !valuePaths.isEmpty }
}
