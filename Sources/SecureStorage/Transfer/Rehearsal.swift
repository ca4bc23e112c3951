import Formats
import FoundationEssentials

/// What a dry run remembers in place of a transaction: 16 bytes of the hash of each key, and of each
/// value in a unique index.
struct Rehearsal {
  private let snapshot: Snapshot
  /// For each key, the number of the last record that had it.
  private var latest: [UUID: Int] = [:]
  /// For each unique value, the number of the last record that had it.
  private var claims: [UUID: Int] = [:]
  /// The records that a later one has replaced, which frees their values.
  private var superseded: Set<Int> = []
  private var count: Int = 0

  init(over snapshot: Snapshot) { self.snapshot = snapshot }

  func hasSeen(_ address: Address) -> Bool { latest[Self.digest(address.catalogKey)] != nil }

  /// Throws what the indexes would, if the document were saved after those so far.
  mutating func save(_ document: Bytes, at address: Address) throws {
    let (catalog, indexes) = (try snapshot.catalog(), try snapshot.opened.indexes.all(in: snapshot.base))
    if let damage = indexes.damaged.first { throw damage.error }
    count += 1
    let earlier = latest.updateValue(count, forKey: Self.digest(address.catalogKey))
    if let earlier { superseded.insert(earlier) }
    for index in indexes.sound where index.definition.isUnique && index.covers(address.key) {
      try index.entries(of: JSONValue(trusted: document)).forEach { entry in
        guard index.mustBeUnique(entry) else { return }
        let prefix = index.keys.prefix(owner: address.owner, entry: entry)
        let claim = claims.updateValue(count, forKey: Self.digest(prefix))
        let holders = try catalog.items(withPrefix: prefix).take().map(index.keys.record(of:))
        // As in a save, a value that the record has already is not checked again.
        if claim == count || (earlier == nil ? holders.contains(address) : claim == earlier) { return }
        let rival = holders.first { !hasSeen($0) }
        guard rival != nil || claim.map(superseded.contains) == false else { return }
        // The rival of a shared record may be out of the scope's reach.
        throw address.owner == snapshot.scope.owner
          ? StoreError.uniqueViolation(address.key, with: rival?.key, in: index.definition.name)
          : StoreError.uniqueViolation(address.key, with: nil, in: nil)
      }
    }
  }

  private static func digest(_ bytes: Bytes) -> UUID {
    UUID(uuid: SHA256.hash(bytes).withUnsafeBytes { $0.loadUnaligned(as: uuid_t.self) })
  }
}
