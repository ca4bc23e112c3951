import FoundationEssentials

/// Chooses the indexes for a query, by counting the entries that each would have to read.
struct Planner {
  /// Opening a record takes about as long as reading this many entries.
  private static let recordCost: Int = 8
  /// More alternatives than this are not worth a lookup each.
  private static let mostBranches: Int = 32

  let query: PreparedQuery
  let catalog: Catalog
  let owners: [UUID?]

  /// Lookups that together propose every match. None if a scan is best.
  func bestLookups(in indexes: [StoredIndex]) throws -> [IndexLookup] {
    try best(for: query.conditions, in: indexes.filter { $0.covers(query.prefix) }, isWholeQuery: true) ?? []
  }

  private func best(for conditions: [Matcher], in indexes: [StoredIndex], isWholeQuery: Bool) throws
    -> [IndexLookup]?
  {
    guard !indexes.isEmpty else { return nil }
    let builder = LookupBuilder(
      query: query, conditions: conditions, isWholeQuery: isWholeQuery, catalog: catalog, owners: owners)
    var plans = try indexes.flatMap(builder.lookups).filter(isWorthwhile).map { [$0] }
    for case .any(let branches) in conditions where (1...Self.mostBranches).contains(branches.count) {
      let parts = try branches.compactMap { try best(for: $0.conjuncts, in: indexes, isWholeQuery: false) }
      if parts.count == branches.count { plans.append(parts.flatMap { $0 }) }
    }
    return try cheapest(of: plans)?.map(narrowedByOtherWords)
  }

  /// Reading a whole index pays only if that spares opening records.
  private func isWorthwhile(_ lookup: IndexLookup) -> Bool {
    guard lookup.conditionsUsed == 0 else { return true }
    let stopsEarly = lookup.isOrdered && query.limit ?? .max < Sorter.largestShortList
    if lookup.omitsMatches { return stopsEarly }
    guard !stopsEarly, query.limit == nil || !query.ordering.fields.isEmpty else { return stopsEarly }
    return lookup.coversConditions && lookup.coversValues && lookup.index.definition.prefix == query.prefix
  }

  /// Counts in rounds with a rising bound, so that no plan is read much further than the winner.
  private func cheapest(of plans: [[IndexLookup]]) throws -> [IndexLookup]? {
    guard plans.count > 1 else { return plans.first }
    let plans = plans.sorted { promise(of: $0) > promise(of: $1) }
    for bound in query.limit == nil ? [1 << 10, 1 << 13, 1 << 16, 1 << 19] : [1 << 10, 1 << 13] {
      var best: (plan: [IndexLookup], cost: Int)?
      for plan in plans {
        let ceiling = best?.cost ?? bound
        let cost = try plan.reduce(0) { try $0 + self.cost(of: $1, upTo: ceiling - $0) }
        if cost < ceiling { best = (plan, cost) }
      }
      if let best { return best.plan }
    }
    return plans.first
  }

  /// Decides between plans that cost the same, or are all too large to count.
  private func promise(of plan: [IndexLookup]) -> (Int, Int, Int) {
    guard plan.count == 1, let lookup = plan.first else { return (0, 1, 0) }
    return (
      lookup.isOrdered && query.limit != nil && lookup.coversConditions ? 1 : 0, lookup.conditionsUsed,
      lookup.index.definition.isUnique ? 1 : 0
    )
  }

  private func cost(of lookup: IndexLookup, upTo bound: Int) throws -> Int {
    let weight = lookup.isExact || (lookup.coversConditions && lookup.coversValues) ? 1 : Self.recordCost
    var most = max(bound, 0) / weight + 1
    if let limit = query.limit, lookup.isOrdered, lookup.conditionsUsed == query.conditions.count {
      most = min(most, limit)
    }
    let entries = Cursor.joining(lookup.ranges) { $0.keys.items(in: catalog) }
    var count = 0
    while count < most, try entries.next() != nil { count += 1 }
    try Cancellation.check()
    return count * weight
  }

  /// Of several words, the rarest is looked up. The others rule records out, unless they are too common.
  private func narrowedByOtherWords(_ lookup: IndexLookup) throws -> IndexLookup {
    guard !lookup.otherWords.isEmpty else { return lookup }
    var lookup = lookup
    let bound = min(try cost(of: lookup, upTo: 1 << 16) + 1024, 1 << 16)
    for ranges in lookup.otherWords {
      let entries = try Cursor.joining(ranges) { $0.keys.items(in: catalog) }.take(bound)
      if entries.count < bound {
        lookup.requiredKeys.append(Set(entries.map { Bytes(IndexKeys.recordKey(of: $0)) }))
      }
    }
    return lookup
  }
}
