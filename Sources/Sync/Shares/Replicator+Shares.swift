import FoundationEssentials

extension Replicator {
  /// The words that follow `secstore sync`, where a share's name does too.
  private static let reservedNames: Set<String> = [
    "id", "add", "move", "rm", "trust", "revoke", "status", "conflicts", "resolve",
  ]

  /// Starts sharing the whole store or, with `user` or `prefix`, only those records. Nothing is sent until a
  /// device is trusted.
  ///
  /// ```swift
  /// try replicator.addShare("family", remote: "/media/stick/family", prefix: "child.profile.42")
  /// ```
  ///
  /// - Parameters:
  ///   - name: What every device in the share calls it: up to 64 letters, digits, dots, dashes or underscores.
  ///   - remote: A folder, which is made if it is missing, or `rclone:REMOTE:PATH`.
  ///   - user: Whose records are shared. Each store names its own user, so the ids need not match.
  ///   - prefix: What the keys of the shared records start with. Without `user`, those that have no owner.
  /// - Throws: `alreadyExists` if the name is taken, or `invalidArgument` for a bad name, remote or prefix.
  public func addShare(_ name: String, remote: String, user: UUID? = nil, prefix: String? = nil) throws {
    try addShare(name, remote: remote, user: user, prefix: prefix, mergesFields: false)
  }

  /// Starts a share in which, with `mergesFields`, edits to different fields of a record merge by themselves, and
  /// only a true clash is a conflict. An array counts as one value. Accounts and stored files are never merged.
  public func addShare(
    _ name: String, remote: String, user: UUID? = nil, prefix: String? = nil, mergesFields: Bool
  ) throws {
    let name = try Self.checked(name)
    guard prefix?.isEmpty != true else {
      throw StoreError(
        .invalidArgument, "The prefix is empty.", hint: "Give one, or leave it out to share everything.")
    }
    let coverage = Coverage(user: user, prefix: try prefix.map(RecordKey.normalizedPrefix))
    let location = try RemoteLocation(remote)
    var privateCount = 0
    defer {
      if privateCount > 0 {
        store.options.onWarning(.privateRecordsSkipped(privateCount, by: "The share of one user"))
      }
    }
    try writing { syncStore in
      try syncStore.replicate { replica in
        guard replica.roster.shares[name] == nil else {
          throw StoreError(
            .alreadyExists, "There is a share \"\(name)\" already.",
            hint: "Choose another name, or give that share another remote.", remedies: [.moveShare])
        }
        try location.prepare(for: syncStore)
        replica.roster.shares[name] = Share(name: name, remote: location.text, coverage: coverage)
        replica.details[name] = ShareDetails(mergesFields: mergesFields)
        privateCount =
          try user.map { try PrivateOwner.recordCount(of: $0, in: replica.transaction.catalog) } ?? 0
        let details = ["share": name, "change": "added"].merging(
          coverage.prefix.map { ["prefix": $0] } ?? [:]
        ) { $1 }
        try replica.transaction.log(AuditEvent(.shareChanged, userID: user, details: details))
      }
    }
  }

  /// Gives a share another remote. If that lacks this device's change sets, the next sync fills it.
  public func moveShare(_ name: String, to remote: String) throws {
    let location = try RemoteLocation(remote)
    try change(name) { replica, share in
      try location.prepare(for: replica.syncStore)
      replica.roster.shares[name]?.remote = location.text
      try replica.transaction.log(
        AuditEvent(.shareChanged, details: ["share": share.name, "change": "moved"]))
    }
  }

  /// Stops syncing a share, and forgets whom it trusted. The records stay, here and on the remote.
  public func removeShare(_ name: String) throws {
    try change(name) { replica, share in
      for prefix in [share.outboxPrefix, share.sentFilesPrefix, share.wantedFilesPrefix] {
        try replica.removeAll(withPrefix: prefix)
      }
      replica.roster.shares[name] = nil
      replica.details[name] = nil
      try replica.transaction.log(
        AuditEvent(.shareChanged, details: ["share": share.name, "change": "removed"]))
    }
  }

  /// Lets a device read and write what a share covers. The next sync sends it a full change set. That device
  /// must trust this one too.
  ///
  /// Whoever can swap the identity on its way here gets the data, so compare it in person. Trusting a device
  /// twice changes nothing.
  ///
  /// ```swift
  /// try replicator.trust(DeviceIdentity(otherParentsLine), in: "family")
  /// ```
  ///
  /// - Throws: `shareNotFound`; `deviceRevoked`; or `invalidArgument` for this device's own identity.
  public func trust(_ device: DeviceIdentity, in share: String) throws {
    try trust(device, in: share, label: nil)
  }

  /// Trusts a device, and gives it a label that only this store shows. Calling it again changes the label.
  ///
  /// With `receivesOnly`, nothing that the device sends is taken, not even if another peer passes it on, and the
  /// other devices learn to do the same. That lasts as long as its identity, and moves the store to format 2.
  public func trust(_ device: DeviceIdentity, in share: String, label: String?, receivesOnly: Bool = false)
    throws
  {
    let label = try label.map(Label.checked)
    try change(share, concerning: device) { replica, share in
      guard !share.hasRevoked(device) else {
        throw StoreError(
          .deviceRevoked, "Device \(device.id) is revoked, and cannot be trusted again.",
          hint: "Give it a new identity, and trust that.", remedies: [.renewIdentity])
      }
      var details = replica.details[share.name] ?? ShareDetails()
      if let label { details.devices[device.id, default: ShareDetails.Device()].label = label }
      let isRestricted = receivesOnly && details.receiveOnlyHere.insert(device.id).inserted
      if isRestricted {
        try replica.transaction.requireFormat2()
        details.receiveOnly.insert(device.id)
      }
      replica.details[share.name] = details
      if share.peer(device) == nil {
        replica.roster.shares[share.name]?.peers.append(Peer(identity: device))
        replica.roster.shares[share.name]?.sending.owesFullChangeSet = true
      }
      guard share.peer(device) == nil || isRestricted else { return }
      let facts = ["share": share.name, "device": device.id, "receiveOnly": receivesOnly ? "true" : nil]
      try replica.transaction.log(AuditEvent(.deviceTrusted, details: facts.compactMapValues { $0 }))
    }
  }

  /// Sends a device nothing newer and takes nothing more from it, for good. With the next sync the other
  /// devices of the share learn to do the same. What it has already, it keeps.
  public func revoke(_ device: DeviceIdentity, in share: String) throws {
    try change(share, concerning: device) { replica, share in
      guard !share.hasRevoked(device) else { return }
      var share = share
      let revocation = Revocation(identity: device, lastAccepted: share.peer(device)?.accepted ?? .start)
      try replica.revoke(revocation, in: &share, by: replica.keys.identity)
    }
  }

  private func change(
    _ name: String, concerning device: DeviceIdentity? = nil, _ body: (Replica, Share) throws -> Void
  )
    throws
  {
    // Looked up first, so that a wrong name does not make an identity.
    _ = try share(named: name)
    try writing { syncStore in
      try syncStore.replicate { replica in
        let share = try replica.roster.share(named: name)
        guard device != replica.keys.identity else {
          throw StoreError(
            .invalidArgument, "That is this device's own identity.",
            hint: "Give the identity of the other device.", remedies: [.showIdentity])
        }
        try body(replica, share)
        let changed = replica.roster.shares[name]
        guard (changed?.peers.count ?? 0) + (changed?.revocations.count ?? 0) <= Share.maximumDevices else {
          throw StoreError(
            .limitExceeded, "A share may know at most 1,000 devices, trusted or revoked.",
            hint: "Start a new share.")
        }
      }
    }
  }

  private static func checked(_ name: String) throws -> String {
    guard (1...64).contains(name.count), name.utf8.count <= 256, name.first != "-",
      !reservedNames.contains(name),
      name.allSatisfy({ $0.isLetter || $0.isNumber || ".-_".contains($0) })
    else {
      throw StoreError(
        .invalidArgument, "That cannot be a share's name.",
        hint: "Use up to 64 letters, digits, dots, dashes or underscores, and not the name of a sync command."
      )
    }
    return name.nfc
  }
}
