import FoundationEssentials

/// The document that stands for a reset code until it is used.
private struct ResetCode: Codable {
  static let lifetime: Duration = .seconds(15 * 60)

  let hash: String
  let issued: Moment

  /// Letter case, blanks and hyphens do not count, since a code is often read aloud.
  static func hash(of code: Secret) throws -> String {
    try code.compactMap { $0 <= 0x20 || $0 == UInt8(ascii: "-") ? nil : $0 | 0x20 }.digest
  }
}

extension Accounts {
  /// Changes a password, and ends all the user's sessions but `session`. A wrong `current` counts as a
  /// failed login. The private records open with the new password from the same commit on.
  public func changePassword(
    of user: UUID, from current: Secret, to new: Secret, keeping session: Session? = nil
  ) throws {
    try Validator.require(Validator.problems(password: new))
    let (authenticator, checked) = try check(current, of: user, purpose: "password_change")
    let hash = try authenticator.hash(new)
    let ring = try authenticator.accountStore.keyRing(of: user)
    let wrappings = try ring.wrap(
      ring.open(by: .password, current), by: .password, new, cost: options.privateKeyCost)
    try authenticator.commit(for: checked) { tables, account in
      account.passwordHash = hash
      try ring.store(wrappings, in: tables)
      try tables.notePasswordChange(of: user, method: "password", keeping: session?.id)
    }
    authenticator.accountStore.removeOldWrappings(wrappings)
  }

  /// Sets a passcode, which then logs in and unlocks as the password does. Nil removes it.
  public func setPasscode(_ passcode: Secret?, for user: UUID, password: Secret) throws {
    try Validator.require(passcode.map { Validator.problems(passcode: $0) } ?? [])
    let (authenticator, checked) = try check(password, of: user, purpose: "passcode_change")
    let hash = try passcode.map(authenticator.hash)
    try authenticator.commit(for: checked) { tables, account in
      account.passcodeHash = hash
      if hash == nil { account.stopPreferring(.passcode) } else { account.authMethod = .passcode }
      try tables.log(
        AuditEvent(.passcodeChanged, by: user, details: ["action": hash == nil ? "removed" : "set"]))
    }
  }

  /// Issues a code with which the user can set a new password, once, within 15 minutes and before the
  /// machine restarts. It replaces any earlier code, and ends the login delay.
  ///
  /// - Throws: `tooManyAttempts` past ``AccountOptions/resetCodesPerHour``.
  public func issueResetCode(for user: UUID) throws -> Secret {
    try issueResetCode(for: user, in: store.accountStore())
  }

  /// `accountStore` may be one that the locked store does not take into use.
  func issueResetCode(for user: UUID, in accountStore: AccountStore) throws -> Secret {
    let code = try Secret.random(count: 10).hexEncoded()
    try accountStore.change(user) { tables in
      if let most = options.resetCodesPerHour { try tables.countResetCode(for: user, allowing: most) }
      try tables.delete(.throttle(tables.emailHasher().hash(tables.activeAccount(user).email)))
      try tables.save(
        ResetCode(hash: ResetCode.hash(of: code), issued: tables.now), at: .resetCode(user))
      try tables.log(AuditEvent(.passwordResetRequested, userID: user))
    }
    return code
  }

  /// Sets a new password with a reset code. Every session ends, and the passcode and the presence check
  /// are turned off, since whoever knew the old password may have set them. Private records wait for the
  /// recovery code or the old password.
  public func resetPassword(email: String, code: Secret, to new: Secret) throws {
    try resetPassword(email: email, code: code, to: new, in: store.accountStore())
  }

  func resetPassword(email: String, code: Secret, to new: Secret, in accountStore: AccountStore) throws {
    try Validator.require(Validator.problems(password: new))
    let authenticator = Authenticator(accountStore, options)
    let (codeHash, passwordHash) = (try ResetCode.hash(of: code), try authenticator.hash(new))
    let refusal = StoreError(.invalidResetCode, hint: "Ask the operator for a new one.")
    func isValid(for user: UUID, in source: some EntitySource) throws -> Bool {
      guard let stored = try source.load(ResetCode.self, at: .resetCode(user)) else { return false }
      return stored.hash == codeHash
        && accountStore.now.timeLeft(of: ResetCode.lifetime, since: stored.issued) != nil
    }
    let challenge = Authenticator.Challenge(method: .resetCode, refusal: refusal) { account in
      try accountStore.look { source in try account.map { try isValid(for: $0.id, in: source) } ?? false }
    }
    let checked = try authenticator.check(challenge, email: email, purpose: "password_reset")
    try authenticator.commit(for: checked) { tables, account in
      guard try isValid(for: account.id, in: tables) else { throw refusal }
      account.reset(passwordHash: passwordHash)
      try tables.notePasswordChange(of: account.id, method: "reset_code", keeping: nil)
    }
  }

  func check(_ password: Secret, of user: UUID, purpose: String) throws -> (Authenticator, Account) {
    let accountStore = try store.accountStore()
    let authenticator = Authenticator(accountStore, options)
    let email = try accountStore.watchingForDamage(to: user) {
      try accountStore.look { try $0.activeAccount(user).email }
    }
    return (
      authenticator, try authenticator.check(.password(password), of: user, email: email, purpose: purpose)
    )
  }
}

extension AccountTables {
  fileprivate func countResetCode(for user: UUID, allowing most: Int) throws {
    let hour = Duration.seconds(3600)
    let recent = try (load([Moment].self, at: .resetTimes(user)) ?? []).filter {
      now.timeWaited(since: $0) < hour
    }
    guard recent.count < most else {
      throw StoreError.tooManyAttempts(wait: hour - (recent.first.map(now.timeWaited) ?? .zero))
    }
    try save(recent + [now], at: .resetTimes(user))
  }

  func notePasswordChange(of user: UUID, method: String, keeping session: UUID?) throws {
    try log(AuditEvent(.passwordChanged, by: user, details: ["method": method]))
    try delete(.resetCode(user))
    try endSessions(of: user, except: session, reason: "password_changed")
  }
}
