import FoundationEssentials

/// Hashes emails under the store's email key. Only such a hash goes into an entity's key or the audit log.
struct EmailHasher {
  private let key: Secret

  fileprivate init(key: Data) throws { self.key = try Secret(bytes: key) }

  /// Text that is no address is hashed too, so that it is refused and delayed like any unknown email.
  func hash(_ email: String) -> String {
    HMAC.sha256(Bytes((EmailAddress(email)?.text ?? email).utf8), key: key).hex
  }
}

private struct EmailKey: Codable {
  let key: Data
}

extension EntitySource {
  func userID(emailHash: String) throws -> UUID? {
    try entities(under: .email(emailHash + "/")).compactMap { AccountAddress($0.address).indexedUser }.take()
      .first { try contains(.account($0)) }
  }

  func userID(email: String) throws -> UUID? {
    if let hasher = try existingEmailHasher() { return try userID(emailHash: hasher.hash(email)) }
    return try readableAccounts().first { $0.email == EmailAddress(email)?.text }?.id
  }

  /// An erased user of whom copies may remain.
  func userAwaitingCleanUp(_ emailOrID: String) throws -> UUID? {
    if let id = UUID(uuidString: emailOrID) {
      return try catalog.awaitsCleanUp(AccountAddress.owner(id).stored) ? id : nil
    }
    guard let hash = try existingEmailHasher()?.hash(emailOrID) else { return nil }
    return try catalog.erasedAwaitingCleanUp(under: AccountAddress.email(hash + "/").stored).next().flatMap {
      AccountAddress($0).indexedUser
    }
  }

  func existingEmailHasher() throws -> EmailHasher? {
    try load(EmailKey.self, at: .emailKey).map { try EmailHasher(key: $0.key) }
  }

  func readableAccounts() throws -> [Account] {
    try userIDs().compactMap { id in
      do { return try account(id) } catch  where error.has(.recordDamaged) { return nil }
    }
  }
}

extension AccountTables {
  /// Makes the key on first use. Accounts exist by then only if a repair dropped the old key, and they
  /// are indexed again.
  func emailHasher() throws -> EmailHasher {
    if let hasher = try existingEmailHasher() { return hasher }
    let key = Data(Random.bytes(32))
    try save(EmailKey(key: key), at: .emailKey)
    try entities(under: .email("")).each { try delete(AccountAddress($0.address)) }
    for account in try readableAccounts() { try index(account) }
    return try EmailHasher(key: key)
  }

  /// Makes the account's email lead to it, and returns the email's hash.
  @discardableResult
  func index(_ account: Account) throws -> String {
    let hash = try emailHasher().hash(account.email)
    guard try userID(emailHash: hash) ?? account.id == account.id else { throw StoreError.emailTaken }
    try mark(.email("\(hash)/\(account.id.text)"))
    return hash
  }

  /// Searches by id, since the account's file may be damaged or gone. Returns the entries that it removed.
  @discardableResult
  func removeFromIndex(_ user: UUID) throws -> [AccountAddress] {
    let entries = try entities(under: .email("")).compactMap { AccountAddress($0.address) }.filter {
      $0.indexedUser == user
    }
    .take()
    for entry in entries {
      try delete(entry)
      if let hash = entry.key.pathParts.dropLast().last { try delete(.throttle(hash)) }
    }
    return entries
  }
}

extension AccountAddress {
  fileprivate var indexedUser: UUID? { UUID(uuidString: String(key.suffix(36))) }
}
