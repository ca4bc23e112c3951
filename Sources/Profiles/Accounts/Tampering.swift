import Foundation

extension Accounts {
  /// Lifts an account's security lock and its login delay.
  ///
  /// - Throws: `recordDamaged` while any of the user's files still is.
  public func unlock(_ user: UUID) throws {
    let held = try HeldView(store.engine())
    for kind in [Space.user, .setting, .record] {
      try held.view.catalog.entities(under: Address(kind, owner: user, key: "")).each {
        try Cancellation.check()
        _ = try held.engine.heldDocument(of: $0)
      }
    }
    try held.engine.transact { workspace in
      // Indexing also mends the way from the email to the account, if a repair dropped it.
      try workspace.delete(.throttle(workspace.index(workspace.account(user))))
      let wasLocked = try workspace.delete(.securityLock(user))
      try workspace.log(AuditEvent(.accountUnlocked, userID: user, details: ["wasLocked": "\(wasLocked)"]))
    }
  }
}

extension Engine {
  /// Runs a transaction on one user's entities.
  func change<Result>(_ user: UUID, _ body: (Workspace) throws -> Result) throws -> Result {
    // Reads belong in the log before whatever ends their session.
    try? flushReadLog()
    return try watchingForDamage(to: user) { try transact(body) }
  }

  /// Runs work on this module's entities, of one user or of none. Call it outside any transaction.
  func watchingForDamage<Result>(to user: UUID?, _ work: () throws -> Result) throws -> Result {
    do { return try work() } catch let error as StoreError where error.code == .recordDamaged {
      let isUsers = error.key?.hasPrefix(Address.ownerlessPrefix) != true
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
        try transact { workspace in
          try workspace.mark(.securityLock(user))
          try workspace.log(alert("account_locked"))
          try workspace.delete(.resetCode(user))
          try workspace.endSessions(of: user, reason: "security_locked")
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
  /// What a scope does about a damaged record. One that is shared is nobody's, and locks no account.
  func reportDamage(foundFor user: UUID) -> @Sendable (Address, StoreError) -> StoreError {
    { address, error in
      (try? self.engine())?.report(error, foundFor: user, lockingAccount: address.owner == user) ?? error
    }
  }
}

extension StoreError {
  fileprivate var forUser: StoreError {
    StoreError(code, UserMessage.integrityCheckFailed.text, hint: description, key: key)
  }
}
