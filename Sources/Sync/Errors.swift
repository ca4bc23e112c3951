extension StoreError.Code {
  /// The store has no share of that name.
  public static let shareNotFound: Self = Self("share_not_found", .notFound)
  /// There is no such conflict, or no such version in it.
  public static let conflictNotFound: Self = Self("conflict_not_found", .notFound)
  /// The remote could not be listed, read or written.
  public static let remoteUnavailable: Self = Self("remote_unavailable", .system)
  /// A change set is forged, altered, replayed or malformed. Nothing of it was taken.
  public static let changeSetRefused: Self = Self("change_set_refused", .integrity)
  /// The remote lacks a change set that a device is known to have sent.
  public static let changeSetMissing: Self = Self("change_set_missing", .integrity)
  /// A notice: a change set has only half arrived, or a change waits for a stored file.
  public static let changeSetIncomplete: Self = Self("change_set_incomplete", .busy)
  /// A notice: the share trusts no device, or one that it trusts has sent nothing for this one.
  public static let noPeer: Self = Self("no_peer", .notFound)
  /// A notice: a device sent changes to something that is not shared, which were left out.
  public static let outsideShare: Self = Self("outside_share", .input)
  /// A notice: a device may only receive, so its changes are left out.
  public static let receiveOnly: Self = Self("receive_only", .conflict)
  /// A notice: some features wait until a device of the share is known to run release 2.
  public static let peerOutdated: Self = Self("peer_outdated", .conflict)
  /// That device is revoked. As a notice: another device has revoked it.
  public static let deviceRevoked: Self = Self("device_revoked", .conflict)
  /// A warning: this store has taken a new identity, which the other devices have yet to trust.
  public static let identityChanged: Self = Self("identity_changed", .conflict)
}

extension AuditEventType {
  /// A share was added, moved or removed.
  public static let shareChanged: Self = "share_changed"
  /// A device is trusted in a share.
  public static let deviceTrusted: Self = "device_trusted"
  /// A device was revoked, here or by another device.
  public static let deviceRevoked: Self = "device_revoked"
  /// This store took an identity.
  public static let identityCreated: Self = "identity_created"
  /// Records or accounts were put in a change set for other devices.
  public static let syncSent: Self = "sync_sent"
  /// Changes by another device were taken.
  public static let syncReceived: Self = "sync_received"
  /// A change set, or a part of one, was refused.
  public static let syncRefused: Self = "sync_refused"
  /// A version was chosen in a conflict.
  public static let conflictResolved: Self = "conflict_resolved"
}

extension StoreError {
  /// `fault` completes "Change set 7 of device …".
  static func refused(_ name: ChangeSetName, from sender: DeviceIdentity, _ fault: String) -> StoreError {
    StoreError(
      .changeSetRefused, "Change set \(name.number) of device \(sender.id) \(fault), and was refused.",
      hint:
        "Check who can write to the remote. To replace the change set, send a full change set from that device.",
      remedies: [.sendFullChangeSet]
    )
  }

  static func incomplete(_ name: ChangeSetName, from sender: DeviceIdentity) -> StoreError {
    StoreError(
      .changeSetIncomplete, "Change set \(name.number) of device \(sender.id) has not fully arrived.",
      hint: "Sync again later. If it stays so, send a full change set from that device.",
      remedies: [.sendFullChangeSet])
  }

  static let syncStateDamaged: StoreError = StoreError(
    .catalogDamaged, "What the store remembers of its syncs is malformed.",
    hint: "Rebuild the catalog, or use the version of secstore that wrote it.", remedies: [.rebuildCatalog])
}
