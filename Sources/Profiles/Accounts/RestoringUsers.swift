import FoundationEssentials

extension Accounts {
  /// Brings one account from a backup into this store, with its records, private ones too, in one logged
  /// transaction. Records that were made since stay, and those that were erased since are left out.
  ///
  /// ```swift
  /// try accounts.restore("ada@example.org", from: .file(backupFile), secret: .passphrase(passphrase))
  /// ```
  ///
  /// - Throws: `userNotFound` if the backup lacks the account; `erased` if the user has been erased; `emailTaken`;
  ///   `recordDamaged` if the backup lacks a record of theirs; or the errors of restoring records. Nothing is
  ///   changed then.
  @discardableResult
  public func restore(
    _ emailOrID: String, from source: InputSource, secret: BackupSecret,
    options: RestoreOptions = RestoreOptions(),
    progress: ProgressHandler? = nil
  ) throws -> RestoredRecords {
    var user = UserRestore(emailOrID)
    return try PartialRestore.run(
      on: store.opened(), from: source, secret: secret, options: options, progress: progress
    ) { line, restore in
      try user.take(line, in: restore)
    } finish: { restore in
      guard let id = restore.result.user else {
        throw StoreError(
          .userNotFound, "The backup has no such user.", hint: "Check the email or id, or use another backup."
        )
      }
      if let lost = restore.result.backup.omitted.first(where: {
        $0.owner == id || $0.owner == PrivateOwner.id(of: id)
      }) {
        throw lost.error
      }
    }
  }
}

/// Picks one user's lines out of a backup, in which settings come before accounts, and those before records.
private struct UserRestore {
  private let emailOrID: String
  private var settings: [DocumentLine] = []
  private var hasWrittenAccount: Bool = false

  init(_ emailOrID: String) { self.emailOrID = emailOrID }

  mutating func take(_ line: DocumentLine, in restore: PartialRestore) throws {
    guard let owner = line.address.owner else { return }
    guard let user = restore.result.user else {
      if line.address == Setting<[Grant]>.grants(of: owner).address { settings.append(line) }
      let email =
        line.address.kind == Keyspaces.user ? JSONValue(trusted: line.document)["email"]?.string : nil
      if let email, owner == UUID(uuidString: emailOrID) || email == EmailAddress(emailOrID)?.text {
        try take(account: line, of: owner, in: restore)
      }
      return
    }
    guard owner == user || owner == PrivateOwner.id(of: user) else { return }
    guard line.address.kind == Keyspaces.privateKey else { return try restore.take(line) }
    // A key that is wrapped under an old password must not come back beside a newer account.
    let wraps = try restore.transaction.base.catalog.entities(
      under: WrappedKey.prefix(sharedWith: line.address)
    ).take()
    let areIntact =
      try !wraps.isEmpty && wraps.allSatisfy { try restore.intactDocument(at: $0.address) != nil }
    guard hasWrittenAccount || !areIntact, try restore.intactDocument(at: line.address) == nil,
      !restore.options.isDryRun
    else { return }
    try restore.transaction.requireFormat2()
    try restore.transaction.write(line.document, to: line.address)
  }

  private mutating func take(account line: DocumentLine, of user: UUID, in restore: PartialRestore) throws {
    let transaction = restore.transaction
    guard try !ErasedUsers.contains(user, in: transaction.catalog) else { throw StoreError.userErased(user) }
    restore.result.user = user
    guard try restore.needsWriting(line) else { return }
    let isNew = try transaction.catalog.entity(at: line.address) == nil
    try AccountTables(transaction).storeAccount(line.document, at: line.address, from: "backup")
    hasWrittenAccount = true
    // An account that is here keeps the grants that it has now.
    guard isNew, !restore.options.isDryRun, let grants = settings.first(where: { $0.address.owner == user })
    else { return }
    try transaction.requireFormat2()
    try transaction.write(grants.document, to: grants.address)
  }
}
