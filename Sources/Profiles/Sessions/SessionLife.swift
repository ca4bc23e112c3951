import FoundationEssentials

/// Decides whether a session is live: before each call, and by timer when its time should be up.
///
/// Activity is exact in memory, and written to the session's entity at most once a second. So another
/// process may end the session a little early, but never late.
final class SessionLife: Sendable {
  private struct State {
    var stored: StoredSession
    var lastActivity: Moment
    var lastWriteAttempt: Moment
    /// When the user last showed who they are, in this process.
    var lastProof: Moment?
    /// Why the session is over.
    var ending: StoreError?
    var timer: ClockTimer?
    var observer: (@Sendable (StoreError) -> Void)?

    func timeLeft(at now: Moment) -> Duration? {
      [stored.document.timeLeft(at: now), now.timeLeft(of: stored.document.timeout, since: lastActivity)]
        .compactMap { $0 }.max()
    }
  }

  private static let writeInterval: Duration = .seconds(1)
  /// A read must not wait for another's long transaction just to record activity.
  private static let writeWait: Duration = .milliseconds(100)

  let privateKeys: PrivateKeys
  private let token: SessionToken
  private let store: SecureStore
  private let tokenFile: TokenFile?
  private let state: Locked<State>

  init(_ token: SessionToken, _ stored: StoredSession, store: SecureStore, tokenFile: TokenFile?) {
    self.token = token
    privateKeys = PrivateKeys(of: token.user)
    self.store = store
    self.tokenFile = tokenFile
    let last = stored.document.lastActivity
    state = Locked(State(stored: stored, lastActivity: last, lastWriteAttempt: last))
    if let left = stored.document.timeLeft(at: now) { setTimer(after: left) }
  }

  var address: AccountAddress { token.address }
  var ending: StoreError? { state.withLock { $0.ending } }
  private var now: Moment { Moment(store.options.clock) }

  func noteProof() { state.withLock { $0.lastProof = now } }

  func hasProof(within age: Duration) -> Bool {
    state.withLock { $0.lastProof.flatMap { now.timeLeft(of: age, since: $0) } != nil }
  }

  func add(_ keys: KeyRing.Keys, for accountStore: AccountStore) throws {
    try privateKeys.add(keys, for: accountStore.opened)
    // The session may have ended while the keys were being derived.
    guard let ending else { return }
    privateKeys.wipe()
    throw ending
  }

  /// `observer` hears once that the session is over, on whichever thread finds that out.
  func observeEnd(_ observer: @escaping @Sendable (StoreError) -> Void) {
    let ending: StoreError? = state.withLock { state in
      if state.ending == nil { state.observer = observer }
      return state.ending
    }
    ending.map(observer)
  }

  /// Throws unless the session is live. `accountStore` may be one that the locked store has not taken into use.
  func check(isActivity: Bool, in accountStore: AccountStore? = nil) throws {
    if let ending { throw ending }
    let accountStore = try accountStore ?? store.accountStore()
    let found = try accountStore.storedSession(at: address, known: state.withLock { $0.stored })
    let (isLive, isWriteDue): (Bool, Bool) = state.withLock { state in
      // Read under the lock, or another thread's activity could seem to lie in the future.
      let now = now
      if let found, found.revision > state.stored.revision { state.stored = found }
      guard state.timeLeft(at: now) != nil else { return (false, false) }
      guard isActivity, found != nil else { return (true, false) }
      state.lastActivity = now
      guard now.timeLeft(of: Self.writeInterval, since: state.lastWriteAttempt) == nil else {
        return (true, false)
      }
      state.lastWriteAttempt = now
      return (true, true)
    }
    guard found != nil else {
      throw end(
        with: isLive ? try accountStore.reasonForNoSession(of: token.user) : .sessionExpired, in: accountStore
      )
    }
    guard isLive else {
      // If this fails, a sweep deletes it and logs that.
      _ = try? accountStore.write(waiting: Self.writeWait) { try $0.expireSession(at: address) }
      throw end(with: .sessionExpired, in: accountStore)
    }
    if isWriteDue { writeActivity(to: accountStore) }
  }

  /// Ends the session if it has run out, even while the store is locked. Otherwise it sets the timer.
  func review() {
    try? check(isActivity: false)
    guard let left = state.withLock({ $0.timeLeft(at: now) }) else {
      // Unchecked, so the token stays: another process may have kept the session alive.
      end(with: .sessionExpired, keepingToken: true)
      return
    }
    if ending == nil { setTimer(after: left) }
  }

  /// Ends the session for this handle, and returns the first reason that it was given.
  @discardableResult
  func end(with reason: StoreError, in accountStore: AccountStore? = nil, keepingToken: Bool = false)
    -> StoreError
  {
    let before: State = state.withLock { state in
      defer { (state.ending, state.timer, state.observer) = (state.ending ?? reason, nil, nil) }
      return state
    }
    privateKeys.wipe()
    if !keepingToken { tokenFile?.remove(ifHolding: token) }
    (accountStore ?? (try? store.accountStore()))?.wipeKeys(of: token.user)
    before.observer?(reason)
    return before.ending ?? reason
  }

  private func setTimer(after left: Duration) {
    let timer = store.options.clock.schedule(after: left + .milliseconds(1)) { [weak self] in self?.review() }
    state.withLock { $0.timer = timer }
  }

  /// A failure fails no call: the next activity tries again.
  private func writeActivity(to accountStore: AccountStore) {
    let written: StoredSession? = try? accountStore.write(waiting: Self.writeWait) { tables in
      guard var document = try tables.load(SessionDocument.self, at: address) else { return nil }
      document.lastActivity = tables.now
      return try tables.saveSession(document, at: address)
    }
    state.withLock { if let written, written.revision > $0.stored.revision { $0.stored = written } }
  }
}

extension AccountStore {
  /// Nil if the session has been deleted. Its file is read only if it has changed since `known`.
  func storedSession(at address: AccountAddress, known: StoredSession?) throws -> StoredSession? {
    try watchingForDamage(to: address.owner) {
      try look { source in
        guard let entity = try source.catalog.entity(at: address.stored) else { return nil }
        if let known, known.revision == entity.entry.revision { return known }
        return StoredSession(
          document: try source.load(SessionDocument.self, from: entity), revision: entity.entry.revision)
      }
    }
  }

  func reasonForNoSession(of user: UUID) throws -> StoreError {
    try look { try $0.contains(.securityLock(user)) } ? .accountLocked : .loginRequired
  }
}
