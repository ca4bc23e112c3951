import FoundationEssentials

/// Whose records a caller reaches, and how the audit log tells of it.
package struct Scope: Sendable {
  package enum ReadLogging: Sendable {
    case never
    /// Before the read returns.
    case immediate
    /// Within a second.
    case deferred
  }

  package var owner: UUID?
  package var readLogging: ReadLogging
  /// Nil for the store's own actor.
  package var actor: String?
  /// Keys with these prefixes, in NFC, mean the records that have no owner.
  package var sharedPrefixes: [String] = []
  /// Those of the shared prefixes that stored grants give. See `withGrants(in:)`.
  private var grants: [Grant] = []
  /// Set for a user's private records, which it encrypts a second time.
  package var privateKeys: PrivateKeys?
  /// Nil where every call is allowed.
  package var policy: (any AccessPolicy)?
  /// False for calls that no person makes, which must not keep a session alive.
  package var countsAsActivity: Bool = true

  package init(owner: UUID?, readLogging: ReadLogging) {
    self.owner = owner
    self.readLogging = readLogging
  }

  /// Logs reads if the options say so.
  package init(owner: UUID?, options: StoreOptions) {
    self.init(owner: owner, readLogging: options.logsReads ? .immediate : .never)
  }

  /// Whom the audit log names.
  package var user: UUID? { privateKeys?.user ?? owner }

  /// This scope with the grants that are stored now. Each call looks again, so a change takes effect at once.
  func withGrants(in reader: some EntityReader) throws -> Scope {
    guard privateKeys == nil, let stored = try policy?.grants?.load(from: reader) else { return self }
    var scope = self
    // What the operator's code grants for writing, no stored grant takes back.
    scope.grants =
      stored.filter { !isShared($0.prefix) } + sharedPrefixes.map { Grant(prefix: $0, access: .write) }
    scope.sharedPrefixes = scope.grants.map(\.prefix)
    return scope
  }

  func requireWritable(_ address: Address) throws {
    let covering = grants.filter { address.key.utf8.starts(with: $0.prefix.utf8) }
    guard let grant = covering.max(by: { $0.prefix.utf8.count < $1.prefix.utf8.count }),
      grant.access != .write
    else { return }
    throw StoreError(
      .accessDenied, "You may read the records under \"\(grant.prefix)\", but not change them.",
      hint: "Ask the operator for the right to write.", remedies: [.listGrants], key: address.key)
  }

  /// Those whose records it may reach.
  var owners: [UUID?] { owner == nil || sharedPrefixes.isEmpty ? [owner] : [owner, nil] }

  package func address(of key: String) throws -> Address { storedAddress(of: try RecordKey.normalized(key)) }

  /// For a key that is spelled as the store has it.
  func storedAddress(of key: String) -> Address {
    Address(.record, owner: isShared(key) ? nil : owner, key: key)
  }

  /// As `address(of:)`, but a record that was stored by older Unicode tables is found under its spelling.
  package func address(of key: String, in catalog: @autoclosure () throws -> Catalog) throws -> Address {
    let usual = try address(of: key)
    for spelling in RecordKey.earlierSpellings(of: key) {
      let earlier = Address(.record, owner: usual.owner, key: spelling)
      if try catalog().entity(at: earlier) != nil { return earlier }
    }
    return usual
  }

  package func reaches(_ address: Address) -> Bool {
    address.kind == .record && address.owner == (isShared(address.key) ? nil : owner)
  }

  /// The records in reach whose keys have `prefix`, in byte order.
  package func records(in catalog: Catalog, prefix: String, after key: String? = nil) throws -> Cursor<Entity>
  {
    let prefix = try RecordKey.normalizedPrefix(prefix)
    let key = try key.map(RecordKey.normalizedPrefix)
    let own = catalog.entities(under: Address(.record, owner: owner, key: prefix), after: key)
    guard !sharedPrefixes.isEmpty else { return own }
    let shared = sharedPrefixes(narrowedTo: prefix).map {
      catalog.entities(under: Address(.record, key: $0), after: key)
    }
    return .merging(shared + [own.filter { !isShared($0.address.key) }]) {
      compareBytes(Bytes($0.address.key.utf8), Bytes($1.address.key.utf8))
    }
  }

  /// What the shared keys that have `prefix` start with.
  func sharedPrefixes(narrowedTo prefix: String) -> [String] {
    sharedPrefixes.compactMap { shared in
      let (short, long) = shared.utf8.count < prefix.utf8.count ? (shared, prefix) : (prefix, shared)
      return long.utf8.starts(with: short.utf8) ? long : nil
    }
  }

  package func event(_ type: AuditEventType, keys: [String], details: [String: String] = [:]) -> AuditEvent {
    var details = details
    // The names of the fields that were searched are content too.
    if privateKeys != nil { (details["private"], details["fields"]) = ("true", nil) }
    return AuditEvent(type, userID: user, actor: actor, keys: keys, details: details)
  }

  private func isShared(_ key: String) -> Bool { sharedPrefixes.contains { key.utf8.starts(with: $0.utf8) } }
}
