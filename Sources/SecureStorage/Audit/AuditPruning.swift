import FoundationEssentials

/// What pruning removed from the audit log.
public struct AuditPruning: Sendable, Equatable {
  /// This device's entries; nil if none was old enough.
  public let gap: AuditGap?
  /// How many entries of other devices, which sync had brought.
  public let receivedCount: Int
}

extension SecureStore {
  /// Removes the oldest batches of the audit log, as far as all their entries are from before `date`.
  /// It prunes this device's log and those that sync brought, and the newest batch of each always stays.
  /// The pruned range is recorded as a gap, so the chain still verifies.
  ///
  /// An entry dated in the future counts as old if old entries follow it. `StoreOptions.onWarning` is told
  /// of it, and of any entry whose date keeps older ones from going.
  ///
  /// ```swift
  /// let pruned = try store.pruneAuditEntries(before: sixYearsAgo, archivingTo: .file(archive))
  /// ```
  ///
  /// - Parameters:
  ///   - date: Entries from this time on are kept, with those that share a batch with them.
  ///   - archive: Receives the batches as plain text, one a line. A file is durable before any batch is
  ///     removed. With nil they are discarded.
  /// - Returns: What was pruned; nil if no batch is old enough, in which case no archive is made.
  /// - Throws: ``StoreError``. A log that does not verify is not pruned, since that would hide the fault.
  @discardableResult
  public func pruneAuditEntries(before date: Date, archivingTo archive: OutputDestination?) throws
    -> AuditPruning?
  {
    let opened = try opened()
    try opened.database.requireWritable()
    let pruning = try opened.database.exclusively(.maintenance) {
      try Self.prune(AuditLog(opened), in: opened, before: date.milliseconds, archive: archive)
    }
    if pruning != nil {
      opened.database.warnIfFails("The files of the pruned batches remain for now.") {
        try opened.database.purge()
      }
    }
    return pruning
  }

  /// The same as `pruneAuditEntries(before:archivingTo:)`, but it returns only what went of this device's log.
  @discardableResult
  public func pruneAudit(before date: Date, archivingTo archive: OutputDestination?) throws -> AuditGap? {
    try pruneAuditEntries(before: date, archivingTo: archive)?.gap
  }

  /// Acknowledges every entry that `verifyAudit()` finds missing or outside the chain, and logs a
  /// flagged entry. From then on they are listed as gaps, and are no longer problems.
  ///
  /// It does not cover a damaged file: put that back, or drop it by a repair.
  @discardableResult
  public func acceptAuditGaps() throws -> [AuditGap] {
    let opened = try opened()
    try opened.database.requireWritable()
    return try opened.database.exclusively(.maintenance) {
      let verifier = try AuditVerifier(AuditLog(opened))
      if let damage = verifier.result.problems.first(where: { $0.error.code != .auditBroken }) {
        throw damage.error
      }
      return try opened.database.write { transaction in
        try verifier.unrecorded.map { sequences, cause in
          let gap = try AuditGap.record(sequences, cause, in: transaction)
          try transaction.log(AuditEvent(.auditGapsAccepted, details: gap.details, isFlagged: true))
          return gap
        }
      }
    }
  }

  private static func prune(
    _ log: AuditLog, in opened: OpenStore, before time: Int64, archive: OutputDestination?
  ) throws -> AuditPruning? {
    let now = opened.options.clock.now.milliseconds
    let own = try PrunableBatches(of: nil, among: log.batches().take(), in: log, before: time, now: now)
    let received = try log.otherDevices().map {
      try PrunableBatches(of: $0.id, among: $0.batches.take(), in: log, before: time, now: now)
    }
    // This device's come last, so that the archive ends with the hash that the gap records.
    let parts = received + [own]
    var pruning: AuditPruning?
    if parts.contains(where: { !$0.batches.isEmpty }) {
      if let problem = try AuditVerifier(log).result.problems.first { throw problem.error }
      try archive?.write(from: opened) { sink in
        try opened.database.log([
          AuditEvent(.auditExported, details: ["until": Date(milliseconds: time).timestamp])
        ])
        for part in parts { try part.archive(from: log, to: sink) }
      }
      do {
        pruning = try remove(own, received, from: log, in: opened, isArchived: archive != nil)
      } catch let error as StoreError where archive != nil {
        throw error.preceded(by: "The archive is written, but pruning failed.")
      }
    }
    parts.flatMap(\.warnings).forEach(opened.options.onWarning)
    return pruning
  }

  private static func remove(
    _ own: PrunableBatches, _ received: [PrunableBatches], from log: AuditLog, in opened: OpenStore,
    isArchived: Bool
  ) throws -> AuditPruning {
    let counts = try received.map { try $0.batches.reduce(0) { try $0 + log.lines(of: $1).count } }
    return try opened.database.write { transaction in
      func prune(_ part: PrunableBatches, logging details: [String: String]) throws {
        for batch in part.batches { try transaction.delete(batch.entity.address) }
        let details = details.merging(["archived": String(isArchived)]) { $1 }
        try transaction.log(AuditEvent(.auditPruned, details: details))
      }
      for part in received {
        guard let sequences = part.sequences, let device = part.device else { continue }
        try prune(
          part,
          logging: [
            "device": device, "first": String(sequences.lowerBound), "last": String(sequences.upperBound),
          ])
      }
      var gap: AuditGap?
      if let sequences = own.sequences, let last = own.batches.last?.entity {
        let end = AuditEnd(closing: try log.document(of: last)[...], key: last.address.key)
        let recorded = try AuditGap.record(sequences, .pruned, hash: end.hash.hex, in: transaction)
        try prune(own, logging: recorded.details)
        gap = recorded
      }
      return AuditPruning(gap: gap, receivedCount: counts.reduce(0, +))
    }
  }
}

extension PrunableBatches {
  fileprivate var sequences: ClosedRange<UInt64>? {
    guard let first = batches.first?.span.firstSequence, let last = batches.last else { return nil }
    return first...max(first, last.span.lastSequence)
  }

  /// Another device's batch gets that device's id as its first member.
  fileprivate func archive(from log: AuditLog, to sink: any ByteSink) throws {
    for batch in batches {
      let document = try log.document(of: batch.entity)
      let labelled = device.map { (["device": $0] as JSONFields).joined(with: Bytes(document.dropFirst())) }
      try sink.write((labelled ?? document) + [0x0A])
    }
  }
}

extension AuditGap {
  fileprivate var details: [String: String] {
    [
      "first": String(sequences.lowerBound), "last": String(sequences.upperBound), "cause": cause.description,
      "hash": hash,
    ].compactMapValues { $0 }
  }
}
