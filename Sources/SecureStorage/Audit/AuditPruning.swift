import Foundation

extension SecureStore {
  /// Removes the oldest batches of the audit log, as far as all their entries are from before `date`.
  /// The newest batch always stays. What went is put on record, so the chain still verifies.
  ///
  /// - Parameters:
  ///   - date: Entries from this time on are kept, with those that share a batch with them.
  ///   - archive: Receives the batches as plain text, one a line. A file is durable before any batch is
  ///     removed. With nil they are discarded.
  /// - Returns: What was pruned; nil if no batch is old enough, in which case no archive is made.
  /// - Throws: ``StoreError``. A log that does not verify is not pruned, since that would hide the fault.
  @discardableResult
  public func pruneAudit(before date: Date, archivingTo archive: OutputDestination?) throws -> AuditGap? {
    let engine = try engine()
    try engine.requireWritable()
    let gap = try engine.locks.maintenance.withLock(until: engine.deadline) {
      try Self.prune(AuditLog(engine), in: engine, before: date.milliseconds, archive: archive)
    }
    if gap != nil {
      engine.warnIfFails("The files of the pruned batches remain for now.") { try engine.purge() }
    }
    return gap
  }

  /// Puts on record every entry that `verifyAudit()` finds missing or outside the chain, and logs a
  /// flagged entry. From then on they are listed as gaps, and are no longer problems.
  ///
  /// It does not cover a damaged file: put that back, or drop it by a repair.
  @discardableResult
  public func acceptAuditGaps() throws -> [AuditGap] {
    let engine = try engine()
    try engine.requireWritable()
    return try engine.locks.maintenance.withLock(until: engine.deadline) {
      let verifier = try AuditVerifier(AuditLog(engine))
      if let damage = verifier.result.problems.first(where: { $0.error.code != .auditBroken }) {
        throw damage.error
      }
      return try engine.transact { workspace in
        try verifier.unrecorded.map { sequences, cause in
          let gap = try workspace.recordGap(sequences, cause)
          try workspace.log(AuditEvent(.auditGapsAccepted, details: gap.details, isFlagged: true))
          return gap
        }
      }
    }
  }

  private static func prune(
    _ log: AuditLog, in engine: Engine, before time: Int64, archive: OutputDestination?
  ) throws
    -> AuditGap?
  {
    // A checkpoint, which does not wait for transactions, may be topping up the last batch.
    let old = try log.batches().take().dropLast().prefix { $0.span.latest < time }
    guard let first = old.first, let last = old.last else { return nil }
    if let problem = try AuditVerifier(log).result.problems.first { throw problem.error }
    try archive?.write(from: engine) { sink in
      try engine.log([AuditEvent(.auditExported, details: ["until": Date(milliseconds: time).timestamp])])
      for batch in old { try sink.write(log.document(of: batch.entity) + "\n".utf8) }
    }
    let end = AuditEnd(closing: try log.document(of: last.entity)[...], key: last.entity.address.key)
    return try engine.transact { workspace in
      for batch in old { try workspace.delete(batch.entity.address) }
      let sequences = first.span.firstSequence...last.span.sequences.upperBound
      let gap = try workspace.recordGap(sequences, .pruned, hash: end.hash.hex)
      let details = gap.details.merging(["archived": String(archive != nil)]) { $1 }
      try workspace.log(AuditEvent(.auditPruned, details: details))
      return gap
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
