import FoundationEssentials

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
    defer { try? store.accountStore().wipeKeys(of: user) }
    return try change(user) { tables in
      var account = try tables.account(user)
      account.retainedUntil = tables.now.date + TimeInterval(days) * 86_400
      try tables.save(account, at: .account(user))
      try tables.log(AuditEvent(.accountDeleted, userID: user, details: ["retainedDays": "\(days)"]))
      try tables.delete(.resetCode(user))
      try tables.endSessions(of: user, reason: "account_deleted")
      return try tables.user(user)
    }
  }

  /// Erases every deleted account whose retention has ended, and returns them as they were. One that a legal hold
  /// covers stays, with a warning.
  @discardableResult
  public func purge(dryRun: Bool = false) throws -> [User] {
    let accountStore = try store.accountStore()
    func isDue(_ date: Date?) -> Bool { date.map { $0 <= accountStore.now.date } ?? false }
    let list = try list()
    let (due, held) = try dueForPurging(among: list)
    held.forEach(accountStore.options.onWarning)
    guard !dryRun else { return due }
    for user in list.damaged {
      accountStore.options.onWarning(
        StoreError(
          .recordDamaged, "The account \(user.text) is damaged, so it cannot be known whether it is due.",
          hint: "Repair it, or erase it.", remedies: [.eraseUser]))
    }
    let erased: [User] = try accountStore.write { tables in
      // Another process may have erased one since, or prolonged its retention.
      let stillDue = try due.filter {
        isDue(try tables.load(Account.self, at: .account($0.id))?.retainedUntil)
      }
      for user in stillDue { try tables.eraseAccount(user.id, reason: "retention_ended") }
      return stillDue
    }
    try removeCopies(of: erased.map(\.id), in: accountStore)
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
  ///
  /// - Throws: `userNotFound`, or `held` if a legal hold covers the user or one of their records.
  @discardableResult
  public func erase(_ user: UUID) throws -> Int { try commitErasure(of: user, reason: nil).erased.keys.count }

  /// Erases a user as `erase(_:)` does, and gives a receipt. `reason` goes into that and into the audit log.
  public func eraseWithReceipt(_ user: UUID, reason: String? = nil) throws -> ErasureReceipt {
    var receipt = try commitErasure(of: user, reason: reason)
    try receipt.complete(from: store.opened())
    return receipt
  }

  /// The accounts whose retention has ended, and for each of those that a hold keeps, the refusal.
  package func dueForPurging(among given: UserList? = nil) throws -> (due: [User], held: [StoreError]) {
    var (due, held): ([User], [StoreError]) = ([], [])
    for user in try (given ?? list()).users
    where user.retainedUntil.map({ $0 <= store.options.clock.now }) == true {
      do {
        try requireErasable(user.id)
        due.append(user)
      } catch let error as StoreError where error.code == .held { held.append(error) }
    }
    return (due, held)
  }

  /// When a deleted account's retention ends, if that is still to come and can be read.
  package func runningRetention(of user: UUID) -> Date? {
    (try? store.accountStore().look { try $0.account(user) })?.retainedUntil.flatMap {
      $0 > store.options.clock.now ? $0 : nil
    }
  }

  /// Throws `held` if a legal hold stands in the way.
  package func requireErasable(_ user: UUID) throws {
    try store.accountStore().database.read {
      try Eraser.requireNoHold(on: user, in: $0, by: store.options.clock)
    }
  }

  private func commitErasure(of user: UUID, reason: String?) throws -> ErasureReceipt {
    let accountStore = try store.accountStore()
    let receipt: ErasureReceipt = try accountStore.change(user) { tables in
      let owner = AccountAddress.owner(user)
      guard try tables.contains(owner) || tables.catalog.awaitsCleanUp(owner.stored) else {
        throw StoreError.userNotFound
      }
      return try tables.eraseAccount(user, reason: "requested", note: reason)
    }
    try removeCopies(of: [user], in: accountStore)
    return receipt
  }

  /// As `id(of:)`, and it also knows a user whose erasure has not removed every copy yet.
  package func id(toErase emailOrID: String) throws -> UUID {
    do { return try id(of: emailOrID) } catch  where error.has(.userNotFound) {
      guard let id = try store.accountStore().look({ try $0.userAwaitingCleanUp(emailOrID) }) else {
        throw error
      }
      return id
    }
  }

  private func removeCopies(of users: [UUID], in accountStore: AccountStore) throws {
    defer { users.forEach(accountStore.wipeKeys) }
    try users.isEmpty ? accountStore.database.purge() : accountStore.database.finishErasure()
  }
}

extension AccountTables {
  /// Deletes all that a user owns. `note` is the operator's own reason. The caller then finishes the erasure.
  @discardableResult
  package func eraseAccount(_ user: UUID, reason: String, note: String? = nil) throws -> ErasureReceipt {
    var request = ErasureRequest(keys: [])
    request.reason = note ?? reason
    let plan = try ErasurePlan(everythingOf: user, in: catalog)
    let eraser = try Eraser(in: transaction, actor: nil, reason: request.reason)
    try endSessions(of: user, reason: "account_erased")
    for entry in try removeFromIndex(user) { try transaction.oweCleanUp(for: entry.stored) }
    try eraser.erase(user: user)
    try eraser.finish()
    let details = [
      "reason": reason, "note": note, "records": "\(plan.keys.count)",
      ErasureReceipt.auditDetail: eraser.id.text,
    ]
    try log(AuditEvent(.accountErased, userID: user, details: details.compactMapValues { $0 }))
    return try ErasureReceipt(eraser, of: request, plan: plan, user: user, in: transaction)
  }
}
