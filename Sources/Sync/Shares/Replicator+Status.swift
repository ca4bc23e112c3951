import FoundationEssentials

/// A share as this device knows it.
public struct ShareStatus: Sendable {
  /// Another device in a share.
  public struct Device: Sendable {
    /// Its public keys.
    public let identity: DeviceIdentity
    /// The number of its last change set that was accepted; 0 before the first.
    public let lastAccepted: UInt64
  }

  /// What every device in the share calls it.
  public let name: String
  /// A folder, or `rclone:REMOTE:PATH`.
  public let remote: String
  /// Whose records are shared, if one user's are.
  public let user: UUID?
  /// What the keys of the shared records start with. With neither this nor a user, the whole store is shared.
  public let prefix: String?
  /// The devices that are trusted.
  public let trusted: [Device]
  /// The devices that are revoked.
  public let revoked: [Device]
  /// The number of this device's last change set; 0 before the first.
  public let lastSent: UInt64
  /// How many changed records and accounts wait to be sent.
  public let pending: Int
  /// Whether the next sync sends the full state, whatever is pending.
  public let isSnapshotDue: Bool
  /// How many conflicts wait to be resolved.
  public let conflicts: Int
}

extension Replicator {
  /// Every share, by name. It writes nothing, and does not reach for a remote.
  public func shares() throws -> [ShareStatus] {
    try reading { tables in
      let conflicted = try tables.conflictedAddresses()
      return try Roster(in: tables).sortedShares.map { share in
        ShareStatus(
          name: share.name, remote: share.remote, user: share.coverage.user, prefix: share.coverage.prefix,
          trusted: share.peers.map { .init(identity: $0.identity, lastAccepted: $0.accepted.number) },
          revoked: share.revocations.map {
            .init(identity: $0.identity, lastAccepted: $0.lastAccepted.number)
          },
          lastSent: share.sending.last.number, pending: try share.pendingCount(in: tables),
          isSnapshotDue: share.sending.owesFullChangeSet,
          conflicts: conflicted.count(where: share.coverage.covers)
        )
      }
    }
  }
}

extension Share {
  fileprivate func pendingCount(in tables: SyncTables) throws -> Int {
    let lists = [outboxPrefix, SyncItem.changed.key(), SyncItem.erased.key()]
    var count = 0
    for (index, list) in lists.enumerated() {
      try tables.addresses(in: list).filter(coverage.covers).each { address in
        let isCounted = try lists[..<index].contains {
          try tables.catalog.value(for: $0 + address.catalogKey) != nil
        }
        if !isCounted { count += 1 }
      }
    }
    return count
  }
}
