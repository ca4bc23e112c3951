import FoundationEssentials

extension Accounts {
  /// Starts a session. After five failures on one email, known or not, a growing delay applies.
  ///
  /// The attempt is counted and logged before the secret is checked.
  ///
  /// ```swift
  /// let session = try accounts.login(email: "ada@example.org", with: .password(password))
  /// try session.save(profile, forKey: "child.profile.1")
  /// ```
  ///
  /// - Throws: `invalidCredentials` or `incorrectPasscode`, also for an unknown email; `tooManyAttempts`;
  ///   `accountLocked`; or `biometricFailed`, after which the user may try again or fall back to
  ///   ``Proof/passwordOnly(_:)``.
  public func login(email: String, with proof: Proof) throws -> Session {
    try login(email: email, with: proof, in: store.accountStore())
  }

  /// How long the next attempt on this email must wait, for a countdown; nil if it need not.
  public func loginDelay(email: String) throws -> Duration? {
    let accountStore = try store.accountStore()
    return try accountStore.look { source in
      guard let hash = try source.existingEmailHasher()?.hash(email) else { return nil }
      return try source.load(Throttle.self, at: .throttle(hash))?.wait(at: accountStore.now)
    }
  }

  /// `accountStore` may be one that the locked store has not taken into use yet. The session at `previous` ends
  /// in the same commit.
  func login(
    email: String, with proof: Proof, in accountStore: AccountStore, ending previous: AccountAddress? = nil
  ) throws
    -> Session
  {
    let authenticator = Authenticator(accountStore, options)
    let account = try authenticator.check(proof, email: email, purpose: "login")
    do {
      let step = try authenticator.presenceStep(after: proof, for: account)
      let token = try SessionToken(user: account.id)
      let tokenFile = options.tokenPlace.file(for: accountStore)
      let (stored, notice): (StoredSession, UserMessage?) = try authenticator.commit(for: account) {
        tables, _ in
        try tables.sweep(olderThan: options.sessionTimeout)
        let notice = try tables.noteSuccess(of: account.id, vouchingFor: step.enrolment)
        try tables.updateDeviceNotes(account.id) { $0.lastLoginAt = tables.now.date }
        var details = ["method": proof.method.rawValue]
        details["presence"] = step.outcome
        try tables.log(AuditEvent(.loginSuccess, by: account.id, details: details))
        let stored = try tables.startSession(token, timeout: options.sessionTimeout)
        if let previous { try tables.endSession(at: previous, reason: "new_login") }
        if let most = options.maximumSessions { try tables.limitSessions(beside: token, to: most) }
        // Last, and inside the transaction: without its token there must be no session.
        try tokenFile?.write(token.text)
        return (stored, step.notice ?? notice)
      }
      let session = Session(
        token, stored, store: store, options: options, tokenFile: tokenFile, notice: notice)
      session.life.noteProof()
      session.openPrivateRecords(ifPassword: proof, in: accountStore)
      return session
    } catch let error as StoreError {
      let details = ["method": proof.method.rawValue, "purpose": "login", "reason": error.code.name]
      try? accountStore.record(AuditEvent(.loginFailure, userID: account.id, details: details))
      throw error
    }
  }
}

extension AuditEvent {
  /// Something that a user did to their own account.
  init(_ type: AuditEventType, by user: UUID, details: [String: String] = [:]) {
    self.init(type, userID: user, actor: user.text, details: details)
  }
}
