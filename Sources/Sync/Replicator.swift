/// Keeps a store, or a part of it, in sync with other devices' stores, through a remote that can read none of it.
///
/// ```swift
/// let replicator = Replicator(store)
/// try await replicator.addShare("family", remote: "/media/stick/family", prefix: "child.profile.42")
/// try await replicator.trust(DeviceIdentity(otherParentsLine), in: "family")
/// let report = try await replicator.sync("family")
/// ```
///
/// Every call exists twice under one name: `async`, and blocking. Those that write run one at a time across
/// all processes, while the store stays in use. Failures are `StoreError`s.
public struct Replicator: Sendable {
  let store: SecureStore

  /// Writes nothing.
  public init(_ store: SecureStore) { self.store = store }

  /// This device's identity, which is made when it is first needed. A store that was copied, moved, rolled
  /// back or rebuilt takes a new one, and says so through `StoreOptions.onWarning`.
  public func identity() throws -> DeviceIdentity {
    let syncStore = SyncStore(opened: try store.opened())
    return try syncStore.currentKeys(in: syncStore.database.beginRead())?.identity
      ?? writing { try $0.establishIdentity() }
  }

  /// Replaces this device's identity with a new one, as a revoked device must before it can be trusted again.
  public func renewIdentity() throws -> DeviceIdentity {
    try writing { syncStore in try syncStore.replicate(renewing: true) { $0.keys.identity } }
  }

  /// Receives what the trusted devices have sent, then uploads at most one change set. If it is interrupted,
  /// calling it again continues from there.
  ///
  /// With `sendingSnapshot` it sends a full change set, which replaces this device's earlier ones. A change
  /// set that is refused or missing does not throw: see ``SyncReport/refusals``.
  ///
  /// ```swift
  /// let report = try replicator.sync("family")
  /// for refusal in report.refusals { print(refusal.message) }
  /// ```
  ///
  /// - Throws: `shareNotFound`; `remoteUnavailable`; or `busy` if another sync does not finish in time. If it
  ///   fails part-way, the error tells what was received or refused by then, and has the refusal's code.
  public func sync(_ share: String, sendingSnapshot: Bool = false, progress: ProgressHandler? = nil) throws
    -> SyncReport
  {
    // Looked up first, so that a wrong name does not make an identity.
    _ = try self.share(named: share)
    return try writing { syncStore in
      try Exchange(share: share, syncStore: syncStore, progress: progress).run(
        sendingFullChangeSet: sendingSnapshot)
    }
  }

  func share(named name: String) throws -> Share {
    try reading { tables in try Roster(in: tables).share(named: name)
    }
  }

  func reading<Result>(_ body: (SyncTables) throws -> Result) throws -> Result {
    try body(SyncStore(opened: store.opened()).beginRead())
  }

  func writing<Result>(_ body: (SyncStore) throws -> Result) throws -> Result {
    let syncStore = try SyncStore(opened: store.opened())
    return try syncStore.database.exclusively(.other(name: "another sync")) {
      try syncStore.establishIdentity()
      return try body(syncStore)
    }
  }
}
