import Profiles

/// Counts the open connections, in all and for each Unix user.
final class Admissions: Sendable {
  private struct Entry {
    let peer: Peer
    var connections: Int = 0
  }

  private let service: Service
  private let entries: Locked<[UInt32: Entry]> = Locked([:])

  init(_ service: Service) { self.service = service }

  var isEmpty: Bool { entries.withLock { $0.values.allSatisfy { $0.connections == 0 } } }

  /// Each call that returns needs a `release`.
  func admit(unixUser: UInt32) throws -> Peer {
    try entries.withLock { entries in
      // Failed logins are remembered, so that connecting again gives no fresh start.
      entries = entries.filter { $1.connections > 0 || $1.peer.recentFailureCount(in: service) > 0 }
      var entry = entries[unixUser] ?? Entry(peer: Peer(unixUser: unixUser))
      guard entry.connections < service.limits.connectionsPerUser else {
        throw StoreError(
          .tooManyConnections, "This Unix user has \(entry.connections) connections, which is the limit.",
          hint: "Close some.")
      }
      guard entries.values.reduce(0, { $0 + $1.connections }) < service.limits.connections else {
        throw StoreError(
          .tooManyConnections, "The server has too many connections.", hint: "Try again later.")
      }
      entry.connections += 1
      entries[unixUser] = entry
      return entry.peer
    }
  }

  func release(_ peer: Peer) { entries.withLock { $0[peer.unixUser]?.connections -= 1 } }
}
