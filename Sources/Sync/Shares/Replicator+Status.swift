import FoundationEssentials

/// A share as this device knows it.
public struct ShareStatus: Sendable {
  /// Another device in a share.
  public struct Device: Sendable {
    /// Its public keys.
    public let identity: DeviceIdentity
    /// The number of its last change set that was accepted; 0 before the first.
    public let lastAccepted: UInt64
    /// What it is called here.
    public let label: String?
    /// When it made the last change set that was taken; nil before the first. A device that syncs sends one each day.
    public let lastHeard: Date?
    /// Whether its changes are not taken.
    public let receivesOnly: Bool
    /// Whether it runs release 1, so that stored files, private records and schema versions wait for its upgrade.
    public let needsUpgrade: Bool

    init(_ identity: DeviceIdentity, lastAccepted: UInt64, in details: ShareDetails) {
      let known = details.devices[identity.id]
      (self.identity, self.lastAccepted, label) = (identity, lastAccepted, known?.label)
      lastHeard = known?.lastHeard.map(Date.init(milliseconds:))
      (receivesOnly, needsUpgrade) = (details.receiveOnly.contains(identity.id), known?.reads == 1)
    }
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
  /// How many changes from other devices are held back.
  public let waiting: Int
  /// Whether edits to different fields of a record merge by themselves.
  public let mergesFields: Bool
}

extension Replicator {
  /// Every share, by name. It writes nothing, and does not reach for a remote.
  public func shares() throws -> [ShareStatus] {
    try reading { tables in
      let conflicted = try tables.conflictedAddresses()
      let (allDetails, waiting) = (try ShareDetails.all(in: tables), try tables.waitingHeads().map(\.address))
      return try Roster(in: tables).sortedShares.map { share in
        let details = allDetails[share.name] ?? ShareDetails()
        return ShareStatus(
          name: share.name, remote: share.remote, user: share.coverage.user, prefix: share.coverage.prefix,
          trusted: share.peers.map { .init($0.identity, lastAccepted: $0.accepted.number, in: details) },
          revoked: share.revocations.map {
            .init($0.identity, lastAccepted: $0.lastAccepted.number, in: details)
          },
          lastSent: share.sending.last.number, pending: try share.pendingCount(in: tables),
          isSnapshotDue: share.sending.owesFullChangeSet,
          conflicts: conflicted.count(where: share.coverage.covers),
          waiting: try Set(waiting + tables.addressesWaitingForFiles(in: share)).count(
            where: share.coverage.covers),
          mergesFields: details.mergesFields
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
        func isPending(in list: Bytes) throws -> Bool {
          try tables.catalog.value(for: list + address.catalogKey).map {
            $0.first != ChangeNote.State.taken.rawValue
          } ?? false
        }
        if try isPending(in: list) && !lists[..<index].contains(where: isPending) { count += 1 }
      }
    }
    return count
  }
}
