import Formats

extension Exchange {
  private static let maximumRounds: Int = 3

  /// A peer that syncs meanwhile may replace the files that were listed. So where some are absent, the remote
  /// is listed again, and they count as absent only if it has not changed.
  func receive() throws {
    for round in 1...Self.maximumRounds {
      let (share, keys) = try syncStore.replicate { (try $0.roster.share(named: report.share), $0.keys) }
      func hasChanged() throws -> Bool {
        try round < Self.maximumRounds && relist(share.peers.map(\.identity))
      }
      let inboxes: [Inbox]
      do { inboxes = try fetchInboxes(of: share, keys: keys) } catch  where error.has(.remoteUnavailable) {
        if try hasChanged() { continue }
        throw error
      }
      let absences = try take(inboxes)
      if try !absences.isEmpty && hasChanged() { continue }
      for (fault, sender) in absences { try tell(fault, of: sender) }
      return
    }
  }

  private func fetchInboxes(of share: Share, keys: DeviceKeys) throws -> [Inbox] {
    let news = share.peers.map { peer in names(of: peer.identity).filter { $0.number > peer.accepted.number }
    }
    let senders = Dictionary(share.peers.map { (stream(of: $0.identity), $0.identity) }) { first, _ in first }
    let directory = try remote.fetch(news.flatMap { $0 }) { name, cover in
      senders[name.stream].map {
        ChangeSetFile.wantedLength(of: name, cover: cover, from: $0, share: share.name)
      } ?? 0
    }
    return try zip(share.peers, news).map {
      try Inbox(from: $0.identity, names: $1, in: directory, share: share.name, keys: keys)
    }
  }

  /// Reports refusals at once, and returns the faults that a newer listing may clear.
  private func take(_ inboxes: [Inbox]) throws -> [(fault: StoreError, sender: DeviceIdentity)] {
    let receiveOnly = try learnWhoOnlyReceives(from: inboxes)
    let peers = try honour(Inbox.revocations(in: inboxes.filter { !receiveOnly.contains($0.sender.id) }))
    var absences: [(fault: StoreError, sender: DeviceIdentity)] = []
    for inbox in inboxes {
      guard let peer = peers.first(where: { $0.identity == inbox.sender }) else { continue }
      for fault in try take(inbox, after: peer) {
        if fault.code == .changeSetRefused {
          try tell(fault, of: peer.identity)
        } else {
          absences.append((fault, peer.identity))
        }
      }
    }
    return absences
  }

  /// As revocations do, this takes effect before any change is merged.
  private func learnWhoOnlyReceives(from inboxes: [Inbox]) throws -> Set<String> {
    try syncStore.replicate { replica in
      var details = replica.details[report.share] ?? ShareDetails()
      for inbox in inboxes where !details.receiveOnly.contains(inbox.sender.id) {
        for device in inbox.receiveOnly
        where details.receiveOnly.count < Share.maximumDevices && details.receiveOnly.insert(device).inserted
        {
          let facts = ["share": report.share, "device": device, "receiveOnly": "true", "by": inbox.sender.id]
          try replica.transaction.log(AuditEvent(.deviceTrusted, details: facts))
        }
      }
      replica.details[report.share] = details
      return details.receiveOnly
    }
  }

  /// Returns the peers that remain.
  private func honour(_ revocations: [(revocation: Revocation, by: DeviceIdentity)]) throws -> [Peer] {
    try syncStore.replicate { replica in
      var share = try replica.roster.share(named: report.share)
      for (revocation, revoker) in revocations
      where !share.hasRevoked(revocation.identity) && revocation.identity != replica.keys.identity {
        let (named, taken) = (
          revocation.lastAccepted.number, share.peer(revocation.identity)?.accepted.number
        )
        // Revocations of strangers are only passed on, and must not crowd out those that count.
        guard taken != nil || share.revocations.count + share.peers.count < Share.maximumDevices else {
          continue
        }
        try replica.revoke(revocation, in: &share, by: revoker)
        let excess = taken.flatMap { $0 > named ? " This device had already taken those up to \($0)." : nil }
        report.notices.append(
          StoreError(
            .deviceRevoked,
            "Device \(revoker.id) has revoked \(revocation.identity.id), after its change set \(named).\(excess ?? "")",
            hint: excess == nil ? "" : "The audit log shows what they changed.",
            remedies: excess == nil ? [] : [.showReceivedChanges]))
      }
      return share.peers
    }
  }

  /// Takes change sets for as long as each follows the last, and returns what stands in the way of more.
  private func take(_ inbox: Inbox, after peer: Peer) throws -> [StoreError] {
    var peer = peer
    var obstacle: StoreError?
    for file in inbox.files {
      obstacle = inbox.obstacle(to: file, after: peer)
      guard obstacle == nil else { break }
      let next = Peer(identity: peer.identity, accepted: file.link, beforeAccepted: file.cover.previous)
      do {
        try take(file, reaching: next)
      } catch let error as StoreError where error.concernsChangeSet {
        obstacle = error
        break
      }
      peer = next
    }
    // A forgery is worth telling of even where a later change set has made it needless.
    var faults = inbox.faults.sorted { $0.key < $1.key }
      .filter { $0.key > peer.accepted.number || $0.value.code == .changeSetRefused }.map(\.value)
    if let obstacle, !faults.contains(obstacle) { faults.append(obstacle) }
    if !names(of: peer.identity).contains(where: { $0.number >= peer.accepted.number }) {
      faults.append(silence(of: peer))
    }
    return faults
  }

  private func silence(of peer: Peer) -> StoreError {
    guard peer.accepted == .start else {
      return StoreError(
        .noPeer,
        "The remote no longer has change set \(peer.accepted.number) of device \(peer.identity.id), nor a later one.",
        hint: "It is a new remote, or was rolled back. That device fills it again at its next sync.")
    }
    return StoreError(
      .noPeer, "Device \(peer.identity.id) has sent nothing yet.",
      hint: "There, add a share of the same name, \(report.share), trust this device, and sync.")
  }

  func tell(_ fault: StoreError, of sender: DeviceIdentity) throws {
    guard fault.code.category == .integrity else {
      if !report.notices.contains(fault) { report.notices.append(fault) }
      return
    }
    guard !report.refusals.contains(fault) else { return }
    report.refusals.append(fault)
    try syncStore.database.write { try $0.log(refusal(fault, of: sender)) }
  }

  func refusal(_ fault: StoreError, of sender: DeviceIdentity) -> AuditEvent {
    AuditEvent(
      .syncRefused, details: ["share": report.share, "device": sender.id, "reason": fault.message],
      isFlagged: true)
  }
}

extension Replica {
  func revoke(_ revocation: Revocation, in share: inout Share, by revoker: DeviceIdentity) throws {
    share.add(revocation)
    // Stored files were not passed on where that device was thought to bring them itself.
    if try transaction.catalog.items(withPrefix: share.sentFilesPrefix).next() != nil {
      share.sending.owesFullChangeSet = true
    }
    roster.shares[share.name] = share
    let details = [
      "share": share.name, "device": revocation.identity.id, "by": revoker.id,
      "lastAccepted": String(revocation.lastAccepted.number),
    ]
    try transaction.log(AuditEvent(.deviceRevoked, details: details, isFlagged: true))
  }
}
