import Foundation

extension Accounts {
  /// Starts a session. After five failures on one email, known or not, a growing delay applies.
  ///
  /// - Throws: `invalidCredentials` or `incorrectPasscode`, also for an unknown email; `tooManyAttempts`;
  ///   `accountLocked`; or `biometricFailed`, after which the user may try again or fall back to
  ///   ``Proof/passwordOnly(_:)``.
  public func login(email: String, with proof: Proof) throws -> Session {
    try login(email: email, with: proof, in: store.engine())
  }

  /// How long the next attempt on this email must wait, for a countdown; nil if it need not.
  public func loginDelay(email: String) throws -> Duration? {
    let engine = try store.engine()
    return try engine.look { source in
      guard let hash = try source.existingEmailHasher()?.hash(email) else { return nil }
      return try source.load(Throttle.self, at: .throttle(hash))?.wait(at: engine.now)
    }
  }

  /// `engine` may be one that the locked store has not taken into use yet. The session at `previous` ends
  /// in the same commit.
  func login(email: String, with proof: Proof, in engine: Engine, ending previous: Address? = nil) throws
    -> Session
  {
    let authenticator = Authenticator(engine, options)
    let account = try authenticator.check(proof, email: email, purpose: "login")
    do {
      let step = try authenticator.presenceStep(after: proof, for: account)
      let token = try SessionToken(user: account.id)
      let tokenFile = options.tokenPlace.file(for: engine)
      let (stored, notice): (StoredSession, UserMessage?) = try authenticator.commit(for: account) {
        workspace, _ in
        try workspace.sweep(olderThan: options.sessionTimeout)
        let notice = try workspace.noteSuccess(of: account.id, vouchingFor: step.enrolment)
        try workspace.updateDeviceNotes(account.id) { $0.lastLoginAt = workspace.now.date }
        var details = ["method": proof.method.rawValue]
        details["presence"] = step.outcome
        try workspace.log(AuditEvent(.loginSuccess, by: account.id, details: details))
        let stored = try workspace.startSession(token, timeout: options.sessionTimeout)
        if let previous { try workspace.endSession(at: previous, reason: "new_login") }
        // Last, and inside the transaction: without its token there must be no session.
        try tokenFile?.write(token.text)
        return (stored, step.notice ?? notice)
      }
      return Session(token, stored, store: store, tokenFile: tokenFile, notice: notice)
    } catch let error as StoreError {
      let details = ["method": proof.method.rawValue, "purpose": "login", "reason": error.code.name]
      try? engine.record(AuditEvent(.loginFailure, userID: account.id, details: details))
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
