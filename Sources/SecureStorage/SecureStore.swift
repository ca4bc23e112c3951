import FoundationEssentials

/// An encrypted store of JSON records, each in a file of its own.
///
/// ```swift
/// let store = try await SecureStore.open(at: directory, keyFile: keyFile, createIfMissing: true)
/// try await store.save(profile, forKey: "child.profile.1")
/// let loaded = try await store.load(ChildProfile.self, forKey: "child.profile.1")
/// try await store.close()
/// ```
///
/// Every call exists twice under one name: `async`, and blocking for code that is not. Any number of
/// tasks, handles and processes may use a store at once. A write that has returned survives a power cut.
/// Failures are ``StoreError``s.
public final class SecureStore: RecordStore {
  private enum Phase {
    case open(OpenStore)
    case locked
    case closed
  }

  /// How long `lock()` lets other work finish before it wipes the keys regardless.
  private static let lockingGrace: Duration = .milliseconds(500)

  /// The store's id, which every copy of it shares.
  public let id: UUID
  /// Holds no credentials.
  private let location: Location
  private let phase: Locked<Phase>
  /// The newest schema version that the app has migrated to, which outlasts locking.
  let knownSchema: Locked<Int?> = Locked(nil)
  /// Wakes the live queries that wait for the store to be unlocked or closed.
  private let phaseWaiters: Locked<[UUID: AsyncStream<Void>.Continuation]> = Locked([:])
  /// The read log from before `lock()`, with any reads that there was no time or room to write.
  private let earlierReadLog: Locked<ReadLog?> = Locked(nil)
  /// Keeps locking, unlocking and closing in order.
  private let lifecycle: Lock = Lock()

  private init(_ opened: OpenStore, at location: Location) {
    var location = location
    location.options = opened.options
    self.location = location
    id = opened.database.id
    phase = Locked(.open(opened))
  }

  deinit { try? shut(to: .closed, wait: Self.lockingGrace) }

  /// Opens the store in `directory`, recovering it first if it was not closed.
  ///
  /// ```swift
  /// let store = try SecureStore.open(at: directory, keyFile: keyFile, createIfMissing: true)
  /// ```
  ///
  /// - Parameters:
  ///   - directory: The store's directory.
  ///   - keyFile: The key file, outside the store. By default `$XDG_CONFIG_HOME/secstore/keys/<id>.key`.
  ///   - createIfMissing: Makes a store if there is none. A key is only ever made together with a store;
  ///     its slot is protected by the passphrase, else the PIN, else the first wrapper of the options'
  ///     credentials, and is a `file` slot only if they have none of these.
  ///   - options: Credentials, read-only mode and the rest.
  /// - Returns: A handle that is open until `close()`.
  /// - Throws: `storeNotFound`; `keyMissing`, `keyDamaged`, `wrongKey`, `passphraseRequired` or
  ///   `wrongPassphrase`, none of which changes anything; `catalogDamaged` or `rolledBack`, which need a
  ///   repair; or `newerFormat`.
  public static func open(
    at directory: URL, keyFile: URL? = nil, createIfMissing: Bool = false,
    options: StoreOptions = StoreOptions()
  ) throws -> SecureStore {
    let location = Location(directory, keyFile: keyFile, options: options)
    do { return SecureStore(try OpenStore.open(location), at: location) } catch
      where error.has(.storeNotFound) && createIfMissing
    {
      let slot = try NewSlot(openedBy: options.credentials)
      do { return try create(at: directory, keyFile: keyFile, slot: slot, options: options) } catch
        where error.has(.alreadyExists) && location.configuration().holdsStore
      {
        return SecureStore(try OpenStore.open(location), at: location)
      }
    }
  }

  /// Makes a new store and its key file, whose first slot is `slot`. It replaces neither a store nor a
  /// key, and of two calls at once exactly one succeeds. `masterKey` brings 32 bytes of one's own.
  ///
  /// ```swift
  /// let store = try SecureStore.create(at: directory, keyFile: keyFile, slot: .passphrase(passphrase))
  /// ```
  ///
  /// - Throws: `alreadyExists` if there is a store or a key file already, or `keyInsideStore`.
  public static func create(
    at directory: URL, keyFile: URL? = nil, slot: NewSlot = .file, masterKey: Secret? = nil,
    options: StoreOptions = StoreOptions()
  ) throws -> SecureStore {
    try create(at: directory, keyFile: keyFile, slot: slot, masterKey: masterKey, options: options) { _ in }
  }

  /// The store comes to exist only if `populate`, its first transaction, succeeds.
  package static func create(
    at directory: URL, keyFile: URL?, slot: NewSlot, masterKey: Secret?, options: StoreOptions,
    position: StorePosition = StorePosition(), populate: (WriteTransaction) throws -> Void
  ) throws -> SecureStore {
    let location = Location(directory, keyFile: keyFile, options: options)
    let opened = try OpenStore(at: location) { configuration in
      try Database.create(configuration, slot: slot, masterKey: masterKey, from: position) { transaction in
        try populate(transaction)
        let details = ["slot": slot.kind.name, "keyImported": "\(masterKey != nil)"]
        try transaction.log(AuditEvent(.storeCreated, details: details))
      }
    }
    return SecureStore(opened, at: location)
  }

  /// Wipes the keys. If this is the last handle, the store is left holding only its live files.
  /// Closing twice does nothing.
  public func close() throws { try shut(to: .closed, wait: location.options.wait) }

  /// Wipes the keys from memory. Calls fail as ``StoreError/Code/locked`` until `unlock(credentials:)`,
  /// and so does a transaction that is still running half a second from now.
  public func lock() throws { try shut(to: .locked, wait: Self.lockingGrace) }

  /// Opens the key file again after `lock()`. If that fails the store stays locked.
  public func unlock(credentials: Credentials = Credentials()) throws {
    try unlock(credentials: credentials) { _ in }
  }

  /// Only `check` can use the keys until it returns. A store that was locked stays so if that throws,
  /// or with `locksAgain`.
  package func unlock<Result>(
    credentials: Credentials, locksAgain: Bool = false, after check: (OpenStore) throws -> Result
  ) throws -> Result {
    try lifecycle.withLock {
      switch phase.withLock({ $0 }) {
      case .open(let opened): return try check(opened)
      case .closed: throw StoreError.storeClosed
      case .locked: break
      }
      var location = location
      location.options.credentials = credentials
      location.options.schemaVersion = knownSchema.withLock { $0 } ?? location.options.schemaVersion
      let opened = try OpenStore.open(location)
      defer { if isLocked { try? opened.close(wait: opened.database.id == id ? Self.lockingGrace : .zero) } }
      guard opened.database.id == id else {
        throw StoreError(
          .wrongKey, "Another store has taken the place of the one that was locked.",
          hint: "Open it as a new store.")
      }
      try earlierReadLog.withLock { try $0?.write(to: opened.database) }
      let result = try check(opened)
      if !locksAgain { phase.withLock { $0 = .open(opened) } }
      wakePhaseWaiters()
      return result
    }
  }

  /// Whether `lock()` has wiped the keys.
  public var isLocked: Bool { phase.withLock { if case .locked = $0 { true } else { false } } }

  var isClosed: Bool { phase.withLock { if case .closed = $0 { true } else { false } } }

  /// Returns once the store is unlocked or closed, or the task is cancelled.
  func waitWhileLocked() async {
    let (id, (changes, waker)) = (UUID(), AsyncStream.makeStream(of: Void.self))
    phaseWaiters.withLock { $0[id] = waker }
    defer { phaseWaiters.withLock { $0[id] = nil } }
    waker.yield()
    for await _ in changes where !isLocked { return }
  }

  private func wakePhaseWaiters() { for waker in phaseWaiters.withLock({ $0 }).values { waker.yield() } }

  /// The records that have no owner.
  public var access: StoreAccess { access(owner: nil) }

  /// One owner's records, which are encrypted with a key derived for that owner alone.
  public func records(ownedBy owner: UUID) -> some RecordStore { access(owner: owner) }

  /// Writes an entry to the audit log, durably. It does not wait for a transaction.
  public func log(_ event: AuditEvent) throws { try opened().database.log([event]) }

  package var options: StoreOptions { location.options }

  package func opened() throws -> OpenStore {
    switch phase.withLock({ $0 }) {
    case .open(let opened): return opened
    case .locked: throw StoreError.storeLocked
    case .closed: throw StoreError.storeClosed
    }
  }

  private func access(owner: UUID?) -> StoreAccess {
    StoreAccess(
      store: self, scope: Scope(owner: owner, options: location.options))
  }

  private func shut(to next: Phase, wait: Duration) throws {
    try lifecycle.withLock {
      let opened = try? opened()
      if case .closed = next { try opened?.database.requireNoOpenWrite() }
      phase.withLock { if case .closed = $0 {} else { $0 = next } }
      wakePhaseWaiters()
      guard let opened else { return try reportUnloggedReads() }
      earlierReadLog.withLock { $0 = isLocked ? opened.readLog : nil }
      try opened.close(wait: wait, refusal: isLocked ? .storeLocked : .storeClosed)
    }
  }

  /// Reads that a lock could not log wait for the unlock, which never comes once the store is closed.
  private func reportUnloggedReads() throws {
    guard isClosed, earlierReadLog.withLock({ $0.take() })?.hasNotes == true else { return }
    throw StoreError(
      .locked, "The store is closed, but reads from before it was locked are missing from the audit log.",
      hint: "After a lock that fails, unlock the store before closing it.")
  }
}
