import Formats

/// Keeps the indexes in step with the records. Every write and delete passes through it, so both change in
/// the same commit.
package final class IndexObserver: WriteObserver {
  private let cache: SettingsCache<IndexSet> = SettingsCache()

  func all(in reader: some EntityReader) throws -> IndexSet {
    if let indexes = cache.value(at: reader.totals) { return indexes }
    let indexes = try IndexSet(in: reader)
    if indexes.damaged.isEmpty { cache.keep(indexes, at: reader.totals) }
    return indexes
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    if change.document == nil, let name = StoredIndex.name(at: change.address) {
      // An index's entries go with its definition, also when a repair drops that.
      return {
        try transaction.catalog.items(withPrefix: IndexKeys(name: name).prefix).each {
          try transaction.setValue(nil, for: $0.key)
        }
      }
    }
    let changes = try indexChanges(for: change, in: transaction)
    guard !changes.isEmpty else { return nil }
    return { for change in changes { try self.apply(change, in: transaction) } }
  }

  /// A clash in a unique index loses no record: both are entered, and `verify` names them.
  package func deriveValues(from entities: some EntityReader, _ add: (Item) -> Void) throws {
    let indexes = try IndexSet(in: entities)
    // An index whose definition is readable later would be used, and find nothing.
    if let unread = indexes.damaged.first(where: { $0.error.code != .recordDamaged }) { throw unread.error }
    for index in indexes.intact {
      try index.forEachRecord(in: entities) { record, entries in
        try entries.get().forEach { add(index.keys.item(for: $0, of: record.address)) }
      }
    }
  }

  /// The record with which a document would clash in a unique index, if it were written to `address`.
  /// One with too many values to check is its own rival.
  package func uniqueRival(of document: Bytes, at address: Address, in transaction: WriteTransaction) throws
    -> Address?
  {
    guard address.kind == .record else { return nil }
    for index in try all(in: transaction).intact where index.definition.isUnique && index.covers(address.key)
    {
      let entries = index.entries(of: JSONValue(trusted: document))
      var rival: Address?
      try entries.forEach { entry in
        if entry.isOverflow { rival = address }
        guard rival == nil, index.mustBeUnique(entry) else { return }
        rival = try index.keys.rival(of: address, for: entry, in: transaction.catalog)
      }
      if let rival { return rival }
    }
    return nil
  }

  private func indexChanges(for change: EntityChange, in transaction: WriteTransaction) throws
    -> [IndexChange]
  {
    let (address, old, document) = (change.address, change.old, change.document)
    guard address.kind == .record, old != nil || document != nil else { return [] }
    let indexes = try all(in: transaction)
    if document != nil, let damage = indexes.damaged.first { throw damage.error }
    var changes = indexes.damaged.map {
      IndexChange(keys: IndexKeys(name: $0.name), record: address, had: nil)
    }
    let covering = indexes.intact.filter { $0.covers(address.key) }
    guard !covering.isEmpty else { return changes }

    let (before, after) = (
      try old.flatMap { try documentIfIntact(of: $0, in: transaction) },
      document.map { JSONValue(trusted: Bytes($0)) }
    )
    for index in covering {
      let had = old == nil ? IndexEntries() : before.map(index.entries)
      let has = after.map(index.entries) ?? IndexEntries()
      // A rebuilt catalog may hold a clash, which must not make its backup useless.
      if change.cause != .restore {
        try requireUnique(has, of: address, in: index, catalog: transaction.catalog)
      }
      changes.append(IndexChange(keys: index.keys, record: address, had: had, has: has))
    }
    return changes
  }

  private func apply(_ change: IndexChange, in transaction: WriteTransaction) throws {
    let (keys, record) = (change.keys, change.record)
    let kept = change.had?.held.intersection(change.has.held) ?? []
    if let had = change.had {
      try had.forEach { entry in
        if !kept.contains(entry) { try transaction.setValue(nil, for: keys.item(for: entry, of: record).key) }
      }
    } else {
      try transaction.catalog.items(withPrefix: keys.prefix(owner: record.owner))
        .filter { IndexKeys.recordKey(of: $0).elementsEqual(record.key.utf8) }
        .each { try transaction.setValue(nil, for: $0.key) }
    }
    try change.has.forEach { entry in
      guard !kept.contains(entry) else { return }
      let item = keys.item(for: entry, of: record)
      try transaction.setValue(item.value, for: item.key)
    }
  }

  /// Stores a definition, and indexes the records that are there already.
  func add(_ index: StoredIndex, in transaction: WriteTransaction) throws {
    if index.kind != .field { try transaction.requireFormat2() }
    try transaction.write(index.document(), to: StoredIndex.address(of: index.definition.name))
    try index.forEachRecord(in: transaction) { record, entries in
      try requireUnique(entries.get(), of: record.address, in: index, catalog: transaction.catalog)
      let change = IndexChange(
        keys: index.keys, record: record.address, had: IndexEntries(), has: try entries.get())
      try apply(change, in: transaction)
    }
  }

  private func documentIfIntact(of record: Entity, in transaction: WriteTransaction) throws -> JSONValue? {
    do { return JSONValue(try transaction.document(of: record)) } catch  where error.concernsOneFile {
      return nil
    }
  }

  /// A value that the record has already is not checked again, since a rebuild may have let a clash in.
  private func requireUnique(
    _ entries: IndexEntries, of record: Address, in index: StoredIndex, catalog: Catalog
  )
    throws
  {
    guard index.definition.isUnique else { return }
    try entries.forEach { entry in
      guard !entry.isOverflow else {
        throw StoreError(
          .limitExceeded,
          "The record \"\(record.key)\" has more than 1,024 combinations of values in the unique index \"\(index.definition.name)\".",
          hint: "Split its arrays over several records.", key: record.key)
      }
      guard index.mustBeUnique(entry), let rival = try index.keys.rival(of: record, for: entry, in: catalog),
        try catalog.value(for: index.keys.item(for: entry, of: record).key) == nil
      else { return }
      throw StoreError.uniqueViolation(record.key, with: rival.key, in: index.definition.name)
    }
  }
}

/// How a write or delete changes one record's entries in one index.
private struct IndexChange {
  let keys: IndexKeys
  let record: Address
  /// Nil where the old entries cannot be known, so that all of the owner's entries must be searched.
  let had: IndexEntries?
  var has: IndexEntries = IndexEntries()
}
