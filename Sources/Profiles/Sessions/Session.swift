import FoundationEssentials

/// A user who has logged in, and that user's records.
///
/// Every call on the records counts as activity and is logged, reads within a second. Once the session
/// is over, in this process or another, every call fails as `sessionExpired` or `loginRequired`.
public final class Session: RecordStore {
  /// The session's id, which is no secret.
  public let id: UUID
  /// Whose session this is.
  public let userID: UUID
  /// Resumes the session in another process. Guard it like a password.
  public let token: Secret
  /// Something to tell the user about the login, such as that the presence check could not be made.
  public let notice: UserMessage?

  let life: SessionLife
  let store: SecureStore
  let options: AccountOptions

  init(
    _ token: SessionToken, _ stored: StoredSession, store: SecureStore, options: AccountOptions,
    tokenFile: TokenFile?,
    notice: UserMessage? = nil
  ) {
    (id, userID, self.token) = (token.session, token.user, token.text)
    self.notice = notice
    self.store = store
    self.options = options
    life = SessionLife(token, stored, store: store, tokenFile: tokenFile)
  }

  /// The user's own records, and the shared ones that they have a `Grant` for.
  public var access: StoreAccess { access(sharing: []) }

  /// Counts as activity, for a tap or a key press that touches no record.
  public func touch() throws { try life.check(isActivity: true) }

  /// The account of the session's user.
  public func user() throws -> User {
    try touch()
    let accountStore = try store.accountStore()
    let user = try accountStore.watchingForDamage(to: userID) {
      try accountStore.look { try $0.user(userID) }
    }
    try accountStore.opened.logReads([AuditEvent(.accountAccessed, by: userID)], as: readLogging)
    return user
  }

  /// Throws `freshProofRequired` unless the user has logged in, unlocked or confirmed within `age`, in this
  /// process. Call it before a sensitive step.
  ///
  /// ```swift
  /// do { try session.requireFreshProof(within: .seconds(60)) } catch let error as StoreError
  ///   where error.code == .freshProofRequired
  /// { try session.confirm(with: .password(askForPassword())) }
  /// ```
  public func requireFreshProof(within age: Duration) throws {
    try touch()
    guard !life.hasProof(within: age) else { return }
    throw StoreError(
      .freshProofRequired, "This step needs you to confirm who you are.",
      hint: "Give your password, passcode or fingerprint.")
  }

  /// Has the user show again who they are. A wrong secret counts as a failed login.
  public func confirm(with proof: Proof) throws {
    try Authenticator(store.accountStore(), options).confirm(
      self, with: proof, purpose: "confirm", loggedAs: .proofConfirmed)
  }

  /// Ends the session, deletes its token and wipes the user's key from memory. Once the session is over
  /// it does nothing.
  public func logout() throws {
    // Whatever else fails, this handle and the token's file must be of no use afterwards.
    defer { life.end(with: .loginRequired) }
    try logout(in: store.accountStore())
  }

  /// `accountStore` may be one that the locked store does not take into use.
  func logout(in accountStore: AccountStore) throws {
    try? accountStore.opened.writeNotedReads()
    try accountStore.write { tables in
      guard try (try? tables.expireSession(at: life.address)) != true && tables.contains(life.address)
      else { return }
      try tables.log(AuditEvent(.logoutSuccess, by: userID, details: ["sessionId": id.text]))
      try tables.endSession(at: life.address, reason: "logout")
    }
  }

  private var readLogging: Scope.ReadLogging { store.options.logsReads ? .immediate : .deferred }

  fileprivate func access(sharing prefixes: [String]) -> StoreAccess {
    var scope = Scope(owner: userID, readLogging: readLogging)
    scope.actor = userID.text
    scope.sharedPrefixes = prefixes
    scope.policy = SessionPolicy(user: userID, life: life, store: store)
    return StoreAccess(store: store, scope: scope)
  }
}

extension Accounts {
  /// Resumes an active session, from `token` or else from the one in ``AccountOptions/tokenPlace``. That
  /// counts as activity, so its timeout starts again.
  ///
  /// ```swift
  /// do { show(try accounts.resume()) } catch let error as StoreError where error.code == .loginRequired {
  ///   showLogin()
  /// }
  /// ```
  ///
  /// - Throws: `loginRequired` if there is none. An expired session is deleted, and so is its token.
  public func resume(token: Secret? = nil) throws -> Session {
    let session = try find(token: token)
    try session.touch()
    return session
  }

  /// A session's records, except that keys with one of these prefixes mean the records that have no
  /// owner: a child's profile that two parents share, say. Their use is logged under the session's user.
  ///
  /// It is a call of the operator's, so that code which holds a ``Session`` cannot widen its own reach.
  public func records(of session: Session, granting prefixes: [String]) throws -> some RecordStore {
    guard !prefixes.contains("") else {
      throw StoreError(
        .invalidArgument, "An empty prefix would grant every record.", hint: "Name the keys to share.")
    }
    guard session.access.store === store else {
      throw StoreError(
        .invalidArgument, "The session belongs to another handle.", hint: "Resume it from these accounts.")
    }
    return session.access(sharing: try prefixes.map(RecordKey.normalizedPrefix))
  }

  /// A user's live sessions, oldest first.
  public func sessions(of user: UUID) throws -> [SessionInfo] {
    let accountStore = try store.accountStore()
    return try accountStore.watchingForDamage(to: user) {
      try accountStore.look { try $0.liveSessions(of: user, at: accountStore.now) }
    }
  }

  /// Ends all of a user's sessions but `session`, in every process, and returns how many were live.
  @discardableResult
  public func endSessions(of user: UUID, keeping session: Session? = nil) throws -> Int {
    defer { try? store.accountStore().wipeKeys(of: user) }
    return try change(user) { tables in
      try tables.sweep(olderThan: options.sessionTimeout)
      return try tables.endSessions(of: user, except: session?.id, reason: "logout_all")
    }
  }

  /// Deletes every expired session, logging each, and returns their number. Each login does so too.
  @discardableResult
  public func sweepSessions() throws -> Int {
    try store.accountStore().write { try $0.sweep(olderThan: nil) }
  }

  /// Resumes a session without counting that as activity.
  func find(token given: Secret?) throws -> Session {
    let accountStore = try store.accountStore()
    let file = options.tokenPlace.file(for: accountStore)
    guard let token = try (given ?? file?.read()).flatMap(SessionToken.init) else {
      throw StoreError.loginRequired
    }
    guard let stored = try accountStore.storedSession(at: token.address, known: nil) else {
      file?.remove(ifHolding: token)
      throw try accountStore.reasonForNoSession(of: token.user)
    }
    guard stored.document.tokenHash == token.text.digest else {
      file?.remove(ifHolding: token)
      let details = ["sessionId": token.session.text, "reason": "wrong_token"]
      try accountStore.record(
        AuditEvent(.unauthorizedAccess, userID: token.user, details: details, isFlagged: true))
      throw StoreError.loginRequired
    }
    let session = Session(token, stored, store: store, options: options, tokenFile: file)
    do { try session.life.check(isActivity: false) } catch  where error.has(.sessionExpired) {
      throw StoreError(.loginRequired, hint: UserMessage.sessionExpired.text)
    }
    try accountStore.record(
      AuditEvent(.sessionResumed, by: token.user, details: ["sessionId": token.session.text]))
    return session
  }
}
