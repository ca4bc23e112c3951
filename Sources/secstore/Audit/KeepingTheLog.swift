import SecureStorage

extension Command {
  static let auditVerify: Command = Command(
    name: "audit verify", summary: "Check that no entry of the audit log was changed, dropped or moved",
    details: """
      It exits 5 if one was. Pruned entries and acknowledged gaps are always listed, and are not an error. With \
      --json it prints ok, checked, problems and gaps (each with first, last, cause, recorded and hash).
      """,
    examples: ["secstore audit verify"]
  ) { context in
    let result = try context.store().verifyAudit()
    if !context.isJSON {
      for problem in result.problems { try context.output.line("problem: \(problem.error.message)") }
      for gap in result.gaps { try context.output.line(gap.summary) }
    }
    let verdict = !result.isSound ? "." : result.gaps.isEmpty ? ": the chain is intact." : ": no other gaps."
    try context.report(
      ["ok": result.isSound, "checked": result.checked, "problems": result.problems, "gaps": result.gaps],
      "Checked \(result.checked.counting("entry", plural: "entries"))\(verdict)")
    try result.problems.throwWorst()
  }

  static let auditPrune: Command = Command(
    name: "audit prune", summary: "Move old batches of the audit log out of the store",
    details: """
      Only whole batches go, and never the newest, so some entries from before the time may stay. The archive is \
      plain text, one batch a line. The pruned range is recorded as a gap, and the chain still verifies. Entries that \
      sync brought from other devices are pruned too. An entry dated in the future is named, and counts as old if old \
      entries follow it. With --json it prints pruned (this device's gap, or null) and prunedReceived.
      """,
    flags: [.before, .archive, .discard],
    examples: ["secstore audit prune --before 2020-01-01 --archive audit-2019.jsonl"]
  ) { context in
    let arguments = context.arguments
    try arguments.requireAtMostOne(of: .archive, .discard)
    guard let date = try arguments.period(.before)?.lowerBound, arguments.value(.archive) != "-",
      arguments.has(.archive) || arguments.has(.discard)
    else {
      throw StoreError.usage(
        "audit prune needs --archive FILE or --discard.", hint: "Name a new file for the old entries.")
    }
    let store = try context.store()
    try context.confirm("Remove the audit entries from before \(date.timestamp) from the store?")
    let pruning = try store.pruneAuditEntries(
      before: date, archivingTo: arguments.url(.archive).map { .file($0) })
    let received = pruning?.receivedCount ?? 0
    let parts = [
      pruning?.gap.map { "the entries \($0.range)" },
      received > 0 ? "\(received.counting("entry", plural: "entries")) of other devices" : nil,
    ].compactMap { $0 }
    try context.report(
      ["pruned": pruning?.gap, "prunedReceived": received],
      parts.isEmpty
        ? "No whole batch can be pruned yet. Nothing was changed."
        : "Pruned \(parts.joined(separator: ", and ")).")
  }

  static let auditAcceptGaps: Command = Command(
    name: "audit accept-gaps", summary: "Acknowledge missing audit entries",
    details: """
      It covers what audit verify finds missing or outside the hash chain. Use it once you know the cause. \
      Those entries then no longer fail verify, but audit verify lists them for \
      good, and a flagged entry says who accepted them.
      """,
    examples: ["secstore audit accept-gaps"]
  ) { context in
    let store = try context.store()
    let problems = try store.verifyAudit().problems
    guard !problems.isEmpty else {
      return try context.report(["accepted": [AuditGap]()], "The audit log has no problem to accept.")
    }
    if !context.isJSON { for problem in problems { context.messages.note(problem.error.message) } }
    try context.confirm("Accept \(problems.count.counting("problem")) in the audit log for good?")
    let gaps = try store.acceptAuditGaps()
    if !context.isJSON { for gap in gaps { try context.output.line(gap.summary) } }
    try context.report(["accepted": gaps])
  }
}

extension AuditGap: JSONWritable {
  package func write(to json: inout Bytes) {
    let fields: JSONFields = [
      "first": sequences.lowerBound, "last": sequences.upperBound, "cause": cause.description,
      "recorded": recorded, "hash": hash,
    ]
    fields.write(to: &json)
  }

  fileprivate var range: String { "\(sequences.lowerBound) to \(sequences.upperBound)" }
  fileprivate var summary: String {
    "gap: entries \(range) are \(cause), acknowledged on \(recorded.timestamp)"
  }
}

extension Flag {
  fileprivate static let before: Flag = Flag(
    "--before", value: "TIME", "Keep the entries from this time on", isRequired: true)
  fileprivate static let archive: Flag = Flag(
    "--archive", value: "FILE", "Write the batches to this new file")
  fileprivate static let discard: Flag = Flag("--discard", "Keep no archive")
}
