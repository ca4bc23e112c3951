extension Exchange {
  /// Takes one change set in one transaction, together with the note that it was taken.
  func take(_ file: ChangeSetFile, reaching peer: Peer) throws {
    var notices: [StoreError] = []
    try commit { replica in
      try replica.takeNotes()
      let share = try replica.roster.share(named: report.share)
      let intake = try file.read(with: replica.keys) { preamble, lines in
        guard preamble.isOneUser == (share.coverage.user != nil) else {
          throw StoreError(
            .changeSetRefused,
            "Device \(file.sender.id) and this one disagree on whether the share is one user's.",
            hint: "Limit the share to one user on both devices, or on neither.", remedies: [.limitShare])
        }
        replica.noteHearing(from: file.sender, preamble, in: share)
        guard replica.details[share.name]?.receiveOnly.contains(file.sender.id) != true else {
          return Intake?.none
        }
        var intake = try Intake(file, preamble: preamble, in: share, into: replica)
        try intake.take(lines) { progress?(report.received + $0, nil) }
        return intake
      }
      try replica.resolveClashes(in: share)
      replica.roster.shares[share.name]?.peers = share.peers.map { $0.identity == peer.identity ? peer : $0 }
      notices = intake?.notices ?? []
      for notice in notices { try replica.transaction.log(refusal(notice, of: file.sender)) }
      return intake?.merged ?? 0
    }
    report.receivedChangeSets += 1
    for notice in notices { try tell(notice, of: file.sender) }
  }

  /// Runs a transaction that returns how many records and accounts it changed, and reports what it did.
  func commit(_ body: (Replica) throws -> Int) throws {
    try syncStore.replicate {
      try body($0)
    } committed: { replica, count in
      report.received += count
      report.erased += replica.erased.filter { $0.kind == .record || $0.kind == .owner }.map(
        SyncReport.Erased.init)
    }
  }
}

extension Replica {
  fileprivate func noteHearing(from device: DeviceIdentity, _ preamble: Preamble, in share: Share) {
    let now = syncStore.options.clock.now.milliseconds
    var known = details[share.name]?.devices[device.id] ?? ShareDetails.Device()
    (known.lastHeard, known.reads) = (min(preamble.sent ?? now, now), preamble.reads ?? 1)
    known.trusted = preamble.trusted
    details[share.name, default: ShareDetails()].devices[device.id] = known
    if let wanted = preamble.wantedFiles?[keys.identity.id] {
      let earlier = details[share.name]?.filesAskedFor ?? []
      details[share.name]?.filesAskedFor = earlier + wanted
    }
  }
}
