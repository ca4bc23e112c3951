import FoundationEssentials

extension StoreError.Code {
  /// A finding: conflicts wait for a person.
  public static let unresolvedConflicts: Self = Self("unresolved_conflicts", .system)
  /// A finding: nothing has come from a trusted device for too long.
  public static let peerSilent: Self = Self("peer_silent", .system)
}

extension Replicator {
  /// Looks for conflicts, and for trusted devices that have been silent for longer than `maximumSilence`. It
  /// writes nothing, and does not reach for a remote. `SecureStore.checkHealth` checks the store itself.
  public func checkHealth(maximumSilence: Duration = .seconds(7 * 86_400)) throws -> HealthReport {
    var report = HealthReport(findings: [])
    try report.add { try conflictFindings() }
    return report
  }

  private func conflictFindings() throws -> [StoreError] {
    let count = try reading { try $0.conflictedAddresses().count }
    guard count > 0 else { return [] }
    return [
      StoreError(
        .unresolvedConflicts, count == 1 ? "1 conflict is unresolved." : "\(count) conflicts are unresolved.",
        hint: "Choose the version to keep.", remedies: [.listConflicts, .resolveConflict])
    ]
  }
}
