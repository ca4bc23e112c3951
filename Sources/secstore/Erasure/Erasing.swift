import Formats
import FoundationEssentials
import Primitives
import SecureStorage

extension Command {
  static let erase: Command = Command(
    name: "erase", operands: "[KEY...]", summary: "Delete records, leaving no copy in the store",
    details: """
      It takes the records named, and those that --prefix, --where and --filter choose, with their history and stored \
      files. Old versions are searched too, so it finds what rm has deleted. It shows what it will take, and asks. A \
      legal hold stops all of it, with exit 6.

      \(whatErasureLeaves)
      """,
    flags: [.keysFrom, .erasedPrefix] + Flag.choosing + [
      .missingOK, .skipHeld, .reason, .receipt, .force, .dryRun,
    ] + Flag.owner,
    examples: [
      "secstore erase Patient/42",
      "secstore erase --filter 'mentions Patient/42' --reason 'Request 2026-031' --receipt receipt.json",
      "secstore ls draft. | secstore erase --keys-from - --yes",
    ]
  ) { context in
    let request = try context.erasureRequest()
    let records = try context.records()
    let plan = try records.planErasure(request)
    try context.show(plan.notes)
    if context.arguments.has(.dryRun) {
      if !context.isJSON { try plan.keys.forEach(context.output.key) }
      context.noteLostVersions(plan)
      var fields: JSONFields = ["erased": 0, "keys": plan.keys]
      plan.addDetails(to: &fields)
      try context.report(fields, "Would erase \(plan.summary). Nothing was changed.")
      return plan.exceptions.forEach(context.messages.warn)
    }
    guard !request.keys.isEmpty || request.query != nil else {
      return try context.report(["erased": 0], "The list is empty.")
    }
    if request.query != nil { context.preview(plan) }
    let named =
      plan.keys.count == 1 && request.query == nil && plan.oldVersionCount == 0 ? plan.keys.first : nil
    try context.confirmErasure("Erase \(named.map { "\"\($0)\"" } ?? plan.summary) for good?")
    let receipt = try context.writingReceipt { try records.erase(request) }
    var fields: JSONFields = [
      "erased": receipt.erased.keys.count, "remains": whatErasureLeaves, "id": receipt.id,
    ]
    receipt.erased.addDetails(to: &fields)
    try context.report(fields, "Erased \(receipt.erased.summary).", whatErasureLeaves)
    receipt.erased.exceptions.forEach(context.messages.warn)
  }

  private static let whatErasureLeaves: String = """
    What remains: the keys in the audit log and the list of erasures, earlier backups, and older copies of the \
    store's directory, which can be read until you run rotate and then key forget.
    """
}

extension Context {
  fileprivate func erasureRequest() throws -> ErasureRequest {
    let list = try arguments.value(.keysFrom).map(readKeys)
    var request = ErasureRequest(keys: (arguments.operands + (list ?? [])).withoutRepeats)
    let query = try arguments.query(prefix: arguments.value(.erasedPrefix) ?? "")
    if !query.filters.isEmpty || arguments.has(.erasedPrefix) { request.query = query }
    guard list != nil || !request.keys.isEmpty || request.query != nil else {
      throw StoreError.usage(
        "erase needs a KEY, --keys-from, --prefix or --filter.", hint: "Name the records to erase.")
    }
    // An unset variable in a script must not mean everything.
    guard request.query == nil || !query.filters.isEmpty || !query.prefix.isEmpty else {
      throw StoreError.usage(
        "An empty prefix would erase every record.",
        hint: "Give a prefix. To remove the whole store, use destroy.")
    }
    // Somebody may expect the condition to narrow the keys down, and what cannot be undone is no place to guess.
    guard request.query == nil || (request.keys.isEmpty && list == nil) else {
      throw StoreError.usage(
        "erase takes either keys, or a prefix and conditions.",
        hint: "Give a prefix with --prefix, or run it twice.")
    }
    (request.allowsMissing, request.skipsHeld) = (arguments.has(.missingOK), arguments.has(.skipHeld))
    request.reason = arguments.value(.reason)
    return request
  }

  func readKeys(from path: String) throws -> [String] {
    let input = try openInput(path)
    return try TextDocument.readLines(from: input, name: input.name)
  }

  /// The receipt's file is opened first, so that a bad path stops the erasure and does not lose its proof.
  func writingReceipt(_ erase: () throws -> ErasureReceipt) throws -> ErasureReceipt {
    guard let path = arguments.value(.receipt) else { return try erase() }
    var made: ErasureReceipt?
    do {
      return try withOutput(to: path) { output in
        let receipt = try erase()
        made = receipt
        try Cancellation.ignoringAll {
          try output.document(receipt.json)
          try output.flush()
        }
        return receipt
      }
    } catch let error as StoreError where made != nil {
      throw error.preceded(by: "The erasure is committed and complete, but its receipt could not be written.")
    }
  }

  fileprivate func preview(_ plan: ErasurePlan) {
    let shown = plan.keys.prefix(20)
    for key in shown { messages.note("  " + key) }
    if plan.keys.count > shown.count {
      messages.note("  and \((plan.keys.count - shown.count).grouped) more, which --dry-run lists")
    }
    noteLostVersions(plan)
  }

  fileprivate func noteLostVersions(_ plan: ErasurePlan) {
    guard !plan.keysLosingVersions.isEmpty else { return }
    messages.note("These stay, and lose only old versions: \(plan.keysLosingVersions.someNames).")
  }
}

extension ErasurePlan {
  /// Such as `85 records, with 3 old versions and 1 stored file`.
  fileprivate var summary: String {
    let parts = [(oldVersionCount, "old version"), (fileCount, "stored file")].filter { $0.0 > 0 }.map {
      $0.counting($1)
    }
    return keys.count.counting("record") + (parts.isEmpty ? "" : ", with " + parts.joined(separator: " and "))
  }

  fileprivate func addDetails(to fields: inout JSONFields) {
    fields.add("oldVersions", oldVersionCount)
    fields.add("files", fileCount)
    fields.add("keysLosingVersions", keysLosingVersions)
    fields.add("missing", missingKeys)
    fields.add("held", heldKeys)
    fields.add("unsure", unsureKeys)
    fields.add("usersSkipped", usersSkipped)
  }

  /// What was asked for, or may have been meant, and is not taken.
  fileprivate var exceptions: [StoreError] {
    let all: [StoreError?] = [
      missingKeys.isEmpty
        ? nil : StoreError(.recordNotFound, "Nothing is stored under \(missingKeys.someNames).", hint: ""),
      heldKeys.isEmpty
        ? nil
        : StoreError(.held, "A legal hold keeps \(heldKeys.someNames).", hint: "", remedies: [.listHolds]),
      unsureKeys.isEmpty
        ? nil
        : StoreError(
          .typeMismatch,
          "These stay, since they meet the conditions only as text, and not as dates or numbers: \(unsureKeys.someNames).",
          hint:
            "Correct their values, or erase them by key. In a condition, write a date like 2024-03-10, and only a text that is no date in quotes."
        ),
      keysInConflict.isEmpty
        ? nil
        : StoreError(
          .revisionConflict,
          "A version in a sync conflict meets the conditions and stays, under \(keysInConflict.someNames).",
          hint: "Resolve that, then erase again.", remedies: [.listConflicts]),
      privateRecordsSkipped == 0 ? nil : .privateRecordsSkipped(privateRecordsSkipped, by: "The search"),
      usersSkipped == 0 ? nil : .usersSkipped(usersSkipped, by: "The search"),
    ]
    return all.compactMap { $0 }
  }
}

extension Flag {
  static let keysFrom: Flag = Flag("--keys-from", value: "FILE", "Take the keys from a file, one a line")
  static let reason: Flag = Flag(
    "--reason", value: "TEXT", "Why, for the receipt and the audit log. Put no content in it")
  static let receipt: Flag = Flag(
    "--receipt", value: "FILE", "Write a receipt as JSON: what, when, by whom, why, and what remains")
  fileprivate static let erasedPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "The records whose keys start with this")
  fileprivate static let missingOK: Flag = Flag("--missing-ok", "Pass over keys that nothing is stored under")
  fileprivate static let skipHeld: Flag = Flag(
    "--skip-held", "Pass over records under a legal hold, and name them")
}
