extension Exchange {
  /// A change set whose number is committed, and so will never be given to another.
  private struct Plan {
    let share: Share
    let keys: DeviceKeys
    let number: UInt64

    var isFull: Bool { share.sending.owesFullChangeSet }
  }

  /// The number is committed before the upload and the upload noted after it. A kill in between costs
  /// only that number: the same changes go out again under the next.
  func send(full: Bool) throws {
    var plan: Plan?
    var held: ReadTransaction?
    (plan, held) = try syncStore.database.writeAndBeginRead { transaction in
      let replica = try Replica(transaction, of: syncStore)
      let plan = try self.plan(in: replica, full: full)
      try replica.finish()
      return plan
    }
    guard let plan, let auditSequence = held?.position.auditSequence else { return }
    let stream = ChangeSetName.stream(of: plan.keys.identity, in: plan.share.name)
    var sending = plan.share.sending
    try remote.add(ChangeSetName(stream: stream, number: plan.number)) { file in
      // The store's files are not held in place while the upload runs.
      guard let view = held.take() else { return }
      let cover = try write(plan, from: view, to: file)
      if plan.isFull {
        sending = Sending(owesFullChangeSet: false, fullChangeSetBytes: Int(clamping: cover.ciphertextLength))
      }
      sending.bytesSinceFullChangeSet += plan.isFull ? 0 : Int(clamping: cover.ciphertextLength)
      sending.last = cover.link(from: plan.keys.identity, in: plan.share.name)
    }
    (sending.auditSequence, sending.owesRevocations) = (auditSequence, false)
    report.sentChangeSet = plan.number
    report.sentSnapshot = plan.isFull
    try removeWhatIsReplaced(by: plan)
    try syncStore.replicate { replica in
      try replica.emptyOutbox(of: plan.share)
      replica.roster.shares[plan.share.name]?.sending = sending
    }
  }

  /// Nil if there is nothing to send, or nobody to send it to.
  private func plan(in replica: Replica, full: Bool) throws -> Plan? {
    try replica.takeNotes()
    var share = try replica.roster.share(named: report.share)
    guard !share.peers.isEmpty else {
      report.notices.append(
        StoreError(
          .noPeer, "The share \(share.name) trusts no device, so nothing was sent.",
          hint: "Trust another device by its identity.", remedies: [.trustDevice(share: share.name)]))
      return nil
    }
    let isOnRemote = names(of: replica.keys.identity).contains { $0.number == share.sending.last.number }
    if full || !isOnRemote || share.sending.isWorthReplacing { share.sending.owesFullChangeSet = true }
    replica.roster.shares[share.name] = share
    if share.sending.owesFullChangeSet { try replica.trackEverything(in: share.coverage) }

    let transaction = replica.transaction
    var log = KeyLog(.syncSent, details: ["share": share.name], in: transaction)
    try share.forEachDue(in: replica.tables) { address in
      try log.add(address)
      report.sent += 1
    }
    try log.flush()
    let owesAudit =
      share.coverage.isWholeStore && transaction.base.position.auditSequence > share.sending.auditSequence
    guard report.sent > 0 || owesAudit || share.sending.owesFullChangeSet || share.sending.owesRevocations
    else {
      try replica.emptyOutbox(of: share)
      return nil
    }
    let number = (replica.roster.lastNumbers[share.name] ?? 0) + 1
    replica.roster.lastNumbers[share.name] = number
    return Plan(share: share, keys: replica.keys, number: number)
  }

  private func write(_ plan: Plan, from held: ReadTransaction, to file: File) throws -> Cover {
    let (share, tables) = (plan.share, SyncTables(reader: held))
    let writer = try ChangeSetWriter(
      to: file, for: share.peers.map(\.identity),
      preamble: Preamble(isOneUser: share.coverage.user != nil, revocations: share.revocations))
    var done = 0
    try share.forEachDue(in: tables) { address in
      guard let set = try tables.tracked(address)?.set else { throw StoreError.syncStateDamaged }
      var change = Change(address: share.coverage.travelling(address), set: set)
      for version in set.versions where !version.isDeletion {
        change.contents[version.name] = Bytes(
          try held.document(of: tables.holder(of: version, at: address)))
      }
      try writer.add(change)
      done += 1
      progress?(done, report.sent)
    }
    if share.coverage.isWholeStore {
      try AuditLog(held).lines(after: plan.isFull ? 0 : share.sending.auditSequence).each(writer.add)
    }
    return try writer.finish(
      number: plan.number, after: share.sending.last, isFull: plan.isFull, keys: plan.keys,
      share: share.name)
  }

  /// Any change set replaces this device's unfinished uploads. A full change set has all that this device ever sent,
  /// and all that it took from devices since revoked.
  private func removeWhatIsReplaced(by plan: Plan) throws {
    var replaced = unfinishedUploads(of: plan.keys.identity)
    if plan.isFull {
      replaced += names(of: plan.keys.identity).filter { $0.number != plan.number }.map(\.text)
      for device in plan.share.revocations.map(\.identity) {
        replaced += names(of: device).map(\.text) + unfinishedUploads(of: device)
      }
    }
    guard !replaced.isEmpty else { return }
    // A remote that only lets files be added must not have every later sync send a full change set again.
    do {
      guard try !remote.remove(replaced) else { return }
      report.notices.append(
        StoreError(
          .remoteUnavailable,
          "Older change sets could not be deleted permanently. They may be in the remote's trash, with whatever was erased since.",
          hint: "Empty the trash there."))
    } catch let error as StoreError
      where error.code != .cancelled
    {
      report.notices.append(
        StoreError(
          .remoteUnavailable,
          "Older change sets remain on the remote, with whatever was erased since. \(error.message)",
          hint: "Allow deleting there, then send a full change set.", remedies: [.sendFullChangeSet]))
    }
  }
}

extension Share {
  /// The addresses that the next change set holds.
  fileprivate func forEachDue(in tables: SyncTables, _ body: (Address) throws -> Void) throws {
    let lists =
      sending.owesFullChangeSet
      ? coverage.catalogPrefixes.map { tables.addresses(in: SyncItem.versions.key(), withPrefix: $0) }
      : [tables.addresses(in: outboxPrefix)]
    for list in lists {
      try list.each { address in
        try Cancellation.check()
        // Where the erasure of a user travels, not even the keys of their records need to.
        if try !(coverage.isWholeStore && tables.isErased(ownerOf: address)) { try body(address) }
      }
    }
  }
}
