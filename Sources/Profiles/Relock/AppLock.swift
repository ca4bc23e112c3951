import FoundationEssentials

/// Follows the one session at an app's screen, and wipes the store's keys when the app has been in the
/// background for too long.
///
/// ```swift
/// let appLock = AppLock(accounts)
/// try await appLock.resume()
/// for await state in appLock.states { show(state) }
/// ```
///
/// While it is locked the keys are gone, so every call on the store or the session fails as `locked`.
/// The session's own timeout runs on meanwhile.
public final class AppLock: Sendable {
  /// Which screen to show.
  public enum State: Equatable, Sendable {
    /// The login screen, with its message. ``UserMessage/welcome`` means that there is no account yet.
    case loggedOut(UserMessage)
    /// The lock screen of this user's session.
    case locked(UUID)
    /// The app itself, for this user.
    case unlocked(UUID)
  }

  private struct Absence {
    let start: Moment
    let timer: ClockTimer?
  }

  private let accounts: Accounts
  private let relockAfter: Duration?
  private let published: StateFeed<State> = StateFeed(.loggedOut(.loginRequired))
  /// The last session, even once it is over.
  private let current: Locked<Session?> = Locked(nil)
  private let isProofDue: Locked<Bool> = Locked(false)
  private let absence: Locked<Absence?> = Locked(nil)
  // What came due while the keys were wiped.
  private let isLogoutDue: Locked<Bool> = Locked(false)
  private let unlogged: Locked<[AuditEvent]> = Locked([])
  /// Keeps locking and unlocking in order. Reading the state never waits for it.
  private let transition: Lock = Lock(isRecursive: true)

  /// Starts logged out. With `relockAfter` nil the background never locks, and only `lock()` does.
  public init(_ accounts: Accounts, relockAfter: Duration? = .seconds(30)) {
    self.accounts = accounts
    self.relockAfter = relockAfter?.withinTimerRange
  }

  /// The state now.
  public var state: State { published.value }
  /// The state now, and then each change. Each caller gets a sequence of its own.
  public var states: AsyncStream<State> { published.stream() }
  /// The session, unless the state is logged out.
  public var session: Session? { current.withLock { $0 }.flatMap { $0.life.ending == nil ? $0 : nil } }

  private var store: SecureStore { accounts.store }

  /// Call at launch. It takes up the last session if that is live: locked, if relock is on.
  @discardableResult
  public func resume(token: Secret? = nil) throws -> State {
    try transition.withLock {
      do {
        let session = try accounts.find(token: token)
        if relockAfter == nil { try session.touch() }
        follow(session, as: relockAfter == nil ? .unlocked(session.userID) : .locked(session.userID))
        if relockAfter != nil { try lock(reason: "launch") }
      } catch let error as StoreError where error.code.category == .authentication {
        let isFirstLaunch = try store.accountStore().look {
          try $0.catalog.entities(of: Keyspaces.user).next() == nil
        }
        current.withLock { $0 = nil }
        published.update { _ in .loggedOut(isFirstLaunch ? .welcome : error.userMessage ?? .loginRequired) }
      }
      return state
    }
  }

  /// Logs a user in, also at the lock screen, and ends the session before. `credentials` open the key
  /// file if the store is locked, as it stays if the login fails.
  @discardableResult
  public func login(email: String, with proof: Proof, credentials: Credentials = Credentials()) throws
    -> Session
  {
    try transition.withLock {
      let session: Session = try openStore(credentials) { accountStore in
        let previous = current.withLock { $0 }?.life
        let session = try accounts.login(
          email: email, with: proof, in: accountStore, ending: previous?.address)
        if let previous {
          previous.observeEnd { _ in }
          previous.end(with: .loginRequired, in: accountStore)
        }
        return session
      }
      noteProof()
      follow(session, as: .unlocked(session.userID))
      return session
    }
  }

  /// Opens the key file again and checks the session's user. Until that passes nothing else can use the
  /// keys, and after any failure, error or cancel they are wiped again.
  public func unlock(with proof: Proof, credentials: Credentials = Credentials()) throws {
    try transition.withLock {
      guard let session = current.withLock({ $0 }) else { throw StoreError.loginRequired }
      if let ending = session.life.ending { throw ending }
      try openStore(credentials) {
        try Authenticator($0, accounts.options).confirm(
          session, with: proof, purpose: "unlock", loggedAs: .appUnlocked)
      }
      noteProof()
      published.update { $0 == .locked(session.userID) ? .unlocked(session.userID) : $0 }
    }
  }

  /// Issues a reset code, also while the store is locked, as it then stays.
  ///
  /// The code lets its holder into the account. Send it by a way that only the user can read, and never
  /// show it on the screen that asked for it.
  ///
  /// ```swift
  /// try send(await appLock.issueResetCode(email: email), to: email)
  /// try await appLock.resetPassword(email: email, code: typedCode, to: newPassword)
  /// try await appLock.login(email: email, with: .password(newPassword))
  /// ```
  ///
  /// - Throws: `userNotFound`, `accountDeleted` or `accountLocked`, or why the key file did not open.
  public func issueResetCode(email: String, credentials: Credentials = Credentials()) throws -> Secret {
    try transition.withLock {
      try openStore(credentials, locksAgain: true) { accountStore in
        guard let user = try accountStore.look({ try $0.userID(email: email) }) else {
          throw StoreError.userNotFound
        }
        return try accounts.issueResetCode(for: user, in: accountStore)
      }
    }
  }

  /// Sets a new password with a reset code, and ends the user's sessions. A locked store stays locked
  /// until the next login.
  ///
  /// - Throws: `invalidResetCode`, `validationFailed` or `tooManyAttempts`, or why the key file did not open.
  public func resetPassword(
    email: String, code: Secret, to new: Secret, credentials: Credentials = Credentials()
  ) throws {
    try transition.withLock {
      try openStore(credentials, locksAgain: true) { accountStore in
        try accounts.resetPassword(email: email, code: code, to: new, in: accountStore)
        // If the session at the screen was this user's, the check fails, which shows the login screen.
        try? session?.life.check(isActivity: false, in: accountStore)
      }
    }
  }

  /// Wipes the keys now. With nobody logged in, a login or `reopen(credentials:)` brings them back.
  public func lock() throws { try lock(reason: "requested") }

  /// Ends the session. A locked store stays locked: the key file is opened for this alone. Where that
  /// takes a secret, the token's file goes now, and the session and its log entry wait for the next login.
  public func logout() throws {
    try transition.withLock {
      guard store.isLocked else {
        try session?.logout()
        return current.withLock { $0 = nil }
      }
      guard let session else { return }
      defer { session.life.end(with: .loginRequired) }
      do { try openStore(Credentials(), locksAgain: true, session.logout(in:)) } catch
        where error.has(category: .key)
      {
        isLogoutDue.withLock { $0 = true }
      }
    }
  }

  /// Call when the app leaves the screen. It starts the timer that locks.
  public func didEnterBackground() {
    transition.withLock {
      guard absence.withLock({ $0 == nil }) else { return }
      log(.appBackgrounded)
      startAbsence()
      // Without a thread for the timer, nothing would wipe the keys in time.
      if absence.withLock({ $0?.timer?.isArmed == false }) { try? lock(reason: "no_timer") }
    }
  }

  /// Call when the app returns. It catches up on timers that could not run.
  public func willEnterForeground() throws {
    try transition.withLock {
      defer {
        absence.withLock { $0 = nil }
        session?.life.review()
      }
      try lockIfAwayTooLong()
    }
  }

  /// For a process that is about to be stopped, and so can run no timer: wipes the keys, and counts the
  /// time that `stop` takes as background. If that did not lock, `reopen(credentials:)` is enough.
  public func suspend(during stop: () -> Void) throws {
    try transition.withLock {
      didEnterBackground()
      let wiping = Result { try store.lock() }
      stop()
      try willEnterForeground()
      try wiping.get()
    }
  }

  /// Opens the key file again where no user's proof is due: after a short suspension, or after a lock
  /// with nobody logged in. Otherwise it fails as `locked`, even once the session has run out.
  public func reopen(credentials: Credentials = Credentials()) throws {
    try transition.withLock {
      guard !isProofDue.withLock({ $0 }) else {
        throw StoreError(
          .locked, StoreError.storeLocked.message, hint: "Unlock it, log in, or reset a forgotten password.")
      }
      try openStore(credentials) { _ in }
    }
  }

  private func openStore<Result>(
    _ credentials: Credentials, locksAgain: Bool = false, _ check: (AccountStore) throws -> Result
  ) throws -> Result {
    try store.unlock(credentials: credentials, locksAgain: locksAgain) { opened in
      let accountStore = AccountStore(opened: opened)
      try accountStore.opened.logReads(unlogged.withLock { $0 }, as: .immediate)
      unlogged.withLock { $0 = [] }
      if isLogoutDue.withLock({ $0 }) { try current.withLock { $0 }?.logout(in: accountStore) }
      isLogoutDue.withLock { $0 = false }
      return try check(accountStore)
    }
  }

  /// A proof that is given in the background starts the timer afresh, or nothing would lock again.
  private func noteProof() {
    isProofDue.withLock { $0 = false }
    if absence.withLock({ $0 != nil }) { startAbsence() }
  }

  private func startAbsence() {
    let clock = store.options.clock
    let start = Moment(clock)
    let timer = relockAfter.map { delay in
      clock.schedule(after: delay + .milliseconds(1)) { [weak self] in try? self?.lockIfAwayTooLong() }
    }
    absence.withLock { $0 = Absence(start: start, timer: timer) }
  }

  private func lockIfAwayTooLong() throws {
    try transition.withLock {
      guard let relockAfter, let start = absence.withLock({ $0?.start }),
        Moment(store.options.clock).timeLeft(of: relockAfter, since: start) == nil
      else { return }
      try lock(reason: "background")
    }
  }

  private func lock(reason: String) throws {
    try transition.withLock {
      defer { published.update { if case .unlocked(let user) = $0 { .locked(user) } else { $0 } } }
      log(.appLocked, details: ["reason": reason])
      if current.withLock({ $0 != nil }) { isProofDue.withLock { $0 = true } }
      try store.lock()
    }
  }

  /// Deferred, because the keys must be wiped even if the log cannot be written.
  private func log(_ type: AuditEventType, details: [String: String] = [:]) {
    guard let user = session?.userID else { return }
    let event = AuditEvent(type, by: user, details: details)
    if let accountStore = try? store.accountStore() {
      try? accountStore.opened.logReads([event], as: .deferred)
    } else if !isProofDue.withLock({ $0 }) {
      // A suspension wipes the keys before it is known to lock.
      unlogged.withLock { $0.append(event) }
    }
  }

  private func follow(_ session: Session, as state: State) {
    current.withLock { $0 }?.life.observeEnd { _ in }
    current.withLock { $0 = session }
    published.update { _ in state }
    session.life.observeEnd { [published] reason in
      published.update { _ in .loggedOut(reason.userMessage ?? .loginRequired) }
    }
  }
}
