import Formats
import Foundation

extension Engine {
  func indexes(
    at totals: Totals, in catalog: @autoclosure () -> Catalog, read: (Entity) throws -> ArraySlice<UInt8>
  )
    throws -> IndexSet
  {
    if let indexes = indexCache.value(at: totals) { return indexes }
    let indexes = try IndexSet(in: catalog(), read: read)
    if indexes.damaged.isEmpty { indexCache.keep(indexes, at: totals) }
    return indexes
  }
}

/// Every write and delete passes through here, so indexes change in the same commit as their records.
extension Workspace {
  /// The record with which a document would clash in a unique index, if it were written to `address`.
  package func uniqueRival(of document: Bytes, at address: Address) throws -> Address? {
    guard address.kind == .record else { return nil }
    for index in try indexes().sound where index.definition.isUnique && index.covers(address.key) {
      let terms = index.terms(in: JSONValue(trusted: document))
      if let rival = try rival(of: address, for: terms, in: index) { return rival }
    }
    return nil
  }

  /// What must change in the indexes if `old` gives way to `document`, or with nil is deleted. It changes
  /// nothing itself, so a transaction can catch a clash and go on.
  func indexChanges(
    at address: Address, replacing old: Entity?, with document: UnsafeRawBufferPointer?,
    allowingClashes: Bool = false
  ) throws -> [Item] {
    guard address.kind == .record else { return [] }
    let indexes = try indexes()
    if document != nil, let damage = indexes.damaged.first { throw damage.error }
    var changes = try indexes.damaged.flatMap { try removals(of: address, in: IndexKeys(name: $0.name)) }
    let covering = indexes.sound.filter { $0.covers(address.key) }
    guard !covering.isEmpty else { return changes }

    let (before, after) = (try old.flatMap(documentIfSound), document.map { JSONValue(trusted: Bytes($0)) })
    for index in covering {
      let (had, has) = (before.map(index.terms) ?? [], after.map(index.terms) ?? [])
      let added = has.subtracting(had)
      if !allowingClashes { try requireUnique(added, of: address, in: index) }
      if old != nil && before == nil { changes += try removals(of: address, in: index.keys) }
      changes += had.subtracting(has).map { index.keys.entry(for: $0, of: address).removal }
      changes += added.map { index.keys.entry(for: $0, of: address) }
    }
    return changes
  }

  /// Stores a definition, and indexes the records that are there already.
  func add(_ index: StoredIndex) throws {
    try write(index.document(), to: StoredIndex.address(of: index.definition.name))
    try index.forEachRecord(in: catalog, read: engine.document, readAgain: document) { record, terms in
      try requireUnique(terms.get(), of: record.address, in: index)
      for entry in try terms.get().map({ index.keys.entry(for: $0, of: record.address) }) {
        try setCatalogValue(entry.value, for: entry.key)
      }
    }
  }

  /// An index's entries go with its definition, also when a repair drops that.
  func removeIndexEntries(definedAt address: Address) throws {
    guard let name = StoredIndex.name(at: address) else { return }
    try catalog.items(withPrefix: IndexKeys(name: name).prefix).each { try setCatalogValue(nil, for: $0.key) }
  }

  private func indexes() throws -> IndexSet { try engine.indexes(at: totals, in: catalog, read: document) }

  private func documentIfSound(of record: Entity) throws -> JSONValue? {
    do { return JSONValue(try document(of: record)) } catch  where error.concernsOneFile { return nil }
  }

  /// For when the record's terms cannot be known: it searches all of the owner's entries.
  private func removals(of record: Address, in keys: IndexKeys) throws -> [Item] {
    try catalog.items(withPrefix: keys.prefix(owner: record.owner))
      .filter { IndexKeys.recordKey(of: $0).elementsEqual(record.key.utf8) }.take().map(\.removal)
  }

  private func rival(of record: Address, for terms: Set<Term>, in index: StoredIndex) throws -> Address? {
    for term in terms where index.mustBeUnique(term) {
      if let rival = try index.keys.rival(of: record, for: term, in: catalog) { return rival }
    }
    return nil
  }

  private func requireUnique(_ terms: Set<Term>, of record: Address, in index: StoredIndex) throws {
    guard let rival = try rival(of: record, for: terms, in: index) else { return }
    throw StoreError.uniqueViolation(record.key, with: rival.key, in: index.definition.name)
  }
}

extension Item {
  fileprivate var removal: Item { Item(key: key, value: []) }
}
