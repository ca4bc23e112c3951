import FoundationEssentials

/// Refuses every write for a user who was erased. An id is never used again, so nothing that comes for one is wanted.
package struct ErasedUsers: WriteObserver {
  package static func contains(_ user: UUID, in catalog: Catalog) throws -> Bool {
    try catalog.entity(at: marker(user)) != nil
  }

  static func add(_ user: UUID, in transaction: WriteTransaction) throws {
    if try !contains(user, in: transaction.catalog) {
      try transaction.write(Bytes("{}".utf8), to: marker(user))
    }
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    // Whatever is there already shows that its owner is too.
    guard change.old == nil, change.document != nil, change.cause != .restore,
      let owner = change.address.owner,
      try Self.contains(owner, in: transaction.catalog)
        || Self.contains(PrivateOwner.id(of: owner), in: transaction.catalog)
    else { return nil }
    throw StoreError.userErased(owner)
  }

  private static func marker(_ user: UUID) -> Address { Address(.setting, key: "erased user/" + user.text) }
}

extension StoreError {
  package static func userErased(_ user: UUID) -> StoreError {
    StoreError(
      .erased, "The user \(user.text) was erased, and nothing can be stored for them any more.",
      hint: "A person who comes back gets a new account, with a new id.")
  }
}
