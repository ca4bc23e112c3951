import FoundationEssentials

/// The parts of a health check that follow the search for damage. Each gives its findings.
struct HealthCheck {
  /// With this much free, a large disk is not low even if nine tenths of it are used.
  private static let ampleBytes: UInt64 = 1 << 30
  private static let ampleInodes: UInt64 = 100_000

  let opened: OpenStore
  let now: Date

  func keys(_ status: StoreStatus) -> [StoreError] {
    var findings: [StoreError] = status.isKeyFileOutdated ? [.keyFileOutdated] : []
    if !status.hasRollbackProtection, !opened.options.isReadOnly {
      findings.append(
        StoreError(
          .noRollbackProtection, "Rollback protection is off.",
          hint: "Give the store a state directory that it can write to."))
    }
    if status.rotation != .idle {
      let state = status.rotation == .due ? "is due" : "has begun and not finished"
      findings.append(
        StoreError(
          .rotationDue, "A rotation of the master key \(state).", hint: "The store stays in use meanwhile.",
          remedies: [.rotate]))
    }
    return findings
  }

  /// Low is less than a tenth of the file system, unless that is ample and would hold the records once more.
  func room(for status: StoreStatus) -> [StoreError] {
    guard let free = opened.options.fileSystem.freeSpace(at: opened.database.paths.store) else { return [] }
    var findings: [StoreError] = []
    if free.bytes < min(free.totalBytes / 10, max(Self.ampleBytes, UInt64(clamping: status.recordBytes))) {
      findings.append(
        StoreError(
          .lowSpace, "The store's file system has only \(free.bytes >> 20) MiB free.",
          hint: "Free some disk space."))
    }
    if let inodes = free.inodes,
      inodes < min(free.totalInodes / 10, max(Self.ampleInodes, UInt64(clamping: status.recordCount)))
    {
      findings.append(
        StoreError(
          .lowInodes, "The store's file system has only \(inodes) inodes free, and each record needs one.",
          hint: "Delete some files, however small, or move to a file system with more inodes."))
    }
    return findings
  }

  func backup(noOlderThan age: Duration) throws -> [StoreError] {
    let oldest = now.addingTimeInterval(-(age / .seconds(1)))
    // The usual case reads only the end of the log.
    guard try lastBackup(since: oldest) == nil else { return [] }
    let message =
      try lastBackup(since: nil).map { "The last complete backup is too old: it is from \($0.timestamp)." }
      ?? "The audit log shows no complete backup of this store."
    return [
      StoreError(.backupStale, message, hint: "Make one, and check its schedule.", remedies: [.makeBackup])
    ]
  }

  func flaggedEvents(since start: Date) throws -> [StoreError] {
    var counts: [String: Int] = [:]
    try forEachEntry(AuditQuery(since: start, isFlaggedOnly: true)) {
      counts[$0.type.rawValue, default: 0] += 1
    }
    guard !counts.isEmpty else { return [] }
    let kinds = counts.sorted { $0.key < $1.key }.map { "\($0.value) \($0.key)" }.joined(separator: ", ")
    return [
      StoreError(
        .flaggedEvents, "The audit log has flagged events since \(start.timestamp): \(kinds).",
        hint: "Review them.", remedies: [.listFlaggedEvents])
    ]
  }

  /// The log also tells of other stores' backups, by sync or a restore. One that a wrong clock dated far ahead
  /// must not pass for recent ever after.
  private func lastBackup(since start: Date?) throws -> Date? {
    var last: Date?
    let query = AuditQuery(types: [.backupCompleted], since: start, until: now.addingTimeInterval(3600))
    try forEachEntry(query) { entry in
      guard entry.details["store"] == opened.database.id.text, entry.details["omitted"] == "0" else { return }
      last = max(last ?? entry.timestamp, entry.timestamp)
    }
    return last
  }

  /// Only counts and times come of it, so this is not logged as a reading of the log.
  private func forEachEntry(_ query: AuditQuery, _ body: (AuditEntry) -> Void) throws {
    try AuditLog(opened).forEachEntry(matching: AuditMatcher(query), body)
  }
}
