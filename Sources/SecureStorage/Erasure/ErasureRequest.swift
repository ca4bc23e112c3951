import FoundationEssentials

/// Which records to erase, and why.
///
/// ```swift
/// var request = ErasureRequest(matching: Query(where: [try Filter(expression: "mentions Patient/42")]))
/// request.reason = "Request of 3 March"
/// ```
public struct ErasureRequest: Sendable {
  /// Records by key.
  public var keys: [String] = []
  /// Further records by prefix and conditions. Old versions are tested too, and so deleted records are found.
  public var query: Query?
  /// Whether a key that nothing is stored under is passed over. Otherwise it fails the whole erasure.
  public var allowsMissing: Bool = false
  /// Whether records under a legal hold are passed over, as a retention job needs. Otherwise one fails the whole erasure.
  public var skipsHeld: Bool = false
  /// For the receipt and the audit log, both of which outlive the erasure: put no content in it.
  public var reason: String?

  /// The records with these keys.
  public init(keys: [String]) { self.keys = keys }

  /// The records that a query's prefix and conditions choose. Its order, limit and cursor do not count.
  public init(matching query: Query) { self.query = query }
}

/// What an erasure takes.
public struct ErasurePlan: Sendable, Equatable {
  /// The records, each with all its old versions. It includes deleted records of which the store holds something.
  public internal(set) var keys: [String] = []
  /// Records that stay since they do not meet the conditions, and lose the old versions that do.
  public internal(set) var keysLosingVersions: [String] = []
  /// Records that stay although a version that lost a sync conflict, or waits for one, meets the conditions.
  /// Resolve those conflicts, then erase again.
  public internal(set) var keysInConflict: [String] = []
  /// Records that stay although a search finds them, and deleted ones whose old versions stay. A `<` or `>` cannot
  /// place them, since the value, such as a blank, or what it is compared with is no ISO 8601 date or number.
  public internal(set) var unsureKeys: [String] = []
  /// The keys asked for that nothing is stored under.
  public internal(set) var missingKeys: [String] = []
  /// The records that stay because of a legal hold.
  public internal(set) var heldKeys: [String] = []
  /// How many old versions go.
  public internal(set) var oldVersionCount: Int = 0
  /// How many stored files go, old versions of them included.
  public internal(set) var fileCount: Int = 0
  /// How many private records of the same user could not be searched.
  public internal(set) var privateRecordsSkipped: Int = 0
  /// How many users have records of their own under the prefix. Those are searched only user by user.
  public internal(set) var usersSkipped: Int = 0
  /// Why the conditions may not have found what was meant.
  public internal(set) var notes: [QueryNote] = []

  package init() {}

  /// For the erasure of a user.
  package init(everythingOf user: UUID, in catalog: Catalog) throws {
    for owner in [user, PrivateOwner.id(of: user)] {
      keys += try catalog.entities(under: Address(.record, owner: owner, key: "")).compactMap(\.address.key)
        .take()
      try catalog.entities(under: Address(Keyspaces.history, owner: owner, key: "")).each { _ in
        oldVersionCount += 1
      }
      try catalog.entities(under: Address(Keyspaces.chunk, owner: owner, key: "")).each {
        if $0.address.partNames.last == UInt32(0).keyDigits { fileCount += 1 }
      }
    }
  }
}

extension ErasureRequest {
  /// Nil also for an empty one, which in a receipt would read as everything.
  var prefix: String? { query.flatMap { $0.prefix.isEmpty ? nil : $0.prefix } }
}
