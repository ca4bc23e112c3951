import FoundationEssentials

/// A user's private records are ordinary records of a second owner, whose id follows from the user's. So
/// rotation, repair, backup, history, holds and sync treat them as any others.
package enum PrivateOwner {
  private static let mask: Bytes = Bytes(SHA256.hash(Bytes("secstore/2/private-owner".utf8)).prefix(16))

  /// Applied twice, it gives the user again.
  package static func id(of user: UUID) -> UUID { UUID(bytes: zip(user.bytes, mask).map(^)) ?? user }

  /// Nil unless `owner` holds a user's private records.
  package static func user(behind owner: UUID, in catalog: Catalog) throws -> UUID? {
    try catalog.entities(under: Address(Keyspaces.privateKey, owner: id(of: owner), key: "")).next()?.address
      .owner
  }

  package static func recordCount(of user: UUID, in catalog: Catalog) throws -> Int {
    var count = 0
    try catalog.entities(under: Address(.record, owner: id(of: user), key: "")).each { _ in count += 1 }
    return count
  }

  /// Of all users.
  static func recordCount(in catalog: Catalog) throws -> Int {
    try Set(catalog.entities(of: Keyspaces.privateKey).compactMap(\.address.owner).take())
      .reduce(0) { try $0 + recordCount(of: $1, in: catalog) }
  }
}

extension StoreError {
  package static func privateRecordsSkipped(_ count: Int, by work: String) -> StoreError {
    StoreError(
      .privateRecordsSkipped, "\(work) left out \(count) private record\(count == 1 ? "" : "s").",
      hint: "Only their user can read them, with the password.")
  }
}
