import Foundation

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
  public func changes(withPrefix prefix: String = "") throws -> ChangeFeed {
    let access = access
    return try access.perform {
      try ChangeFeed(access, engine: $0, prefix: RecordKey.normalizedPrefix(prefix))
    }
  }

  /// Starts to follow the commits that change records under `prefix`, in any process.
  public func changes(withPrefix prefix: String = "") async throws -> ChangeFeed {
    try await offload { try changes(withPrefix: prefix) }
  }
}

/// The commits under a prefix, each as its changes in byte order of the keys. It is for one consumer.
///
/// A transaction is never split. Commits that shared a sync, or that a checkpoint overtook before they were
/// asked for, arrive as one with their net effect. Waiting costs nothing, and holds no file or lock.
///
/// It ends when its task is cancelled or the store is closed. It throws when the store is locked or its
/// session is over: start a new one afterwards, and read the records again.
public final class ChangeFeed: AsyncSequence, Sendable {
  private struct Following {
    var tracker: ChangeTracker
    /// Keeps the watch in place between waits.
    let listener: CommitSignal.Listener
    weak var engine: Engine?
  }

  private let access: StoreAccess
  /// Nil once it has ended.
  private let following: Locked<Following?>

  fileprivate init(_ access: StoreAccess, engine: Engine, prefix: String) throws {
    self.access = access
    let listener = try engine.commitSignal.listen(in: engine.layout) {}
    let tracker = try engine.read { try ChangeTracker(scope: access.scope, prefix: prefix, from: $0) }
    following = Locked(Following(tracker: tracker, listener: listener, engine: engine))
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

  private func listen(_ wake: @escaping @Sendable () -> Void) throws -> CommitSignal.Listener? {
    try following.withLock { $0?.engine }.map { try $0.commitSignal.listen(in: $0.layout, wake) }
  }

  private func look() throws -> [RecordChange]? {
    guard !hasEnded else { return nil }
    do { return try advance() } catch {
      // Another process's long checkpoint is no reason to lose the place.
      if error.has(.busy) { throw error }
      following.withLock { $0 = nil }
      // Locking or closing may have wiped the keys in the middle of the look.
      do { _ = try access.store.engine() } catch  where error.has(.closed) { return nil }
      throw error
    }
  }

  private func advance() throws -> [RecordChange]? {
    let engine = try access.store.engine()
    try access.scope.admitPassively?()
    return try following.withLock { following in
      // Unlocking makes a new engine.
      guard following?.engine === engine else { throw StoreError.storeLocked }
      return try engine.read { latest in
        try engine.requireKnownSchema(of: latest)
        return try following?.tracker.advance(to: latest, journal: engine.journal)
      }
    }
  }
}
