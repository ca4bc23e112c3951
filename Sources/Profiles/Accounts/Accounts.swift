import FoundationEssentials

/// The people of a store: their accounts, logins and sessions.
///
/// ```swift
/// let accounts = Accounts(store)
/// try await accounts.register(email: "ada@example.org", password: password, fullName: "Ada Lovelace")
/// let session = try await accounts.login(email: "ada@example.org", with: .password(password))
/// try await session.save(note, forKey: "note.1")
/// ```
///
/// Whoever holds this value is the store's operator, and can reach any account. Hand a ``Session`` to
/// code that is to act for one user. Every call exists twice, `async` and blocking, is safe from any
/// thread or process, and commits together with its audit entry.
public struct Accounts: Sendable {
  /// The store that holds the accounts.
  public let store: SecureStore
  let options: AccountOptions

  /// Writes nothing: a store needs no preparing for accounts.
  public init(_ store: SecureStore, options: AccountOptions = AccountOptions()) {
    self.store = store
    self.options = options
  }

  /// Creates an account together with its audit entry, or nothing at all. Only a hash of the password is
  /// stored.
  ///
  /// ```swift
  /// let user = try accounts.register(email: "ada@example.org", password: password, fullName: "Ada Lovelace")
  /// ```
  ///
  /// - Throws: `validationFailed`, naming every rule that is not met; `emailTaken`, whatever the letter
  ///   case; or `registrationFailed` if the system fails.
  @discardableResult
  public func register(email: String, password: Secret, fullName: String) throws -> User {
    try Validator.require(
      Validator.problems(email: email) + Validator.problems(fullName: fullName)
        + Validator.problems(password: password))
    let accountStore = try store.accountStore()
    let account = Account(
      id: UUID(), email: EmailAddress(email)?.text ?? email, fullName: Validator.trimmed(fullName),
      createdAt: accountStore.now.date, passwordHash: try Authenticator(accountStore, options).hash(password))
    do {
      return try accountStore.write { tables in
        let details = [
          "emailHash": try tables.index(account), "method": User.AuthMethod.password.rawValue,
        ]
        try tables.save(account, at: .account(account.id))
        try tables.log(AuditEvent(.accountCreated, userID: account.id, details: details))
        return try tables.user(account.id)
      }
    } catch let error as StoreError {
      var details = ["reason": error.code.name]
      details["emailHash"] = try? accountStore.look { try $0.existingEmailHasher()?.hash(email) }
      // The log may have failed with the store, and the first failure is the one to report.
      try? accountStore.record(AuditEvent(.registrationFailure, details: details))
      let isClean = error.code.category == .system && error.code != .cancelled && error.code != .syncFailed
      throw isClean ? StoreError(.registrationFailed, causedBy: error) : error
    }
  }

  /// Changes a user's name, email or both. Their records, sessions and password stay as they are.
  ///
  /// - Throws: `validationFailed`, `emailTaken`, `userNotFound` or `accountDeleted`.
  @discardableResult
  public func update(_ user: UUID, email: String? = nil, fullName: String? = nil) throws -> User {
    try Validator.require(
      (email.map(Validator.problems(email:)) ?? []) + (fullName.map(Validator.problems(fullName:)) ?? []))
    return try change(user) { tables in
      let old = try tables.account(user)
      guard !old.isDeleted else { throw StoreError.accountDeleted }
      var account = old
      account.email = email.flatMap(EmailAddress.init)?.text ?? old.email
      account.fullName = fullName.map(Validator.trimmed) ?? old.fullName
      guard account != old else { return try tables.user(user) }
      var details = ["nameChanged": "\(account.fullName != old.fullName)"]
      if account.email != old.email {
        try tables.removeFromIndex(user)
        details["emailHash"] = try tables.index(account)
        // It may have been sent to the old address.
        try tables.delete(.resetCode(user))
      }
      try tables.save(account, at: .account(user))
      try tables.log(AuditEvent(.accountUpdated, userID: user, details: details))
      return try tables.user(user)
    }
  }

  /// The id of the user with this email, or this id as text. It works for a damaged account too.
  public func id(of emailOrID: String) throws -> UUID {
    let found: UUID? = try store.accountStore().look { source in
      guard let id = UUID(uuidString: emailOrID) else { return try source.userID(email: emailOrID) }
      return try source.contains(.owner(id)) ? id : nil
    }
    guard let found else { throw StoreError.userNotFound }
    return found
  }

  /// One account. If its file is damaged this throws, and locks the account.
  public func user(_ id: UUID) throws -> User {
    let accountStore = try store.accountStore()
    let user = try accountStore.watchingForDamage(to: id) { try accountStore.look { try $0.user(id) } }
    if accountStore.options.logsReads { try accountStore.record(AuditEvent(.accountAccessed, userID: id)) }
    return user
  }

  /// Every account, deleted ones included. A damaged one is locked, and does not hide the others.
  public func list() throws -> UserList {
    let accountStore = try store.accountStore()
    var list = UserList()
    for id in try accountStore.look({ try $0.userIDs() }) {
      try Cancellation.check()
      do {
        list.users.append(
          try accountStore.watchingForDamage(to: id) { try accountStore.look { try $0.user(id) } })
      } catch
        where error.has(.recordDamaged)
      {
        list.damaged.append(id)
      } catch  where error.has(.userNotFound) {}
    }
    list.users.sort { $0.email < $1.email }
    if accountStore.options.logsReads { try accountStore.record(AuditEvent(.accountAccessed)) }
    return list
  }

  /// The email of each account that can be read, by id. Unlike `list()`, it locks none that is damaged.
  package func emails() throws -> [UUID: String] {
    let accountStore = try store.accountStore()
    let accounts = try accountStore.look { try $0.readableAccounts() }
    if accountStore.options.logsReads, !accounts.isEmpty {
      try accountStore.record(AuditEvent(.accountAccessed))
    }
    return Dictionary(accounts.map { ($0.id, $0.email) }) { first, _ in first }
  }

  /// A user's records for the operator, whatever the account's status. Damage locks the account.
  /// Once the user is erased, a write throws `userNotFound`, even one that was already waiting.
  public func records(of user: UUID) -> some RecordStore {
    var scope = store.records(ownedBy: user).access.scope
    scope.policy = OperatorPolicy(user: user, store: store)
    return StoreAccess(store: store, scope: scope)
  }

  /// Runs a transaction on one user's account.
  func change<Result>(_ user: UUID, _ body: (AccountTables) throws -> Result) throws -> Result {
    try store.accountStore().change(user, body)
  }
}

/// How accounts behave. The defaults suit an app with one person at the screen.
public struct AccountOptions: Sendable {
  /// The check behind biometric login and unlock, such as a `FingerprintReader`.
  public var presence: (any PresenceCheck)?
  /// Where the token of the last login is kept, for `Accounts.resume(token:)`.
  public var tokenPlace: TokenPlace
  /// How long a new session lasts without activity.
  public var sessionTimeout: Duration

  /// How many sessions a user may have. A further login ends the one that was used longest ago. Nil for no limit.
  public var maximumSessions: Int?
  /// How many reset codes may be issued for one user within an hour. Nil for no limit.
  public var resetCodesPerHour: Int?
  /// What the key of private records is wrapped with. Only tests lower it.
  package var privateKeyCost: Argon2 = .standard
  /// bcrypt's cost. Only tests lower it.
  package var hashingCost: Int = 12

  /// Makes options; each parameter sets the property of its name.
  public init(
    presence: (any PresenceCheck)? = nil, tokenPlace: TokenPlace = .stateDirectory,
    sessionTimeout: Duration = .seconds(300)
  ) {
    self.presence = presence
    self.tokenPlace = tokenPlace
    self.sessionTimeout = sessionTimeout
  }
}
