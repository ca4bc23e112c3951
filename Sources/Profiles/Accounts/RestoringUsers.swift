import FoundationEssentials

extension Accounts {
  /// Brings one account from a backup into this store, with its records, private ones too, in one logged
  /// transaction. An intact account stays as it is, unless the options replace it, which puts back the
  /// password of that time. Records that were made since stay, and those that were erased since are left out.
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
    try line.address.kind == Keyspaces.privateKey ? take(wrappedKey: line, in: restore) : restore.take(line)
  }

  private func take(wrappedKey line: DocumentLine, in restore: PartialRestore) throws {
    guard try !restore.isErased(line), try restore.intactDocument(at: line.address) == nil,
      !restore.options.isDryRun
    else { return }
    func secret(of document: Bytes) -> String? { JSONValue(trusted: document)["by"]?.string }
    let rivals = try restore.transaction.base.catalog.entities(under: line.address.wrappingsOfSameKey)
      .take().filter { try restore.intactDocument(at: $0.address).map(secret) == secret(of: line.document) }
    // A password goes with its account. A recovery code that was replaced never comes back.
    if restore.result.isAccountRestored, secret(of: line.document) == WrappedKey.Guard.password.rawValue {
      for rival in rivals { try restore.transaction.delete(rival.address) }
    } else if try !rivals.isEmpty && !restore.isDamaged(line.address) {
      return
    }
    restore.needsFormat2 = true
    try restore.transaction.write(line.document, to: line.address)
  }

  private func take(account line: DocumentLine, of user: UUID, in restore: PartialRestore) throws {
    let transaction = restore.transaction
    guard try !ErasedUsers.contains(user, in: transaction.catalog) else { throw StoreError.userErased(user) }
    restore.result.user = user
    try restore.mend(user)
    let (isNew, stored) = try (
      transaction.catalog.entity(at: line.address) == nil, restore.intactDocument(at: line.address)
    )
    if stored == nil || (restore.options.replacesExisting && stored != line.document) {
      try AccountTables(transaction).storeAccount(line.document, at: line.address, from: "backup")
      restore.result.isAccountRestored = true
    }
    // An account that is here keeps the grants that it has now.
    guard let grants = settings.first(where: { $0.address.owner == user }),
      try isNew || restore.isDamaged(grants.address)
    else { return }
    restore.needsFormat2 = true
    try transaction.write(grants.document, to: grants.address)
  }
}
