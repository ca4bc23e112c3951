import Profiles

/// The change feeds that one connection follows.
final class Watches {
  typealias Notify = (_ method: String, _ parameters: JSONFields) throws -> Void

  /// So that a stream of commits does not starve the connection's requests.
  private static let commitsPerTurn: Int = 256

  private var feeds: [Int: ChangeFeed] = [:]
  /// Those that have ended with their session, of which the client has not heard yet.
  private var orphans: [Int] = []
  private var lastID: Int = 0

  var isEmpty: Bool { feeds.isEmpty && orphans.isEmpty }

  func add(_ start: () throws -> ChangeFeed) throws -> Int {
    guard feeds.count < ServiceLimits.watchCount else {
      throw StoreError(
        .limitExceeded, "A connection may have \(ServiceLimits.watchCount) watches.",
        hint: "End some, or watch a shorter prefix.")
    }
    let feed = try start()
    lastID += 1
    feeds[lastID] = feed
    return lastID
  }

  /// False if there is no such watch.
  func remove(_ id: Int) -> Bool { feeds.removeValue(forKey: id) != nil }

  func endAll() {
    orphans += feeds.keys.sorted()
    feeds = [:]
  }

  /// Tells of the commits since the last call, and returns whether more may be waiting.
  func report(explaining explain: (any Error) -> Fault, to notify: Notify) throws -> Bool {
    for id in exchange(&orphans, with: []) {
      try notify("watchEnded", ["watch": id, "error": Fault(StoreError.loginRequired)])
    }
    var hasMore = false
    for (id, feed) in feeds.sorted(by: { $0.key < $1.key }) {
      var commitCount = 0
      while commitCount < Self.commitsPerTurn {
        let changes: [RecordChange]?
        do { changes = try feed.next(waitingAtMost: .zero) } catch {
          // A feed that has only met a busy store keeps its place.
          guard feed.hasEnded else { break }
          feeds[id] = nil
          try notify("watchEnded", ["watch": id, "error": explain(error)])
          break
        }
        guard let changes else { break }
        try Self.report(changes, of: id, to: notify)
        commitCount += 1
      }
      hasMore = hasMore || commitCount == Self.commitsPerTurn
    }
    return hasMore
  }

  /// A large commit takes several notifications, and all but the last say `more`.
  private static func report(_ changes: [RecordChange], of id: Int, to notify: Notify) throws {
    var rest = changes[...]
    // No changes at all mean that the user's grants have changed.
    repeat {
      let part = rest.prefix(ServiceLimits.pageCount).map { change -> JSONFields in
        ["key": change.key, "revision": change.revision]
      }
      rest = rest.dropFirst(part.count)
      try notify("changed", ["watch": id, "changes": part, "more": !rest.isEmpty])
    } while !rest.isEmpty
  }
}
