import Formats

/// What a dry run remembers in place of a transaction: each key, and each value in a unique index.
struct Rehearsal {
  private let snapshot: Snapshot
  /// For each key, the number of the last record that had it.
  private let latest: DigestTable = DigestTable()
  /// For each unique value, the number of the last record that had it.
  private let claims: DigestTable = DigestTable()
  /// The records that a later one has replaced, which frees their values.
  private let superseded: DigestTable = DigestTable()
  private var count: Int = 0

  init(over snapshot: Snapshot) { self.snapshot = snapshot }

  func hasSeen(_ address: Address) throws -> Bool { try latest.value(for: address.catalogKey) != nil }

  /// Frees the unique values of a stored record that the input does not have.
  func delete(_ address: Address) throws { try latest.update(0, for: address.catalogKey) }

  /// Throws what the indexes would, if the document were saved after those so far.
  mutating func save(_ document: Bytes, at address: Address) throws {
    let (catalog, indexes) = (try snapshot.catalog(), try snapshot.opened.indexes.all(in: snapshot.base))
    if let damage = indexes.damaged.first { throw damage.error }
    count += 1
    let earlier = try latest.update(count, for: address.catalogKey)
    if let earlier { try superseded.update(count, for: Self.key(ofRecord: earlier)) }
    for index in indexes.intact where index.definition.isUnique && index.covers(address.key) {
      try index.entries(of: JSONValue(trusted: document)).forEach { entry in
        guard index.mustBeUnique(entry) else { return }
        let prefix = index.keys.prefix(owner: address.owner, entry: entry)
        let claim = try claims.update(count, for: prefix)
        let holders = try catalog.items(withPrefix: prefix).take().map(index.keys.record(of:))
        // As in a save, a value that the record has already is not checked again.
        if claim == count || (earlier == nil ? holders.contains(address) : claim == earlier) { return }
        let rival = try holders.first { try !hasSeen($0) }
        guard try rival != nil || claim.map(isSuperseded) == false else { return }
        // The rival of a shared record may be out of the scope's reach.
        throw address.owner == snapshot.scope.owner
          ? StoreError.uniqueViolation(address.key, with: rival?.key, in: index.definition.name)
          : StoreError.uniqueViolation(address.key, with: nil, in: nil)
      }
    }
  }

  private func isSuperseded(_ number: Int) throws -> Bool {
    try superseded.value(for: Self.key(ofRecord: number)) != nil
  }

  private static func key(ofRecord number: Int) -> Bytes { withUnsafeBytes(of: number) { Bytes($0) } }
}
