import Foundation

/// Checks that the indexes hold exactly the entries that the records call for.
struct IndexVerifier {
  static let problemKind: String = "index"

  let snapshot: Snapshot

  /// A damaged record or definition is not reported again here.
  func problems() throws -> [StoreProblem] {
    let catalog = try snapshot.catalog()
    let indexes = try IndexSet(in: catalog, read: snapshot.document)
    let known = indexes.sound.map(\.keys.prefix) + indexes.damaged.map { IndexKeys(name: $0.name).prefix }
    let orphan = try catalog.items(withPrefix: [Space.index.rawValue])
      .filter { entry in !known.contains { entry.key.starts(with: $0) } }.next()
    let orphans =
      orphan == nil ? [] : [problem(nil, .indexDamaged("The catalog has entries of no known index."))]
    return try indexes.sound.flatMap { try problems(of: $0, in: catalog) } + orphans
  }

  private func problems(of index: StoredIndex, in catalog: Catalog) throws -> [StoreProblem] {
    let name = index.definition.name
    var (problems, unread, due): ([StoreProblem], Set<Address>, Int) = ([], [], 0)
    try index.forEachRecord(in: catalog, read: snapshot.engine.document, readAgain: snapshot.document) {
      record, terms in
      let address = record.address
      if case .failure(let error) = terms, error.concernsOneFile { return _ = unread.insert(address) }
      let terms = try terms.get()
      let entries = terms.map { index.keys.entry(for: $0, of: address) }
      let present = try entries.count { try catalog.value(for: $0.key) == $0.value }
      due += present
      if present < entries.count {
        problems.append(problem(address, .indexDamaged("The index \"\(name)\" lacks the \(address.label).")))
      }
      for term in terms where index.mustBeUnique(term) {
        guard let rival = try index.keys.rival(of: address, for: term, in: catalog) else { continue }
        return problems.append(problem(address, .uniqueViolation(address.key, with: rival.key, in: name)))
      }
    }
    var surplus = -due
    try catalog.items(withPrefix: index.keys.prefix).each {
      if unread.isEmpty || !unread.contains(index.keys.record(of: $0)) { surplus += 1 }
    }
    guard surplus > 0 else { return problems }
    return problems + [
      problem(nil, .indexDamaged("The index \"\(name)\" has entries that no record calls for."))
    ]
  }

  private func problem(_ record: Address?, _ error: StoreError) -> StoreProblem {
    StoreProblem(kind: Self.problemKind, key: record?.key, owner: record?.owner, file: nil, error: error)
  }
}

extension ChangeSet {
  /// Adds the entries of every index to a catalog that was rebuilt from the files. A clash in a unique
  /// index loses no record: both are entered, and `verify` names them.
  mutating func addIndexEntries(read: @Sendable (Entity) throws -> ArraySlice<UInt8>) throws {
    let catalog = Catalog(layers: [self])
    let indexes = try IndexSet(in: catalog, read: read)
    // A definition that cannot be read now may be read later, and its index would then be empty.
    if let unread = indexes.damaged.first(where: { $0.error.code != .recordDamaged }) { throw unread.error }
    for index in indexes.sound {
      try index.forEachRecord(in: catalog, read: read, readAgain: read) { record, terms in
        for term in try terms.get() { set(index.keys.entry(for: term, of: record.address)) }
      }
    }
  }
}
