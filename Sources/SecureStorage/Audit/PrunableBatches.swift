import FoundationEssentials

/// The batches that pruning takes from the start of one device's log.
///
/// An entry dated in the future was written under a wrong clock. Entries are in the order of their commits,
/// so it counts as old if an old entry follows it.
struct PrunableBatches {
  /// Nil for this device.
  let device: String?
  private(set) var batches: [AuditLog.Batch] = []
  /// Names the misdated entries that go, and one that keeps older entries from going.
  private(set) var warnings: [StoreError] = []

  /// `cutoff` and `now` are in milliseconds.
  init(of device: String?, among all: [AuditLog.Batch], in log: AuditLog, before cutoff: Int64, now: Int64)
    throws
  {
    self.device = device
    // The newest batch stays: it may be topped up, and it tells sync which entries have arrived.
    let candidates = all.dropLast()
    var misdated: (first: AuditLine?, count: Int) = (nil, 0)
    var misdatedToPrune = misdated
    for (index, batch) in candidates.enumerated() {
      var endsWithOldEntry = true
      if batch.span.latest >= cutoff {
        let lines = try log.lines(of: batch)
        let recent = lines.filter { $0.timestamp >= cutoff }
        // With a cutoff in the future too, it may be the present clock that is wrong. Then the majority decides.
        let trustsClock = cutoff <= now || recent.count * 2 < lines.count
        if let blocker = recent.first(where: { !trustsClock || $0.timestamp <= now }) {
          let hidesOldEntries = all[(index + 1)...].contains { $0.span.earliest < cutoff }
          if hidesOldEntries { warnings.append(warning(ofBlocker: blocker)) }
          break
        }
        misdated = (misdated.first ?? recent.first, misdated.count + recent.count)
        endsWithOldEntry = lines.last?.sequence != recent.last?.sequence
      }
      guard endsWithOldEntry else { continue }
      batches += candidates[batches.count...index]
      misdatedToPrune = misdated
    }
    if let first = misdatedToPrune.first {
      warnings.append(warning(ofPruned: first, among: misdatedToPrune.count))
    }
    if let first = misdated.first, misdatedToPrune.count == 0 { warnings.append(warning(ofBlocker: first)) }
  }

  private func warning(ofBlocker entry: AuditLine) -> StoreError {
    StoreError(
      .auditEntryMisdated, "\(describe(entry)), so it was kept, with its batch and all later entries.",
      hint: "Check the clock. That entry goes once the time to prune before is later than its date, "
        + "or, while its date is in the future, once that time is in the past and old entries follow it.")
  }

  private func warning(ofPruned entry: AuditLine, among count: Int) -> StoreError {
    StoreError(
      .auditEntryMisdated,
      "\(describe(entry)), which is in the future. Old entries follow it, so it was pruned with them."
        + (count > 1 ? " Entries like it: \(count) in all." : ""),
      hint: "The clock was wrong when it was written.")
  }

  private func describe(_ entry: AuditLine) -> String {
    "Audit entry \(entry.sequence)\(device.map { " of device \($0)" } ?? "") is dated "
      + Date(milliseconds: entry.timestamp).timestamp
  }
}

extension StoreError.Code {
  /// A warning: pruning met an audit entry whose date does not fit its place in the log.
  public static let auditEntryMisdated: Self = Self("audit_entry_misdated", .conflict)
}
