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
    try report.add { try silenceFindings(since: store.options.clock.now - maximumSilence / .seconds(1)) }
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

  /// Nothing is taken from a device that only receives, so it is never heard.
  private func silenceFindings(since start: Date) throws -> [StoreError] {
    try shares().flatMap { share in
      try share.trusted.filter { try !$0.receivesOnly && isSilent($0, in: share, since: start) }.map {
        device in
        let last = device.lastHeard.map { "since \($0.timestamp)" } ?? "of late"
        return StoreError(
          .peerSilent,
          "Nothing has come from the device \(device.label ?? device.identity.id) in the share \"\(share.name)\" \(last).",
          hint: "Check that both devices sync. If that one is lost or retired, revoke it.")
      }
    }
  }

  private func isSilent(_ device: ShareStatus.Device, in share: ShareStatus, since start: Date) throws -> Bool
  {
    if let lastHeard = device.lastHeard { return lastHeard < start }
    // It may only just have been trusted, or last heard by release 1, which noted that in the log alone.
    var isRecent = false
    let query = AuditQuery(types: [.deviceTrusted, .syncReceived], since: start)
    try AuditLog(store.opened()).forEachEntry(matching: AuditMatcher(query)) { entry in
      if entry.details["share"] == share.name, entry.details["device"] == device.identity.id {
        isRecent = true
      }
    }
    return !isRecent
  }
}
