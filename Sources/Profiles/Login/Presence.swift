import FoundationEssentials

extension Accounts {
  /// Turns the presence check on for a user, who must pass it once.
  ///
  /// - Throws: `biometricNotAvailable` or `biometricFailed`. The account then works as before.
  public func enableBiometric(for user: UUID) throws {
    let accountStore = try store.accountStore()
    let authenticator = Authenticator(accountStore, options)
    _ = try accountStore.watchingForDamage(to: user) { try accountStore.look { try $0.activeAccount(user) } }
    let enrolment = try authenticator.enrolment(for: user).get()
    try authenticator.verifyPresence(of: user, reason: "turn on biometric login")
    try change(user) { tables in
      var account = try tables.activeAccount(user)
      (account.biometricEnabled, account.authMethod) = (true, .biometric)
      try tables.save(account, at: .account(user))
      try tables.updateDeviceNotes(user) { ($0.enrolment, $0.presenceAttempts) = (enrolment, 0) }
      let reader = options.presence.map { String(describing: type(of: $0)) } ?? ""
      try tables.log(AuditEvent(.biometricEnrolled, userID: user, details: ["biometricType": reader]))
    }
  }

  /// Records that a user declines the presence check, and turns it off if it was on.
  public func declineBiometric(for user: UUID) throws {
    try change(user) { tables in
      var account = try tables.account(user)
      let details = ["wasEnabled": "\(account.biometricEnabled)"]
      try tables.log(AuditEvent(.biometricDeclined, userID: user, details: details))
      guard account.biometricEnabled else { return }
      account.biometricEnabled = false
      account.stopPreferring(.biometric)
      try tables.save(account, at: .account(user))
      try tables.updateDeviceNotes(user) { $0.enrolment = nil }
    }
  }
}

extension Authenticator {
  /// What came of the second step of a login.
  struct PresenceStep {
    /// For the log; nil where no step was due.
    var outcome: String?
    var enrolment: Data?
    var notice: UserMessage?
  }

  private static let presenceAttemptLimit: Int = 5

  /// Follows a password that was right. Without a reader the password is enough; a check that began and
  /// did not pass refuses the login.
  func presenceStep(after proof: Proof, for account: Account) throws -> PresenceStep {
    guard account.biometricEnabled, case .password(_, let skipsPresence) = proof.kind else {
      return PresenceStep()
    }
    guard !skipsPresence else { return PresenceStep(outcome: "skipped") }
    switch try enrolment(for: account.id) {
    case .success(let enrolment):
      try verifyPresence(of: account.id, reason: "log in")
      return PresenceStep(outcome: "passed", enrolment: enrolment)
    case .failure:
      let notice: UserMessage =
        options.presence == nil ? .biometricNotAvailable : .biometricTemporarilyUnavailable
      return PresenceStep(outcome: "unavailable", notice: notice)
    }
  }

  /// Presence alone, at the lock screen: only with the fingers that the user vouched for, and only five
  /// times in a row.
  func checkPresenceAlone(for account: Account) throws {
    guard account.biometricEnabled else {
      throw StoreError(.biometricNotAvailable, hint: "This user has not turned it on. Use the password.")
    }
    let enrolment = try enrolment(for: account.id).get()
    let refusal: StoreError? = try accountStore.change(account.id) { tables in
      let notes = try tables.deviceNotes(account.id)
      let code: StoreError.Code? =
        notes.enrolment != enrolment
        ? .biometricChanged : notes.presenceAttempts >= Self.presenceAttemptLimit ? .tooManyAttempts : nil
      guard let code else {
        try tables.updateDeviceNotes(account.id) { $0.presenceAttempts += 1 }
        return nil
      }
      try tables.log(AuditEvent(.biometricAuthFailure, userID: account.id, details: ["reason": code.name]))
      return StoreError(code, hint: "Use the password.")
    }
    if let refusal { throw refusal }
    try verifyPresence(of: account.id, reason: "unlock")
  }

  /// Gives a failure, and logs it, if no check can be made now. Only a failure of the log is thrown.
  fileprivate func enrolment(for user: UUID) throws -> Result<Data, StoreError> {
    let result = Result { try options.presence?.enrolment() }
    if case .success(let enrolment?) = result { return .success(enrolment) }
    try Cancellation.check()
    var (details, hint) = (["reason": "no_reader"], "The password works without it.")
    if case .failure(let error) = result {
      details["reason"] = StoreError(error).code.name
      hint = "\(StoreError(error)) \(hint)"
    }
    try accountStore.record(AuditEvent(.biometricUnavailable, userID: user, details: details))
    return .failure(StoreError(.biometricNotAvailable, hint: hint))
  }

  /// Returns for a match alone: an error or a cancel is a refusal.
  fileprivate func verifyPresence(of user: UUID, reason: String) throws {
    let result = Result { try options.presence?.verify(reason: reason) }
    if case .success(true) = result {
      return try accountStore.record(AuditEvent(.biometricAuthSuccess, by: user))
    }
    var details = ["reason": "no_match"]
    if case .failure(let error) = result { details["reason"] = StoreError(error).code.name }
    try accountStore.record(AuditEvent(.biometricAuthFailure, userID: user, details: details))
    throw StoreError(.biometricFailed, hint: "Try again, or use the password only.")
  }
}

extension AccountTables {
  /// Notes that a user has shown who they are. With the password they also vouch for the fingers in
  /// `enrolment`; if those are new, the result says so.
  @discardableResult
  func noteSuccess(of user: UUID, vouchingFor enrolment: Data?) throws -> UserMessage? {
    let isNew = try enrolment != nil && enrolment != deviceNotes(user).enrolment
    try updateDeviceNotes(user) { ($0.enrolment, $0.presenceAttempts) = (enrolment ?? $0.enrolment, 0) }
    guard isNew else { return nil }
    try log(AuditEvent(.biometricEnrolled, by: user, details: ["reason": "enrolment_changed"]))
    return .biometricChanged
  }
}
