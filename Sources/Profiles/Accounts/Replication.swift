import FoundationEssentials

// How `user` entities from another device are applied. Sync carries their documents byte for byte.
extension AccountTables {
  /// The account here that has the email of a received one. Throws if the document is no account.
  package func rival(ofAccount document: Bytes, at address: Address) throws -> Address? {
    let account = try Account(received: document, at: address)
    return try userID(email: account.email).flatMap {
      $0 == account.id ? nil : AccountAddress.account($0).stored
    }
  }

  /// Stores a received account and logs that. With a rival it throws `emailTaken`, and stores nothing.
  package func storeAccount(_ document: Bytes, at address: Address, from source: String = "sync") throws {
    guard try rival(ofAccount: document, at: address) == nil else { throw StoreError.emailTaken }
    let account = try Account(received: document, at: address)
    // A damaged one is replaced like any other.
    let old = try? load(Account.self, at: .account(account.id))
    if old?.email != account.email, try contains(.account(account.id)) { try removeFromIndex(account.id) }
    let details = ["emailHash": try index(account), "source": source]
    try transaction.write(document, to: address)
    try log(AuditEvent(.accountUpdated, userID: account.id, details: details))
    guard account.isDeleted || account.passwordHash != old?.passwordHash else { return }
    try delete(.resetCode(account.id))
    try endSessions(of: account.id, reason: account.isDeleted ? "account_deleted" : "password_changed")
  }

  /// Removes an account with its sessions, and logs that. The user's records stay.
  package func removeAccount(at address: Address) throws {
    guard let user = address.owner, try delete(.account(user)) else { return }
    try endSessions(of: user, reason: "account_deleted")
    try removeFromIndex(user)
    for address in [AccountAddress.deviceNotes(user), .resetCode(user)] { try delete(address) }
    try log(AuditEvent(.accountDeleted, userID: user, details: ["source": "sync"]))
  }
}

extension Account {
  fileprivate init(received document: Bytes, at address: Address) throws {
    guard let account: Account = StoredJSON.decode(document) else { throw StoreError.unknownAccountForm }
    self = account
    // A hash of a huge cost would make a login here run for days.
    let costs = [passwordHash, passcodeHash].compactMap { $0.flatMap { Int($0.dropFirst(4).prefix(2)) } }
    guard AccountAddress(address) == .account(id), EmailAddress(email)?.text == email,
      costs.allSatisfy({ $0 <= 16 })
    else {
      throw StoreError(
        .invalidArgument, "A received account is malformed.", hint: "Check the device that sent it.")
    }
  }
}
