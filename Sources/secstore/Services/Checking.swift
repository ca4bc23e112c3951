import FoundationEssentials
import Sync

extension Command {
  static let check: Command = Command(
    name: "check", summary: "Check the store's health, for a scheduler or a monitor",
    details: """
      It looks for damage, a rotation that is due, a stale backup, flagged events, sync conflicts, a silent \
      device, and a lack of space or inodes. It reads the whole store, and prints a line for each finding.

      It exits 0 if all is well, 5 for damage, and 1 for any other finding. With --json it prints ok and \
      findings, each with code, message, hint and key.
      """,
    flags: [.maximumBackupAge, .maximumSilence, .flaggedSince],
    examples: ["secstore check", "secstore check --max-backup-age 26 --since 2026-03-01"]
  ) { context in
    let report = try context.health()
    if !context.isJSON {
      for finding in report.findings {
        try context.output.line("\(finding.code): \(finding.message) \(finding.commandHint)")
      }
    }
    let findings = report.findings.map { finding -> JSONFields in
      [
        "code": finding.code.name, "message": finding.message, "hint": finding.commandHint,
        "key": finding.key,
      ]
    }
    if context.isJSON { try context.output.json(["ok": report.isHealthy, "findings": findings]) }
    guard !report.isHealthy else { return context.messages.note("All is well.") }
    let damage = report.findings.first { $0.code.category == .integrity }
    throw StoreError(
      damage?.code ?? .unhealthy, "Found \(findings.count.counting("problem")).",
      hint: "Each is listed with its remedy.")
  }
}

extension Context {
  fileprivate func health() throws -> HealthReport {
    let (backupAge, silence) = (try arguments.hours(.maximumBackupAge), try arguments.hours(.maximumSilence))
    let since = try arguments.period(.flaggedSince)?.lowerBound
    var report = HealthReport(findings: [])
    // A store that is too damaged to open is a finding like any other.
    try report.add {
      let store = try store()
      let own = try store.checkHealth(
        maximumBackupAge: backupAge, flaggedSince: since, progress: progress("Checking"))
      let replicator = Replicator(store)
      let shared = try silence.map(replicator.checkHealth(maximumSilence:)) ?? replicator.checkHealth()
      return own.findings + shared.findings.filter { !own.findings.contains($0) }
    }
    return report
  }
}

extension Arguments {
  fileprivate func hours(_ flag: Flag) throws -> Duration? {
    guard let text = value(flag) else { return nil }
    guard let hours = Double(text), (0...1e6).contains(hours) else {
      throw StoreError.usage("\(flag.name) takes a number of hours.", hint: "Write it like 26 or 0.5.")
    }
    return .seconds(hours * 3600)
  }
}

extension Flag {
  fileprivate static let maximumBackupAge: Flag = Flag(
    "--max-backup-age", value: "HOURS", "Require a complete backup within this time. Default: none needed")
  fileprivate static let maximumSilence: Flag = Flag(
    "--max-silence", value: "HOURS", "How long a trusted device may send nothing. Default: 168, a week")
  fileprivate static let flaggedSince: Flag = Flag(
    "--since", value: "TIME", "Count flagged events from this time on. Default: for a day")
}

extension StoreError.Code {
  /// `check` has findings, none of them damage.
  fileprivate static let unhealthy: Self = Self("unhealthy", .system)
}
