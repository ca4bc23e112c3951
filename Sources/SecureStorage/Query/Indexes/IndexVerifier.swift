/// Checks that the indexes hold exactly the entries that the records call for.
struct IndexVerifier {
  static let problemKind: String = "index"

  let snapshot: Snapshot

  /// What is known to be wrong with single files, and is not reported again.
  let reported: [StoreProblem]

  func problems() throws -> [StoreProblem] {
    let catalog = try snapshot.catalog()
    let indexes = try IndexSet(in: snapshot.base)
    for (name, error) in indexes.damaged { try requireReported(StoredIndex.address(of: name), error) }
    let known = indexes.intact.map(\.keys.prefix) + indexes.damaged.map { IndexKeys(name: $0.name).prefix }
    let orphan = try catalog.items(withPrefix: [Keyspaces.index.number])
      .filter { item in !known.contains { item.key.starts(with: $0) } }.next()
    let orphans =
      orphan == nil ? [] : [problem(nil, .indexDamaged("The catalog has entries of no known index."))]
    return try indexes.intact.flatMap { try problems(of: $0, in: catalog) } + orphans
  }

  private func problems(of index: StoredIndex, in catalog: Catalog) throws -> [StoreProblem] {
    let name = index.definition.name
    var (problems, unread, due): ([StoreProblem], Set<Address>, Int) = ([], [], 0)
    try index.forEachRecord(in: snapshot.base) { record, entries in
      let address = record.address
      if case .failure(let error) = entries {
        try requireReported(address, error)
        return _ = unread.insert(address)
      }
      var (present, isComplete, rival): (DistinctCount, Bool, Address?) = (DistinctCount(), true, nil)
      try entries.get().forEach { entry in
        let item = index.keys.item(for: entry, of: address)
        if try catalog.value(for: item.key) == item.value { present.add(entry) } else { isComplete = false }
        guard rival == nil, index.mustBeUnique(entry) else { return }
        rival = try index.keys.rival(of: address, for: entry, in: catalog)
      }
      due += present.finish()
      if !isComplete {
        problems.append(
          problem(
            address, .indexDamaged("The index \"\(name)\" lacks the \(Keyspaces.kinds.label(of: address)).")))
      }
      if let rival {
        problems.append(problem(address, .uniqueViolation(address.key, with: rival.key, in: name)))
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

  /// A file that failed only this time has not been checked, and must not pass for one that has.
  private func requireReported(_ address: Address, _ error: any Error) throws {
    let isReported = reported.contains { $0.key == address.key && $0.owner == address.owner }
    guard error.concernsOneFile, isReported else { throw error }
  }

  private func problem(_ record: Address?, _ error: StoreError) -> StoreProblem {
    StoreProblem(kind: Self.problemKind, key: record?.key, owner: record?.owner, file: nil, error: error)
  }
}

/// Counts different entries, in 16 bytes for each however long it is.
private struct DistinctCount {
  private var digests: [(Int, Int)] = []

  mutating func add(_ entry: IndexEntry) {
    var hasher = Hasher()
    hasher.combine(entry)
    let first = hasher.finalize()
    hasher.combine(first)
    digests.append((first, hasher.finalize()))
  }

  mutating func finish() -> Int {
    digests.sort(by: <)
    return digests.indices.count { $0 == 0 || digests[$0] != digests[$0 - 1] }
  }
}
