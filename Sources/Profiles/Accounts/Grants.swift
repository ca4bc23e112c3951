import FoundationEssentials

extension Accounts {
  /// Lets a user read or write the shared records under `prefix`: those that have no owner. In every session of
  /// theirs, in any process and from now on, keys with that prefix mean the shared records. A second grant of the
  /// same prefix replaces the first. The first grant moves the store to format 2.
  ///
  /// ```swift
  /// try accounts.grant(.read, on: "Appointment/", to: receptionist.id)
  /// ```
  ///
  /// - Throws: `grantHidesRecords` if the user has records of their own under the prefix; `invalidArgument` for
  ///   an empty prefix; or `userNotFound`.
  public func grant(_ access: Grant.Access, on prefix: String, to user: UUID) throws {
    guard !prefix.isEmpty else {
      throw StoreError(
        .invalidArgument, "An empty prefix would grant every record.", hint: "Name the keys to share.")
    }
    guard access == .read || access == .write else {
      throw StoreError(.invalidArgument, "There is no such kind of access.", hint: "Grant read or write.")
    }
    let grant = Grant(prefix: try RecordKey.normalizedPrefix(prefix), access: access)
    try change(user) { tables in
      guard try !tables.account(user).isDeleted else { throw StoreError.accountDeleted }
      let grants = try Setting.grants(of: user).load(from: tables.reader) ?? []
      guard !grants.contains(grant) else { return }
      // Narrowing or changing a grant hides nothing new, and must not be held up.
      if !grants.contains(where: { grant.prefix.utf8.starts(with: $0.prefix.utf8) }),
        let own = try tables.catalog.entities(under: Address(.record, owner: user, key: grant.prefix)).next()?
          .address.key
      {
        throw StoreError(
          .grantHidesRecords,
          "The grant would hide the user's own records under that prefix, such as \"\(own)\".",
          hint: "Move or delete those first, or grant another prefix.", key: own)
      }
      try tables.transaction.requireFormat2()
      let all = grants.filter { $0.prefix != grant.prefix } + [grant]
      try Setting.grants(of: user).save(all.sorted { $0.prefix < $1.prefix }, in: tables.transaction)
      try tables.log(
        AuditEvent(
          .accessGranted, userID: user, details: ["prefix": grant.prefix, "access": access.rawValue]))
    }
  }

  /// Takes back the grant of exactly this prefix, at once and in every process.
  ///
  /// - Throws: `grantNotFound`.
  public func revokeGrant(on prefix: String, from user: UUID) throws {
    let prefix = try RecordKey.normalizedPrefix(prefix)
    try change(user) { tables in
      let grants = try Setting.grants(of: user).load(from: tables.reader) ?? []
      guard grants.contains(where: { $0.prefix == prefix }) else {
        throw StoreError(
          .grantNotFound, "The user has no grant of \"\(prefix)\".", hint: "Check the prefix.",
          remedies: [.listGrants])
      }
      try Setting.grants(of: user).save(grants.filter { $0.prefix != prefix }, in: tables.transaction)
      try tables.log(AuditEvent(.accessRevoked, userID: user, details: ["prefix": prefix]))
    }
  }

  /// A user's grants, by prefix.
  public func grants(of user: UUID) throws -> [Grant] {
    try store.accountStore().look { try Setting.grants(of: user).load(from: $0.reader) ?? [] }
  }
}
