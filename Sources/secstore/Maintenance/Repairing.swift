import SecureStorage

extension Command {
  static let repair: Command = Command(
    name: "repair", summary: "Repair a damaged store. Without flags, only show the plan",
    details: """
      Nothing is ever repaired unasked, and what a repair drops is moved aside, not deleted. If you have an intact \
      copy of a damaged file, putting that back loses nothing.
      """,
    flags: [.rebuildCatalog, .acceptRollback, .drop],
    examples: ["secstore repair", "secstore repair --drop child.profile.1"], runsInShell: false
  ) { context in
    let (directory, keyFile) = (try context.namedStore.directory, context.namedStore.keyFile)
    let plan = RepairPlan(
      rebuildsCatalog: context.arguments.has(.rebuildCatalog),
      acceptsRollback: context.arguments.has(.acceptRollback),
      drops: context.arguments.values(.drop))
    guard plan != RepairPlan() else {
      return try show(
        SecureStore.diagnose(at: directory, keyFile: keyFile, options: context.storeOptions()), context)
    }
    try SecureStore.requireStore(at: directory)
    try context.confirm("This will \(plan.steps.joined(separator: ", and ")). Go ahead?")
    let report = try SecureStore.repair(
      at: directory, keyFile: keyFile, plan: plan, options: context.storeOptions())
    if !context.isJSON {
      for key in report.dropped { try context.output.line("dropped: \(key)") }
      for name in report.setAside { try context.output.line("moved aside: \(name)") }
    }
    try context.report(
      [
        "records": report.recordCount, "dropped": report.dropped, "setAside": report.setAside,
        "caveats": report.caveats,
      ],
      "Repaired. The store holds \(report.recordCount.counting("record")).")
    report.caveats.forEach(context.messages.note)
  }

  private static func show(_ diagnosis: Diagnosis, _ context: Context) throws {
    let plan = diagnosis.plan
    guard !context.isJSON else {
      return try context.output.json([
        "problems": diagnosis.problems, "rebuildCatalog": plan.rebuildsCatalog,
        "acceptRollback": plan.acceptsRollback,
        "drop": plan.drops,
      ])
    }
    guard !diagnosis.problems.isEmpty else { return try context.output.line("There is nothing to repair.") }
    for problem in diagnosis.problems { try context.output.line("problem: \(problem.error.message)") }
    guard plan != RepairPlan() else {
      return try diagnosis.problems.map(\.error.commandHint).withoutRepeats.forEach(context.output.line)
    }
    try context.output.line("Nothing was changed. A repair would \(plan.steps.joined(separator: ", and ")):")
    let place = [Flag.store, .keyFile, .stateDirectory].flatMap { flag in
      context.arguments.values(flag).flatMap { [flag.name, $0] }
    }
    try context.output.line(
      "  " + (["secstore", "repair"] + place + plan.flags).map(\.shellQuoted).joined(separator: " "))
  }
}

extension RepairPlan {
  /// Each completes "This will …".
  fileprivate var steps: [String] {
    (rebuildsCatalog ? ["rebuild the catalog from the files"] : [])
      + (acceptsRollback ? ["accept this older state as the current one"] : [])
      + (drops.isEmpty
        ? [] : ["drop \(drops.count.counting("damaged file"))"])
  }

  fileprivate var flags: [String] {
    (rebuildsCatalog ? [Flag.rebuildCatalog.name] : []) + (acceptsRollback ? [Flag.acceptRollback.name] : [])
      + drops.flatMap { [Flag.drop.name, $0] }
  }
}

extension Flag {
  fileprivate static let rebuildCatalog: Flag = Flag(
    "--rebuild-catalog", "Rebuild the catalog from the files, recovering each intact record")
  fileprivate static let acceptRollback: Flag = Flag(
    "--accept-rollback", "Accept an older copy of the store or of its key file")
  fileprivate static let drop: Flag = Flag(
    "--drop", value: "KEY", "Drop a damaged record, named by its key or its file", isRepeatable: true)
}
