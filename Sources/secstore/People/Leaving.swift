import FoundationEssentials
import Profiles

extension Command {
  static let userExport: Command = Command(
    name: "user export", operands: "USER", summary: "Export all of a user's data",
    details: """
      One JSON object in plain text, with the account, its sessions, its records and its audit entries. With \
      --encrypt, --backup-passphrase-file or --recipient it is an age file, which restore turns into a store of \
      that one user.
      """,
    flags: [.output, .force, .encrypt] + Flag.backupProtection,
    examples: [
      "secstore user export ada@example.org -o ada.json",
      "secstore user export ada@example.org --encrypt -o ada.age",
    ]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let path = context.arguments.value(.output) ?? "-"
    guard ([.encrypt] + Flag.backupProtection).contains(where: context.arguments.has) else {
      try accounts.export(id, to: context.destination(path))
      if path != "-" {
        try context.report(["id": id, "file": URL(argument: path)], "Exported, in plain text.")
      }
      return
    }
    let summary = try accounts.export(
      id, to: context.backupDestination(path), for: context.backupProtection())
    try context.reportBackup(summary, writtenTo: path)
  }

  static let userDelete: Command = Command(
    name: "user delete", operands: "USER",
    summary: "Delete an account, keeping its data for a retention period",
    details: "Its sessions end and nobody can log in to it. Its records and its email stay until user purge.",
    flags: [.retain], examples: ["secstore user delete ada@example.org --retain 2190"]
  ) { context in
    let days =
      try context.arguments.number(.retain, as: Int.self, wanted: "a number of days, such as 2557") ?? 0
    let (accounts, id) = try context.namedUser()
    let user = try accounts.delete(id, retainingForDays: days)
    try context.report(
      user.fields, "The account is closed. After \(days.counting("day")), user purge erases it.")
  }

  static let userPurge: Command = Command(
    name: "user purge", summary: "Erase the deleted accounts whose retention has ended",
    details: "It names and leaves an account that a legal hold covers, erases the others, and exits 6.",
    flags: [.dryRun],
    examples: ["secstore user purge --dry-run", "secstore user purge --yes"]
  ) { context in
    let accounts = try context.accounts()
    let (due, held) = try accounts.dueForPurging()
    let count = due.count.counting("account")
    if context.arguments.has(.dryRun) {
      if !context.isJSON { try context.output.table(due.map { [$0.id.text, $0.email] }) }
      held.forEach(context.messages.warn)
      return try context.report(
        ["erased": 0, "users": due.map(\.id)], "Would erase \(count). Nothing was changed.")
    }
    if !due.isEmpty { try context.confirmErasure("Erase \(count), with all records, for good?") }
    let erased = try accounts.purge().map(\.id)
    if erased.isEmpty {
      try context.report(
        ["erased": 0, "users": erased], held.isEmpty ? "No account is due." : "No account was erased.")
    } else {
      try context.report(
        ["erased": erased.count, "users": erased, "remains": whatUserErasureLeaves],
        "Erased \(erased.count.counting("account")).", whatUserErasureLeaves)
    }
    guard !held.isEmpty else { return }
    throw StoreError(
      .held, "A legal hold keeps \(held.count.counting("account")) whose retention has ended.", hint: "",
      remedies: [.listHolds])
  }

  static let userErase: Command = Command(
    name: "user erase", operands: "USER", summary: "Erase an account and its records now",
    details:
      "No copy stays in the store. A legal hold on any of it stops the erasure, with exit 6. \(whatUserErasureLeaves)",
    flags: [.reason, .receipt, .force],
    examples: ["secstore user erase ada@example.org"]
  ) { context in
    let accounts = try context.accounts()
    let id = try accounts.id(toErase: context.arguments[0])
    try accounts.requireErasable(id)
    if let end = accounts.runningRetention(of: id) {
      context.messages.warn(
        StoreError(
          StoreError.Code("retention_running", .conflict),
          "The account is to be retained until \(end.timestamp).",
          hint: "Erasing it now cuts that short. user purge erases it when the time has come."))
    }
    try context.confirmErasure("Erase \(context.arguments[0]), with all records, for good?")
    let count =
      try context.arguments.has(.receipt) || context.arguments.has(.reason)
      ? context.writingReceipt { try accounts.eraseWithReceipt(id, reason: context.arguments.value(.reason)) }
        .erased.keys.count
      : accounts.erase(id)
    try context.report(
      ["id": id, "records": count, "remains": whatUserErasureLeaves],
      "Erased the account \(id.text) and \(count.counting("record")).", whatUserErasureLeaves)
  }

  private static let whatUserErasureLeaves: String = """
    What remains: the audit entries, with the user's id and the records' keys; earlier backups; and older copies \
    of the store's directory, which can be read until you run rotate and then key forget.
    """
}

extension Flag {
  fileprivate static let encrypt: Flag = Flag("--encrypt", "Write an age file, asking for its passphrase")
  fileprivate static let retain: Flag = Flag(
    "--retain", value: "DAYS", "How many days to keep its data", isRequired: true)
}
