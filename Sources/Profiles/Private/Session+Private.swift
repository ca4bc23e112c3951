extension Session {
  /// The user's private records: a second set, with its own keys and the usual calls. They have no indexes, so
  /// queries read them all.
  ///
  /// A login or an unlock with the password opens them. After any other, call `unlockPrivateRecords(password:)`.
  ///
  /// - Throws: `privateRecordsLocked` if they are not turned on, or their key is not in memory.
  public func privateRecords() throws -> StoreAccess {
    try touch()
    let keys = life.privateKeys
    guard !keys.isWiped else {
      let isOn = try store.accountStore().look { try !KeyRing.entities(of: userID, in: $0.catalog).isEmpty }
      throw isOn ? StoreError.privateRecordsLocked : .noPrivateRecords
    }
    var scope = access.scope
    (scope.owner, scope.privateKeys) = (PrivateOwner.id(of: userID), keys)
    scope.policy = SessionPolicy(user: userID, life: life, store: store, privateKeys: keys)
    return StoreAccess(store: store, scope: scope)
  }

  /// Opens the private records until logout, expiry or relock. After a reset, the password from before does too.
  ///
  /// - Throws: `invalidCredentials`, which counts as a failed login; or `privateRecordsLocked` if they are not
  ///   turned on, or the password is the account's and does not open them.
  public func unlockPrivateRecords(password: Secret) throws {
    try touch()
    let accountStore = try store.accountStore()
    let ring = try accountStore.keyRing(of: userID)
    guard !ring.isEmpty else { throw StoreError.noPrivateRecords }
    let authenticator = Authenticator(accountStore, options)
    let isAccountPassword = try authenticator.passwordChallenge(password)
    var keys: KeyRing.Keys = [:]
    let challenge = Authenticator.Challenge(method: .password, refusal: isAccountPassword.refusal) {
      account in
      keys = try ring.open(by: .password, password)
      return try !keys.isEmpty || isAccountPassword.isMet(account)
    }
    let email = try accountStore.look { try $0.activeAccount(userID).email }
    _ = try authenticator.check(challenge, email: email, purpose: "private_records")
    guard !keys.isEmpty else { throw StoreError.privateRecordsWait }
    try life.add(keys, for: accountStore)
  }

  /// A failure must not fail the login. It shows when the records are asked for.
  func openPrivateRecords(ifPassword proof: Proof, in accountStore: AccountStore) {
    guard case .password(let password, _) = proof.kind,
      let keys = try? accountStore.look({ try KeyRing(of: userID, in: $0) }).open(by: .password, password),
      !keys.isEmpty
    else { return }
    try? life.add(keys, for: accountStore)
  }
}
