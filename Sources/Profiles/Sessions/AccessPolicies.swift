import FoundationEssentials

/// Allows calls for as long as a session is live.
struct SessionPolicy: AccessPolicy {
  let user: UUID
  let life: SessionLife
  let store: SecureStore

  /// Set for the private records, whose keys too must be in memory.
  var privateKeys: PrivateKeys?

  var knownRefusal: StoreError? {
    life.ending ?? (privateKeys?.isWiped == true ? .privateRecordsLocked : nil)
  }
  var grants: Setting<[Grant]>? { .grants(of: user) }

  func admit(isActivity: Bool) throws {
    try life.check(isActivity: isActivity)
    if let knownRefusal { throw knownRefusal }
  }

  func confirmWrite(in catalog: Catalog) throws {
    if try catalog.entity(at: life.address.stored) == nil { throw life.ending ?? StoreError.loginRequired }
  }

  func report(_ damage: StoreError, at address: Address) -> StoreError {
    store.report(damage, at: address, foundFor: user)
  }
}

/// Allows the operator every call on a user's records, but no write once that user is erased.
struct OperatorPolicy: AccessPolicy {
  let user: UUID
  let store: SecureStore
  /// For a call that also reads the audit log, whose damage is not this user's.
  var readsOtherEntities: Bool = false

  var knownRefusal: StoreError? { nil }
  var grants: Setting<[Grant]>? { nil }

  func admit(isActivity: Bool) {}

  func confirmWrite(in catalog: Catalog) throws {
    let isKnown = try [AccountAddress.owner(user), .account(user)].contains {
      try catalog.entity(at: $0.stored) != nil
    }
    guard isKnown else { throw StoreError.userNotFound }
  }

  func report(_ damage: StoreError, at address: Address) -> StoreError {
    if readsOtherEntities,
      (try? store.accountStore().look { try $0.contains(AccountAddress(address)) }) != true
    {
      return damage
    }
    return store.report(damage, at: address, foundFor: user)
  }
}
