import FoundationEssentials

extension Accounts {
  /// Turns on a user's private records, and returns their recovery code, which is stored nowhere. Without the
  /// password or that code nobody can read them, not even with the key file. It moves the store to format 2.
  ///
  /// ```swift
  /// showOnce(try accounts.enablePrivateRecords(for: user.id, password: password))
  /// let session = try accounts.login(email: user.email, with: .password(password))
  /// try session.privateRecords().save(entry, forKey: "diary/1")
  /// ```
  ///
  /// - Throws: `alreadyExists` if they are on; `validationFailed` for a weak password, as an imported one
  ///   may be; or `invalidCredentials`, which counts as a failed login.
  public func enablePrivateRecords(for user: UUID, password: Secret) throws -> Secret {
    let code = try RecoveryCode.random()
    try changeKeyRing(of: user, password: password, action: "enabled") { ring in
      guard ring.isEmpty else {
        throw StoreError(
          .alreadyExists, "The user has private records already.",
          hint: "Their recovery code was shown when they were turned on, and can be replaced.")
      }
      // Whoever has the key file can guess it without any limit.
      try Validator.require(Validator.problems(password: password))
      let keys = [Random.bytes(PrivateKeys.idLength): try Secret.random(count: MasterKey.length)]
      return try ring.wrap(keys, by: .password, password, cost: options.privateKeyCost)
        + ring.wrap(keys, by: .recovery, code, cost: options.privateKeyCost)
    }
    return code
  }

  /// Replaces the recovery code of all the private records that the password opens, and returns the new one.
  public func renewRecoveryCode(for user: UUID, password: Secret) throws -> Secret {
    let code = try RecoveryCode.random()
    try changeKeyRing(of: user, password: password, action: "code_renewed") { ring in
      try ring.wrap(ring.existingKeys(openedBy: password), by: .recovery, code, cost: options.privateKeyCost)
    }
    return code
  }

  /// After a password reset, lets the new password open the private records again. It takes both passwords.
  ///
  /// - Throws: `privateRecordsLocked` if `oldPassword` does not open them.
  public func recoverPrivateRecords(of user: UUID, oldPassword: Secret, password: Secret) throws {
    try changeKeyRing(of: user, password: password, action: "recovered") { ring in
      try ring.wrap(
        ring.existingKeys(openedBy: oldPassword), by: .password, password, cost: options.privateKeyCost)
    }
  }

  /// Sets a new password with the recovery code, and keeps the private records. Every session ends, and the
  /// passcode and the presence check are turned off. The code goes on working.
  ///
  /// - Throws: `invalidRecoveryCode`, which counts as a failed login; `tooManyAttempts`; or `validationFailed`.
  public func recover(email: String, code: Secret, newPassword: Secret) throws {
    try Validator.require(Validator.problems(password: newPassword))
    let accountStore = try store.accountStore()
    let authenticator = Authenticator(accountStore, options)
    var opened: (ring: KeyRing, keys: KeyRing.Keys)?
    let refusal = StoreError(
      .invalidRecoveryCode, "The email or the recovery code is wrong.",
      hint: "The code has eight groups of four characters.")
    let challenge = Authenticator.Challenge(method: .recoveryCode, refusal: refusal) { account in
      guard let account else { return false }
      let ring = try accountStore.look { try KeyRing(of: account.id, in: $0) }
      opened = (ring, try ring.open(by: .recovery, code))
      return opened?.keys.isEmpty == false
    }
    let checked = try authenticator.check(challenge, email: email, purpose: "recovery")
    guard let (ring, keys) = opened else { throw refusal }
    let wrappings = try ring.wrap(keys, by: .password, newPassword, cost: options.privateKeyCost)
    let hash = try authenticator.hash(newPassword)
    try authenticator.commit(for: checked) { tables, account in
      account.reset(passwordHash: hash)
      try ring.store(wrappings, in: tables)
      try tables.notePasswordChange(
        of: account.id, method: Authenticator.Method.recoveryCode.rawValue, keeping: nil)
    }
    accountStore.removeOldWrappings(wrappings)
    guard keys.count < ring.keyCount else { return }
    store.options.onWarning(
      StoreError(
        .privateRecordsLocked,
        "Some private records stay locked: they were turned on on another device too, with another code.",
        hint: "Recover with that code as well, then replace both codes by one.",
        remedies: [.recoverPrivateRecords]))
  }

  /// How many private records a user has; nil if they are not turned on. It reads none.
  public func privateRecordCount(of user: UUID) throws -> Int? {
    try store.accountStore().look { source in
      try KeyRing.entities(of: user, in: source.catalog).isEmpty
        ? nil : PrivateOwner.recordCount(of: user, in: source.catalog)
    }
  }

  /// Erases a user's private records and their keys, for when password and code are both lost. The user's sessions
  /// end, and they can then turn private records on afresh. Returns how many records there were.
  ///
  /// - Throws: `held` if a legal hold covers one.
  @discardableResult
  public func erasePrivateRecords(of user: UUID) throws -> Int {
    let accountStore = try store.accountStore()
    let count: Int = try accountStore.change(user) { tables in
      _ = try tables.account(user)
      let (transaction, owner) = (tables.transaction, PrivateOwner.id(of: user))
      let count = try PrivateOwner.recordCount(of: user, in: tables.catalog)
      let eraser = try Eraser(in: transaction, actor: nil, reason: "private_records")
      for kind in [Keyspace.record, Keyspaces.history] {
        let records = try tables.catalog.entities(under: Address(kind, owner: owner, key: "")).compactMap(
          \.address.record
        ).take()
        for record in Set(records) { try eraser.erase(record) }
      }
      try eraser.notePrefix(Address(.record, owner: owner, key: ""))
      for key in try KeyRing.entities(of: user, in: tables.catalog) {
        try eraser.erase(wrappedKey: key.address)
      }
      try eraser.finish()
      try tables.endSessions(of: user, reason: "private_records_erased")
      try tables.log(
        AuditEvent(.dataErased, userID: user, details: ["private": "true", "records": String(count)]))
      return count
    }
    try accountStore.database.finishErasure()
    return count
  }

  private func changeKeyRing(
    of user: UUID, password: Secret, action: String, wrap: (KeyRing) throws -> KeyRing.Wrappings
  ) throws {
    let (authenticator, checked) = try check(password, of: user, purpose: "private_records")
    let ring = try authenticator.accountStore.keyRing(of: user)
    let wrappings = try wrap(ring)
    try authenticator.commit(for: checked) { tables, _ in
      try ring.store(wrappings, in: tables)
      try tables.log(AuditEvent(.privateRecordsChanged, by: user, details: ["action": action]))
    }
    authenticator.accountStore.removeOldWrappings(wrappings)
  }
}

extension KeyRing {
  /// Throws unless the password opens something.
  func existingKeys(openedBy password: Secret) throws -> Keys {
    guard !isEmpty else { throw StoreError.noPrivateRecords }
    let keys = try open(by: .password, password)
    guard !keys.isEmpty else { throw StoreError.privateRecordsWait }
    return keys
  }
}

extension StoreError {
  static let noPrivateRecords: StoreError = StoreError(
    .privateRecordsLocked, "The user has not turned on private records.", hint: "That takes their password.",
    remedies: [.enablePrivateRecords])

  static let privateRecordsWait: StoreError = StoreError(
    .privateRecordsLocked, "That password does not open the private records.",
    hint: "They are intact. After a reset they wait for the recovery code, or for the password from before.",
    remedies: [.recoverPrivateRecords])
}
