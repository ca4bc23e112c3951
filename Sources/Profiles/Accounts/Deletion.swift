import Foundation

extension Accounts {
  private static let longestRetentionDays: Int = 36_500

  /// Closes an account: its sessions end and nobody can log in to it. Its data and its email are kept
  /// for `days`, and from then on until `purge(dryRun:)`. Deleting it again sets a new period.
  @discardableResult
  public func delete(_ user: UUID, retainingForDays days: Int) throws -> User {
    guard (0...Self.longestRetentionDays).contains(days) else {
      throw StoreError(
        .limitExceeded, "An account is retained for 0 to 36,500 days.", hint: "Give a number in that range.")
    }
    defer { try? store.engine().wipeKeys(of: user) }
    return try change(user) { workspace in
      var account = try workspace.account(user)
      account.retainedUntil = workspace.now.date + TimeInterval(days) * 86_400
      try workspace.save(account, at: .account(user))
      try workspace.log(AuditEvent(.accountDeleted, userID: user, details: ["retainedDays": "\(days)"]))
      try workspace.delete(.resetCode(user))
      try workspace.endSessions(of: user, reason: "account_deleted")
      return try workspace.user(user)
    }
  }

  /// Erases every deleted account whose retention has ended, and returns them as they were.
  @discardableResult
  public func purge(dryRun: Bool = false) throws -> [User] {
    let engine = try store.engine()
    func isDue(_ date: Date?) -> Bool { date.map { $0 <= engine.now.date } ?? false }
    let list = try list()
    let due = list.users.filter { isDue($0.retainedUntil) }
    guard !dryRun else { return due }
    for user in list.damaged {
      engine.options.onWarning(
        StoreError(
          .recordDamaged, "The account \(user.text) is damaged, so it cannot be known whether it is due.",
          hint: "Repair it, or erase it with `secstore user erase`."))
    }
    let erased: [User] = try engine.transact { workspace in
      // Another process may have erased one since, or prolonged its retention.
      let stillDue = try due.filter {
        isDue(try workspace.load(Account.self, at: .account($0.id))?.retainedUntil)
      }
      for user in stillDue { try workspace.eraseAccount(user.id, reason: "retention_ended") }
      return stillDue
    }
    try removeCopies(of: erased.map(\.id), in: engine)
    return erased
  }

  /// Removes a user's account, sessions and records now, with their index entries and journal copies,
  /// and returns the number of records. Damaged files go too.
  ///
  /// If the removal fails after the commit, the error says so. The same call again, or the next change to the
  /// store, finishes it.
  ///
  /// What remains is the audit entries, earlier backups, and older copies of the directory, which the key
  /// file opens until the store is rotated and the retired keys are forgotten.
  @discardableResult
  public func erase(_ user: UUID) throws -> Int {
    let engine = try store.engine()
    let count: Int = try engine.change(user) { workspace in
      let owner = Address(.owner, key: user.text)
      if try workspace.contains(owner) { return try workspace.eraseAccount(user, reason: "requested") }
      guard try workspace.catalog.awaitsCleanUp(owner) else { throw StoreError.userNotFound }
      return 0
    }
    try removeCopies(of: [user], in: engine)
    return count
  }

  /// As `id(of:)`, and it also knows a user whose erasure has not removed every copy yet.
  package func id(toErase emailOrID: String) throws -> UUID {
    do { return try id(of: emailOrID) } catch  where error.has(.userNotFound) {
      guard let id = try store.engine().look({ try $0.userAwaitingCleanUp(emailOrID) }) else { throw error }
      return id
    }
  }

  private func removeCopies(of users: [UUID], in engine: Engine) throws {
    defer { users.forEach(engine.wipeKeys) }
    try users.isEmpty ? engine.purge() : engine.finishErasure()
  }
}

extension Workspace {
  /// Deletes all that a user owns, and returns the number of records. The caller then finishes the erasure.
  @discardableResult
  package func eraseAccount(_ user: UUID, reason: String) throws -> Int {
    let recordsBefore = totals.recordCount
    try endSessions(of: user, reason: "account_erased")
    try deleteEverything(ownedBy: user)
    for entry in try removeFromIndex(user) { try oweCleanUp(for: entry) }
    try delete(.securityLock(user))
    let count = Int(recordsBefore - totals.recordCount)
    try log(AuditEvent(.accountErased, userID: user, details: ["reason": reason, "records": "\(count)"]))
    return count
  }
}
