import FoundationEssentials

extension Accounts {
  /// Lifts an account's security lock and its login delay.
  ///
  /// - Throws: `recordDamaged` while any of the user's files still is.
  public func unlock(_ user: UUID) throws {
    let accountStore = try store.accountStore()
    let held = try accountStore.database.beginRead()
    let starts = [Keyspaces.user, Keyspaces.privateKey, .setting, .record].map {
      Address($0, owner: user, key: "")
    }
    for start in starts + [Address(.record, owner: PrivateOwner.id(of: user), key: "")] {
      try held.catalog.entities(under: start).each {
        try Cancellation.check()
        _ = try held.document(of: $0)
      }
    }
    try accountStore.write { tables in
      // Indexing also restores the link from the email to the account, if a repair dropped it.
      try tables.delete(.throttle(tables.index(tables.account(user))))
      let wasLocked = try tables.delete(.securityLock(user))
      try tables.log(AuditEvent(.accountUnlocked, userID: user, details: ["wasLocked": "\(wasLocked)"]))
    }
  }
}

extension AccountStore {
  /// Runs a transaction on one user's entities.
  func change<Result>(_ user: UUID, _ body: (AccountTables) throws -> Result) throws -> Result {
    // Reads belong in the log before whatever ends their session.
    try? opened.writeNotedReads()
    return try watchingForDamage(to: user) { try write(body) }
  }

  /// Runs work on this module's entities, of one user or of none. Call it outside any transaction.
  func watchingForDamage<Result>(to user: UUID?, _ work: () throws -> Result) throws -> Result {
    do { return try work() } catch let error as StoreError where error.code == .recordDamaged {
      let isUsers = error.key?.hasPrefix(AccountAddress.ownerlessPrefix) != true
      throw report(error, foundFor: user, lockingAccount: isUsers)
    }
  }

  /// Logs the damage, locks the account, and gives the error to throw.
  fileprivate func report(_ damage: StoreError, foundFor user: UUID?, lockingAccount: Bool) -> StoreError {
    func alert(_ action: String) -> AuditEvent { .tampering(damage, userID: user, action: action) }
    if !options.isReadOnly {
      do {
        guard lockingAccount, let user, try look({ try $0.contains(.account(user)) }) else {
          try record(alert("access_refused"))
          return damage.forUser
        }
        try write { tables in
          try tables.mark(.securityLock(user))
          try tables.log(alert("account_locked"))
          try tables.delete(.resetCode(user))
          try tables.endSessions(of: user, reason: "security_locked")
        }
        wipeKeys(of: user)
      } catch {
        // An entry alone needs no transaction, and may still fit on a full disk.
        try? record(alert("access_refused"))
        let cause = StoreError(error)
        options.onWarning(
          StoreError(wrapping: cause, message: "The account is not locked yet. \(cause.message)"))
      }
    }
    return damage.forUser
  }
}

extension SecureStore {
  /// What a policy does about a damaged record. One that is shared is nobody's, and locks no account.
  func report(_ damage: StoreError, at address: Address, foundFor user: UUID) -> StoreError {
    (try? accountStore())?.report(damage, foundFor: user, lockingAccount: address.owner != nil) ?? damage
  }
}

extension StoreError {
  fileprivate var forUser: StoreError {
    StoreError(code, UserMessage.integrityCheckFailed.text, hint: description, key: key)
  }
}
