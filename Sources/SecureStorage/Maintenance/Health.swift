import FoundationEssentials

/// What a health check found.
public struct HealthReport: Sendable, Equatable {
  /// Each thing that needs attention, with its remedy. Damage comes first.
  public package(set) var findings: [StoreError]

  package init(findings: [StoreError]) { self.findings = findings }

  /// Whether nothing needs attention.
  public var isHealthy: Bool { findings.isEmpty }
  /// Whether data is damaged, missing or rolled back.
  public var isDamaged: Bool { findings.contains { $0.code.category == .integrity } }
}

extension StoreError.Code {
  /// A finding: the master key should be rotated, or a rotation is unfinished.
  public static let rotationDue: Self = Self("rotation_due", .system)
  /// A finding: the last complete backup is too old, or there is none.
  public static let backupStale: Self = Self("backup_stale", .system)
  /// A finding: the audit log has entries that call for a security review.
  public static let flaggedEvents: Self = Self("flagged_events", .system)
  /// A finding: the store's file system is nearly full.
  public static let lowSpace: Self = Self("low_space", .system)
  /// A finding: an older copy of the store could take its place unnoticed.
  public static let noRollbackProtection: Self = Self("no_rollback_protection", .system)
  /// A finding: the store's file system has few inodes left.
  public static let lowInodes: Self = Self("low_inodes", .system)
}

extension SecureStore {
  /// Looks for damage, a rotation that is due, a stale backup, flagged events, and a lack of space or inodes.
  /// It reads the whole store, as `verify(progress:)` does, and changes nothing.
  ///
  /// ```swift
  /// let report = try store.checkHealth(maximumBackupAge: .seconds(26 * 3600))
  /// for finding in report.findings { alert(finding.code, finding.message) }
  /// ```
  ///
  /// - Parameters:
  ///   - maximumBackupAge: How old the last complete backup in the audit log may be. With nil, any age or none.
  ///   - flaggedSince: From when flagged events count. By default, for a day.
  ///   - progress: Is told how many files have been read.
  /// - Returns: The findings, of which a healthy store has none.
  /// - Throws: Only if the check cannot be made, as with `locked` or `closed`.
  public func checkHealth(
    maximumBackupAge: Duration? = nil, flaggedSince: Date? = nil, progress: ProgressHandler? = nil
  ) throws -> HealthReport {
    var report = HealthReport(findings: try verify(progress: progress).problems.map(\.error))
    let check = HealthCheck(opened: try opened(), now: options.clock.now)
    try report.add {
      let status = try status()
      return check.keys(status) + check.room(for: status)
    }
    try report.add { try maximumBackupAge.map(check.backup(noOlderThan:)) ?? [] }
    try report.add { try check.flaggedEvents(since: flaggedSince ?? check.now.addingTimeInterval(-86_400)) }
    return report
  }
}

extension HealthReport {
  /// Damage that stops one part of a check is a finding, and does not stop the other parts.
  package mutating func add(_ part: () throws -> [StoreError]) throws {
    do { findings += try part() } catch let damage as StoreError where damage.code.category == .integrity {
      if !findings.contains(damage) { findings.insert(damage, at: 0) }
    }
  }
}
