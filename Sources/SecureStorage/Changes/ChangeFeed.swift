/// A record that was saved or deleted.
public struct RecordChange: Sendable, Equatable {
  /// The record's key.
  public let key: String
  /// Its new revision; nil if it was deleted.
  public let revision: UInt64?
}

extension RecordStore {
  /// Starts to follow the commits that change records under `prefix`, in any process. Every commit after
  /// this call returns is reported.
  ///
  /// ```swift
  /// for try await changes in try await store.changes(withPrefix: "child.") { refresh(changes.map(\.key)) }
  /// ```
  ///
  /// - Throws: `locked` or `closed`. ``ChangeFeed`` says how commits are grouped, and when a feed ends.
  public func changes(withPrefix prefix: String = "") throws -> ChangeFeed {
    let access = access
    return try access.perform {
      try ChangeFeed(access, opened: $0, prefix: RecordKey.normalizedPrefix(prefix))
    }
  }
}

/// The commits under a prefix, each as its changes in byte order of the keys. It is for one consumer.
///
/// A transaction is never split. Commits that shared an fsync, or that a checkpoint overtook before they were
/// asked for, arrive as one with their net effect. Waiting costs nothing, and holds no file or lock.
///
/// When a session's grants change, its feeds give an empty list: read the records again.
///
/// It ends when its task is cancelled or the store is closed. It throws when the store is locked or its
/// session is over: start a new one afterwards, and read the records again.
public final class ChangeFeed: AsyncSequence, Sendable {
  private struct Following {
    var tracker: ChangeTracker
    /// Keeps the watch in place between waits.
    let listener: CommitListener
    weak var opened: OpenStore?
  }

  private let access: StoreAccess
  /// Nil once it has ended.
  private let following: Locked<Following?>

  fileprivate init(_ access: StoreAccess, opened: OpenStore, prefix: String) throws {
    self.access = access
    let listener = try opened.database.observeCommits {}
    // A grant may come at any time, so where there can be one, every shared record is followed.
    let shared =
      access.scope.policy?.grants.map { [Address(.record, key: prefix), $0.address] }
      ?? access.scope.sharedPrefixes(narrowedTo: prefix).map { Address(.record, key: $0) }
    let prefixes = [Address(.record, owner: access.scope.owner, key: prefix)] + shared
    let tracker = try opened.database.read { try ChangeTracker(following: prefixes, from: $0) }
    following = Locked(Following(tracker: tracker, listener: listener, opened: opened))
  }

  /// Waits without holding a thread.
  public struct AsyncIterator: AsyncIteratorProtocol, Sendable {
    fileprivate let feed: ChangeFeed

    /// The next commit's changes, or nil at the end.
    public func next() async throws -> [RecordChange]? {
      let (wakes, waker) = AsyncStream.makeStream(of: Void.self, bufferingPolicy: .bufferingNewest(1))
      // Listening comes before looking, so that no commit falls between the two.
      let listener = try feed.listen { waker.yield() }
      defer { withExtendedLifetime(listener) {} }
      waker.yield()
      for await _ in wakes where !Task.isCancelled {
        let changes = try await offload { [feed] in try Cancellation.ignoringTask(feed.look) }
        if changes != nil || feed.hasEnded { return changes }
      }
      return nil
    }
  }

  /// Goes on from the last commit that was handed over.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(feed: self) }

  /// For code that is not `async`: blocks until the next commit. Nil if there is none in time, or at the end.
  public func next(waitingAtMost wait: Duration) throws -> [RecordChange]? {
    let (deadline, condition, isAwake) = (Deadline(after: wait), ConditionLock(), Locked(false))
    let listener = try listen {
      isAwake.withLock { $0 = true }
      condition.withLock(condition.signal)
    }
    defer { withExtendedLifetime(listener) {} }
    while true {
      isAwake.withLock { $0 = false }
      let changes = try look()
      if changes != nil || hasEnded || deadline.hasPassed { return changes }
      _ = try condition.withLock { try deadline.wait(on: condition) { isAwake.withLock { $0 } } }
    }
  }

  /// Whether there will be no more commits, because the store was closed or the feed has thrown.
  public var hasEnded: Bool { following.withLock { $0 == nil } }

  /// Passes over the commits so far.
  func skipToLatest() throws { while try look() != nil { try Cancellation.check() } }

  private func listen(_ wake: @escaping @Sendable () -> Void) throws -> CommitListener? {
    try following.withLock { $0?.opened }.map { try $0.database.observeCommits(wake) }
  }

  private func look() throws -> [RecordChange]? {
    guard !hasEnded else { return nil }
    do { return try advance() } catch {
      // Another process's long checkpoint is no reason to lose the place.
      if error.has(.busy) { throw error }
      following.withLock { $0 = nil }
      // Locking or closing may have wiped the keys in the middle of the look.
      do { _ = try access.store.opened() } catch  where error.has(.closed) { return nil }
      throw error
    }
  }

  private func advance() throws -> [RecordChange]? {
    let opened = try access.store.opened()
    try access.scope.policy?.admit(isActivity: false)
    return try following.withLock { following in
      // Unlocking makes a new open store.
      guard following?.opened === opened else { throw StoreError.storeLocked }
      return try opened.database.read { latest in
        try opened.schema.requireKnown(in: latest)
        while let changes = try following?.tracker.advance(to: latest) {
          let scope = try access.scope.withGrants(in: latest)
          let inReach = changes.filter { scope.reaches($0.address) }
          guard !inReach.isEmpty || changes.contains(where: { $0.address.kind == .setting }) else { continue }
          return inReach.map { RecordChange(key: $0.address.key, revision: $0.revision) }
            .sorted { $0.key.utf8.lexicographicallyPrecedes($1.key.utf8) }
        }
        return nil
      }
    }
  }
}
