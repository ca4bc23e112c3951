import FoundationEssentials

/// A user's private records are ordinary records of a second owner, whose id follows from the user's. So
/// rotation, repair, backup, history, holds and sync treat them as any others.
package enum PrivateOwner {
  private static let mask: Bytes = Bytes(SHA256.hash(Bytes("secstore/2/private-owner".utf8)).prefix(16))

  /// Applied twice, it gives the user again.
  package static func id(of user: UUID) -> UUID { UUID(bytes: zip(user.bytes, mask).map(^)) ?? user }

  /// Nil unless `owner` holds a user's private records.
  package static func user(behind owner: UUID, in catalog: Catalog) throws -> UUID? {
    let starts = [Keyspaces.user, Keyspaces.privateKey].map { Address($0, owner: id(of: owner), key: "") }
    return try starts.contains { try catalog.entities(under: $0).next() != nil } ? id(of: owner) : nil
  }

  /// Whom to name for a record of this owner.
  package static func user(of owner: UUID?, in catalog: Catalog) throws -> UUID? {
    try owner.flatMap { try user(behind: $0, in: catalog) } ?? owner
  }

  package static func recordCount(of user: UUID, withPrefix prefix: String = "", in catalog: Catalog) throws
    -> Int
  {
    var count = 0
    try catalog.entities(under: Address(.record, owner: id(of: user), key: prefix)).each { _ in count += 1 }
    return count
  }

  /// Of all users.
  static func recordCount(in catalog: Catalog) throws -> Int {
    try Set(catalog.entities(of: Keyspaces.privateKey).compactMap(\.address.owner).take())
      .reduce(0) { try $0 + recordCount(of: $1, in: catalog) }
  }
}

/// What a search in a scope does not reach, although its caller may think so.
extension Scope {
  /// The owner of the same user's private records, unless this scope is those.
  var hiddenOwner: UUID? { privateKeys == nil ? owner.map(PrivateOwner.id(of:)) : nil }

  func privateRecordCount(withPrefix prefix: String, in catalog: Catalog) throws -> Int {
    guard privateKeys == nil, let owner else { return 0 }
    return try PrivateOwner.recordCount(
      of: owner, withPrefix: RecordKey.normalizedPrefix(prefix), in: catalog)
  }

  func otherUserCount(withPrefix prefix: String, in catalog: Catalog) throws -> Int {
    guard owner == nil else { return 0 }
    let prefix = try RecordKey.normalizedPrefix(prefix)
    let owners = catalog.entities(of: .owner).compactMap { UUID(uuidString: $0.address.key) }
      .compactMap { try catalog.entities(under: Address(.record, owner: $0, key: prefix)).next()?.address.owner }
    return try Set(owners.compactMap { try PrivateOwner.user(of: $0, in: catalog) }.take()).count
  }
}

extension StoreError {
  package static func usersSkipped(_ count: Int, by work: String) -> StoreError {
    StoreError(
      .usersSkipped,
      "\(work) left out the records that \(count == 1 ? "1 user owns" : "\(count) users own").",
      hint: "Repeat it for each user.", remedies: [.nameUser])
  }
  package static func privateRecordsSkipped(_ count: Int, by work: String) -> StoreError {
    StoreError(
      .privateRecordsSkipped, "\(work) left out \(count) private record\(count == 1 ? "" : "s").",
      hint: "Only their user can read them, with the password.")
  }
}
