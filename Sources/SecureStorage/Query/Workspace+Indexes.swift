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
      var rival: Address?
      try terms.forEach { term in
        guard rival == nil, index.mustBeUnique(term) else { return }
        rival = try index.keys.rival(of: address, for: term, in: catalog)
      }
      if let rival { return rival }
    }
    return nil
  }

  /// What must change in the indexes if `old` gives way to `document`, or with nil is deleted. It changes
  /// nothing itself, so a transaction can catch a clash and go on.
  func indexChanges(
    at address: Address, replacing old: Entity?, with document: UnsafeRawBufferPointer?,
    allowingClashes: Bool = false
  ) throws -> [IndexChange] {
    guard address.kind == .record else { return [] }
    let indexes = try indexes()
    if document != nil, let damage = indexes.damaged.first { throw damage.error }
    var changes = indexes.damaged.map {
      IndexChange(keys: IndexKeys(name: $0.name), record: address, had: nil)
    }
    let covering = indexes.sound.filter { $0.covers(address.key) }
    guard !covering.isEmpty else { return changes }

    let (before, after) = (try old.flatMap(documentIfSound), document.map { JSONValue(trusted: Bytes($0)) })
    for index in covering {
      let had = old == nil ? IndexTerms() : before.map(index.terms)
      let has = after.map(index.terms) ?? IndexTerms()
      if !allowingClashes { try requireUnique(has, of: address, in: index) }
      changes.append(IndexChange(keys: index.keys, record: address, had: had, has: has))
    }
    return changes
  }

  func apply(_ change: IndexChange) throws {
    let (keys, record) = (change.keys, change.record)
    let kept = change.had?.held.intersection(change.has.held) ?? []
    if let had = change.had {
      try had.forEach { term in
        if !kept.contains(term) { try setCatalogValue(nil, for: keys.entry(for: term, of: record).key) }
      }
    } else {
      try catalog.items(withPrefix: keys.prefix(owner: record.owner))
        .filter { IndexKeys.recordKey(of: $0).elementsEqual(record.key.utf8) }
        .each { try setCatalogValue(nil, for: $0.key) }
    }
    try change.has.forEach { term in
      guard !kept.contains(term) else { return }
      let entry = keys.entry(for: term, of: record)
      try setCatalogValue(entry.value, for: entry.key)
    }
  }

  /// Stores a definition, and indexes the records that are there already.
  func add(_ index: StoredIndex) throws {
    try write(index.document(), to: StoredIndex.address(of: index.definition.name))
    try index.forEachRecord(in: catalog, read: engine.document, readAgain: document) { record, terms in
      try requireUnique(terms.get(), of: record.address, in: index)
      try apply(IndexChange(keys: index.keys, record: record.address, had: IndexTerms(), has: terms.get()))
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

  /// A value that the record has already is not checked again, since a rebuild may have let a clash in.
  private func requireUnique(_ terms: IndexTerms, of record: Address, in index: StoredIndex) throws {
    guard index.definition.isUnique else { return }
    try terms.forEach { term in
      guard index.mustBeUnique(term), let rival = try index.keys.rival(of: record, for: term, in: catalog),
        try catalog.value(for: index.keys.entry(for: term, of: record).key) == nil
      else { return }
      throw StoreError.uniqueViolation(record.key, with: rival.key, in: index.definition.name)
    }
  }
}

/// How a write or delete changes one record's entries in one index.
struct IndexChange {
  let keys: IndexKeys
  let record: Address
  /// Nil where the old terms cannot be known, so that all of the owner's entries must be searched.
  let had: IndexTerms?
  var has: IndexTerms = IndexTerms()
}
