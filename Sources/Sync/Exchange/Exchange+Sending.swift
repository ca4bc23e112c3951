extension Exchange {
  private static let longestSilenceMilliseconds: Int64 = 86_400_000

  /// A change set whose number is committed, and so will never be given to another.
  private struct Plan {
    let share: Share
    let keys: DeviceKeys
    let number: UInt64
    let preamble: Preamble
    let schema: Int
    let selection: Selection
    /// Those that the preamble asks for.
    let wanted: [WantedFiles]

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
    var sentFiles: [SentFiles] = []
    try remote.add(ChangeSetName(stream: stream, number: plan.number)) { file in
      // The store's files are not held in place while the upload runs.
      guard let view = held.take() else { return }
      let cover = try write(plan, from: view, to: file) { sentFiles.append($0) }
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
      for files in sentFiles { try files.save(in: replica.transaction) }
      for var wanted in plan.wanted {
        wanted.isAskedFor = true
        try wanted.save(in: plan.share, replica.transaction)
      }
      try replica.dropSentAncestors(in: plan.share)
      var details = replica.details[plan.share.name] ?? ShareDetails()
      (details.announced, details.lastSent) = (
        plan.preamble.announcement(number: plan.number), plan.preamble.sent
      )
      if plan.isFull { details.sentSchema = plan.schema }
      replica.details[plan.share.name] = details
      replica.roster.shares[plan.share.name]?.sending = sending
    }
  }

  /// Nil if there is nothing to send, or nobody to send it to.
  private func plan(in replica: Replica, full: Bool) throws -> Plan? {
    try replica.takeNotes()
    var share = try replica.roster.share(named: report.share)
    let stillWanted = try replica.pruneWantedFiles(in: share)
    report.notices += stillWanted.notices
    guard !share.peers.isEmpty else {
      report.notices.append(
        StoreError(
          .noPeer, "The share \(share.name) trusts no device, so nothing was sent.",
          hint: "Trust another device by its identity.", remedies: [.trustDevice(share: share.name)]))
      return nil
    }
    let isOnRemote = names(of: replica.keys.identity).contains { $0.number == share.sending.last.number }
    var details = replica.details[share.name] ?? ShareDetails()
    // Only now, or a change received later in this sync could note those files as sent again.
    try replica.sendAgain(Set(details.filesAskedFor.take() ?? []), in: share)
    var preamble = try replica.preamble(for: share, details: details)
    let selection = try Selection(in: replica, sendsFormat2: preamble.format > 1)
    // A migration makes every record one of the new schema, also those that it left as they were.
    let isOutdated = details.sentSchema != replica.schema || (details.hasWithheld && preamble.format > 1)
    if try full || !isOnRemote || isOutdated || share.sending.isWorthReplacing(fileBytes: replica.fileBytes) {
      share.sending.owesFullChangeSet = true
    }
    replica.roster.shares[share.name] = share
    if share.sending.owesFullChangeSet { try replica.trackEverything(in: share.coverage) }

    // A full change set replaces those that asked before.
    let wanted = stillWanted.filter { !$0.isAskedFor || share.sending.owesFullChangeSet }
    if !wanted.isEmpty {
      preamble.wantedFiles = Dictionary(wanted.map { ($0.device, $0.ids) }, uniquingKeysWith: +)
    }

    let transaction = replica.transaction
    var log = KeyLog(.syncSent, details: ["share": share.name], in: transaction)
    let hasWithheld = try selection.forEachDue(in: share, replica.tables) { address, _ in
      try log.add(address)
      report.sent += 1
    }
    try log.flush()
    details.hasWithheld = hasWithheld || (details.hasWithheld && !share.sending.owesFullChangeSet)
    replica.details[share.name] = details
    // Peers also learn from a change set that this device still syncs.
    let owesNews =
      details.announced != preamble.announcement(number: share.sending.last.number)
      || (preamble.sent ?? 0) &- (details.lastSent ?? 0) >= Self.longestSilenceMilliseconds
    let owesAudit =
      share.coverage.isWholeStore && transaction.base.position.auditSequence > share.sending.auditSequence
    guard
      report.sent > 0 || owesAudit || owesNews || share.sending.owesFullChangeSet
        || share.sending.owesRevocations || !wanted.isEmpty
    else {
      try replica.emptyOutbox(of: share)
      try replica.dropSentAncestors(in: share)
      return nil
    }
    let number = (replica.roster.lastNumbers[share.name] ?? 0) + 1
    replica.roster.lastNumbers[share.name] = number
    return Plan(
      share: share, keys: replica.keys, number: number, preamble: preamble, schema: replica.schema,
      selection: selection, wanted: wanted)
  }

  private func write(
    _ plan: Plan, from held: ReadTransaction, to file: File, noting note: (SentFiles) -> Void
  ) throws -> Cover {
    let (share, tables) = (plan.share, SyncTables(reader: held))
    let writer = try ChangeSetWriter(
      to: file, for: share.peers.map(\.identity),
      preamble: plan.preamble)
    var done = 0
    // A device that has just been trusted has no business with what the records were before.
    let sendsAncestors = !plan.isFull || share.peers.allSatisfy { $0.accepted != .start }
    try plan.selection.forEachDue(in: share, tables) { address, isOnlyErasure in
      guard let tracked = try tables.tracked(address)?.set else { throw StoreError.syncStateDamaged }
      let set = isOnlyErasure ? tracked.withoutHistory : tracked
      var change = Change(
        address: share.coverage.travelling(address),
        set: try tables.labelled(set, at: address, schema: plan.schema),
        ancestors: try tables.ancestors(of: address).filter {
          !isOnlyErasure && (sendsAncestors || $0.isCommon)
        })
      for version in set.versions where !version.isDeletion {
        change.contents[version.name] = Bytes(
          try held.document(of: tables.holder(of: version, at: address)))
      }
      let (files, sent) = (change.files, try SentFiles(of: address, in: share, from: held.catalog))
      if !plan.isFull { change.omittedFiles = files.filter(sent.contains).map(\.id) }
      try writer.add(change)
      for file in Set(files) where !change.omittedFiles.contains(file.id) {
        try write(file, of: address, as: change.address, from: held, to: writer)
      }
      sent.updated(to: files, adding: files).map(note)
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

  private func write(
    _ file: FileContent, of record: Address, as travelling: Address, from held: ReadTransaction,
    to writer: ChangeSetWriter
  ) throws {
    guard try file.isComplete(for: record, in: held.catalog) else {
      throw StoreError.chunksMissing(of: record)
    }
    try file.chunks(of: record, in: held.catalog).each { chunk in
      try Cancellation.check()
      try writer.add(
        DocumentLine(
          address: Address(Keyspaces.chunk, owner: travelling.owner, key: chunk.address.key), revision: 1,
          modified: chunk.entry.modified, document: Bytes(held.document(of: chunk))))
    }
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

extension Replica {
  fileprivate func preamble(for share: Share, details: ShareDetails) throws -> Preamble {
    Preamble(
      format: details.formatOneReaders(in: share).isEmpty ? transaction.base.position.format : 1,
      isOneUser: share.coverage.user != nil, revocations: share.revocations, reads: Preamble.newestFormat,
      sent: syncStore.options.clock.now.milliseconds, receiveOnly: details.receiveOnly.sorted(),
      erasedPrefixes: try tables.erasedPrefixes(travellingIn: share.coverage),
      trusted: share.peers.map(\.identity.id))
  }

  fileprivate func fileBytes() throws -> Int {
    var total = 0
    try transaction.catalog.entities(of: Keyspaces.chunk).each { total += $0.entry.size }
    return total
  }

  /// Only that of a conflict stays. The peers have the others now.
  fileprivate func dropSentAncestors(in share: Share) throws {
    try tables.addresses(in: SyncItem.changed.key()).filter(share.coverage.covers).each { address in
      let ancestors = try tables.ancestors(of: address)
      let kept = try tables.keptVersions(of: address).isEmpty ? [] : ancestors.filter(\.isCommon)
      guard try ChangeNote(of: address, in: transaction.catalog)?.state == .taken,
        kept.isEmpty || kept.count < ancestors.count
      else { return }
      try keep(kept, of: address)
    }
  }
}

extension Preamble {
  fileprivate func announcement(number: UInt64) -> ShareDetails.Announcement {
    ShareDetails.Announcement(
      receiveOnlyCount: receiveOnly?.count ?? 0, erasedPrefixCount: erasedPrefixes?.count ?? 0,
      number: number
    )
  }
}
