import FoundationEssentials

/// Checks secrets against accounts. Three rules hold for every kind of secret:
///
/// - An attempt is counted and logged before it is checked, so neither a kill nor a race gains a guess.
/// - An unknown email takes the same steps, and gets the same answer, as a wrong secret.
/// - No lock of the store is held while a hash is computed or a person is waited for.
struct Authenticator {
  /// A kind of secret. The raw value is its name in the audit log.
  enum Method: String {
    case password
    case passcode
    case resetCode = "reset_code"
    case recoveryCode = "recovery_code"
  }

  /// How one secret is checked, and what the user is told if it is wrong.
  struct Challenge {
    let method: Method
    let refusal: StoreError
    /// Gets nil where there is no account, and must then take as long to say no.
    let isMet: (Account?) throws -> Bool
  }

  let accountStore: AccountStore
  let options: AccountOptions

  init(_ accountStore: AccountStore, _ options: AccountOptions) {
    self.accountStore = accountStore
    self.options = options
  }

  func hash(_ secret: Secret) throws -> String {
    do { return try Bcrypt.hash(secret.normalized(), cost: options.hashingCost) } catch
      where error.has(.systemFailure)
    {
      try? accountStore.record(AuditEvent(.encryptionFailure, details: ["cause": StoreError(error).message]))
      throw StoreError(.securitySetupFailed, causedBy: error)
    }
  }

  /// The account, if the password or passcode is its own. `purpose` goes into the log of a failure.
  func check(_ proof: Proof, email: String, purpose: String) throws -> Account {
    switch proof.kind {
    case .password(let password, _):
      return try rehashIfImported(
        check(passwordChallenge(password), email: email, purpose: purpose), password)
    case .passcode(let passcode):
      let decoy = try Bcrypt.decoy(cost: options.hashingCost)
      let challenge = Challenge(method: .passcode, refusal: Self.wrongPasscode) {
        try Bcrypt.verify(passcode, against: $0?.passcodeHash ?? decoy)
      }
      return try check(challenge, email: email, purpose: purpose)
    case .presence:
      throw StoreError(
        .invalidArgument, "Presence alone cannot log a user in.", hint: "Give the password or the passcode.")
    }
  }

  func passwordChallenge(_ password: Secret) throws -> Challenge {
    let (spellings, cost) = (try password.normalizedSpellings(), options.hashingCost)
    // Another program hashed the bytes as they were typed, and only the first 72.
    let asTyped = try password.slice(0..<72)
    let isSpelledOtherwise = !spellings.contains(where: asTyped.matches)
    return Challenge(method: .password, refusal: Self.wrongPassword) { account in
      let hash = try account?.passwordHash ?? Bcrypt.decoy(cost: cost)
      if try spellings.contains(where: { try ImportedHash.verify($0, against: hash, takingAsLongAs: cost) }) {
        return true
      }
      // Tried for every account, so that the time does not tell which were imported.
      return try isSpelledOtherwise && ImportedHash.verify(asTyped, against: hash, takingAsLongAs: cost)
        && ImportedHash.isImported(hash)
    }
  }

  /// Gives an imported account a hash of our own, the first time that its password is at hand.
  private func rehashIfImported(_ checked: Account, _ password: Secret) throws -> Account {
    guard ImportedHash.isImported(checked.passwordHash) else { return checked }
    let hash = try hash(password)
    let current: Account = try accountStore.change(checked.id) { tables in
      var account = try tables.account(checked.id)
      guard account.passwordHash == checked.passwordHash else { return account }
      account.passwordHash = hash
      try tables.save(account, at: .account(account.id))
      try tables.log(AuditEvent(.accountUpdated, by: account.id, details: ["rehashed": "true"]))
      return account
    }
    // Another login may have been first, or the password may have been changed.
    guard try current.passwordHash == hash || passwordChallenge(password).isMet(current) else {
      throw Self.wrongPassword
    }
    return current
  }

  /// For a user who is known already, whose email must not have come to mean another account.
  func check(_ proof: Proof, of user: UUID, email: String, purpose: String) throws -> Account {
    let account = try check(proof, email: email, purpose: purpose)
    guard account.id == user else { throw Self.wrongPassword }
    return account
  }

  func check(_ challenge: Challenge, email: String, purpose: String) throws -> Account {
    let (emailHash, user, wait) = try countAttempt(email: email, method: challenge.method, purpose: purpose)
    func refuse(_ reason: String, with error: StoreError) throws -> StoreError {
      let details = [
        "method": challenge.method.rawValue, "purpose": purpose, "reason": reason, "emailHash": emailHash,
      ]
      try accountStore.record(AuditEvent(.loginFailure, userID: user, details: details))
      return error
    }
    if let wait { throw try refuse("too_many_attempts", with: .tooManyAttempts(wait: wait)) }

    let found: Account?
    do {
      found = try accountStore.watchingForDamage(to: user) {
        try accountStore.look { source in try user.flatMap { try source.load(Account.self, at: .account($0)) }
        }
      }
    } catch let error as StoreError where error.code == .recordDamaged {
      throw try refuse(error.code.name, with: error)
    }
    let open = found?.isDeleted == true ? nil : found
    let isMet = try accountStore.watchingForDamage(to: user) { try challenge.isMet(open) }
    guard isMet, let account = open else {
      let reason =
        found == nil
        ? "account_not_found" : open == nil ? "account_deleted" : "invalid_\(challenge.method.rawValue)"
      throw try refuse(reason, with: challenge.refusal)
    }

    let isLocked: Bool = try accountStore.write { tables in
      let throttle = AccountAddress.throttle(emailHash)
      if challenge.method == .passcode,
        let left = try tables.load(Throttle.self, at: throttle)?.afterRightPasscode
      {
        try tables.save(left, at: throttle)
      } else {
        try tables.delete(throttle)
      }
      return try tables.contains(.securityLock(account.id))
    }
    // Said only now, so that the lock tells a stranger nothing.
    if isLocked { throw try refuse("security_locked", with: .accountLocked) }
    return account
  }

  /// Runs a transaction on behalf of an account that passed a check, unless its secrets have changed or
  /// it was closed since.
  func commit<Result>(for checked: Account, _ body: (AccountTables, inout Account) throws -> Result) throws
    -> Result
  {
    try accountStore.change(checked.id) { tables in
      guard let current = try tables.load(Account.self, at: .account(checked.id)), !current.isDeleted,
        current.passwordHash == checked.passwordHash, current.passcodeHash == checked.passcodeHash
      else { throw Self.wrongPassword }
      if try tables.contains(.securityLock(checked.id)) { throw StoreError.accountLocked }
      var account = current
      let result = try body(tables, &account)
      if account != current { try tables.save(account, at: .account(account.id)) }
      return result
    }
  }

  /// With a wait, the attempt is not counted and must not be checked.
  private func countAttempt(email: String, method: Method, purpose: String) throws -> (
    emailHash: String, user: UUID?, wait: Duration?
  ) {
    try accountStore.watchingForDamage(to: nil) {
      try accountStore.write { tables in
        let hash = try tables.emailHasher().hash(email)
        let throttle = try tables.load(Throttle.self, at: .throttle(hash))
        let wait = throttle?.wait(at: tables.now)
        let user = try tables.userID(emailHash: hash)
        if wait == nil {
          let details = ["method": method.rawValue, "purpose": purpose, "emailHash": hash]
          try tables.log(AuditEvent(.loginAttempt, userID: user, details: details))
          try tables.save(
            Throttle(after: throttle, at: tables.now, isPassword: method == .password),
            at: .throttle(hash))
        }
        return (hash, user, wait)
      }
    }
  }

  private static let wrongPassword: StoreError = StoreError(
    .invalidCredentials, hint: "Check both, and try again.")
  private static let wrongPasscode: StoreError = StoreError(
    .incorrectPasscode, hint: "Check the email and the passcode, or use the password.")
}
