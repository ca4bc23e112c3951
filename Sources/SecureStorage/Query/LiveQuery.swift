import FoundationEssentials

/// A result that follows the store: first as it is now, and then again whenever a commit changes it.
///
/// ```swift
/// for try await latest in readings.sorted(by: Reading.at, .descending).limit(50).values { show(latest) }
/// ```
///
/// It hears of commits from any process. Each result is from one moment, and a slow consumer gets the
/// newest and not those in between. Refreshing is logged as any search is, but it is not activity, so it
/// keeps no session alive.
///
/// While the store is locked it waits, and afterwards it gives the result anew. It ends when its task is
/// cancelled or the store is closed. It throws when its session is over, or when the search fails.
public struct LiveQuery<Value: Sendable>: AsyncSequence, Sendable {
  private let access: StoreAccess
  private let prefix: String
  /// Gives the result, and something that is equal only for a result that is no different.
  private let read: @Sendable (Snapshot) throws -> (value: Value, state: any Equatable & Sendable)

  init(
    _ access: StoreAccess, prefix: String,
    read: @escaping @Sendable (Snapshot) throws -> (value: Value, state: any Equatable & Sendable)
  ) {
    var scope = access.scope
    scope.countsAsActivity = false
    self.access = StoreAccess(store: access.store, scope: scope)
    self.prefix = prefix
    self.read = read
  }

  /// Waits without holding a thread, a lock or a result.
  public struct AsyncIterator: AsyncIteratorProtocol {
    fileprivate let query: LiveQuery
    /// Nil at the start and after a lock.
    fileprivate var feed: ChangeFeed?
    fileprivate var state: (any Equatable & Sendable)?
    fileprivate var hasEnded: Bool = false

    /// The next result, or nil at the end.
    public mutating func next() async throws -> Value? {
      // The store may have been unlocked again by the time that its error arrives.
      var mayBeStale = true
      while !hasEnded, !Task.isCancelled {
        do {
          if let value = try await refresh() { return value }
          mayBeStale = true
        } catch  where query.access.store.isLocked || (error.has(.locked) && mayBeStale) {
          (feed, state, mayBeStale) = (nil, nil, query.access.store.isLocked)
          await query.access.store.waitWhileLocked()
        } catch {
          (feed, hasEnded) = (nil, true)
          guard Task.isCancelled || query.access.store.isClosed else { throw error }
        }
      }
      return nil
    }

    /// Nil if the result is the same as the last one.
    private mutating func refresh() async throws -> Value? {
      if let feed, try await feed.makeAsyncIterator().next() == nil {
        hasEnded = true
        return nil
      }
      let (feed, result) = try await offload { [query, feed] in
        // The feed is brought up to date first, so that no commit falls between it and the snapshot.
        let feed = try feed ?? query.access.changes(withPrefix: query.prefix)
        try feed.skipToLatest()
        return (feed, try query.access.snapshot(query.read))
      }
      defer { (self.feed, state) = (feed, result.state) }
      return result.state.isEqual(to: state) ? nil : result.value
    }
  }

  /// Each iteration starts with the result as it is then.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(query: self) }
}

extension Equatable {
  fileprivate func isEqual(to other: Any?) -> Bool { other as? Self == self }
}

extension RecordStore {
  /// The records that a query asks for, now and whenever they change. See ``LiveQuery``.
  public func observe(_ query: Query) -> LiveQuery<QueryResults<Record>> { observe(query) { $0 } }

  /// Whatever `read` makes of the records under `prefix`, now and whenever that changes. See ``LiveQuery``.
  ///
  /// ```swift
  /// let unread = session.observe(prefix: "note/") { try $0.count(withPrefix: "note/", where: [isUnread]) }
  /// ```
  public func observe<Value: Equatable & Sendable>(
    prefix: String, _ read: @escaping @Sendable (Snapshot) throws -> Value
  ) -> LiveQuery<Value> {
    LiveQuery(access, prefix: prefix) { snapshot in
      let value = try read(snapshot)
      return (value, value)
    }
  }

  fileprivate func observe<Element>(
    _ query: Query, as convert: @escaping @Sendable (Record) throws -> Element
  )
    -> LiveQuery<QueryResults<Element>>
  {
    LiveQuery(access, prefix: query.prefix) { snapshot in
      let records = try snapshot.find(query)
      // No revision is used twice in a store. The cursor tells a screen whether there is more to load.
      let state = QueryResults(values: records.map(\.revision), cursor: records.cursor, notes: [])
      return (try records.converted(convert), state)
    }
  }
}

extension ModelQuery where Source: RecordStore {
  /// The values, now and whenever they change. See ``LiveQuery``.
  public var values: LiveQuery<QueryResults<Model>> { source.observe(query) { try $0.decode() } }

  /// Whatever `read` makes of this query, now and whenever that changes. See ``LiveQuery``.
  ///
  /// ```swift
  /// for try await count in unread.observe({ try $0.count() }) { badge.show(count) }
  /// ```
  public func observe<Value: Equatable & Sendable>(
    _ read: @escaping @Sendable (ModelQuery<Model, Snapshot>) throws -> Value
  ) -> LiveQuery<Value> {
    source.observe(prefix: query.prefix) { [query] snapshot in
      try read(ModelQuery<Model, Snapshot>(source: snapshot, query: query, lender: SameSnapshot()))
    }
  }
}
