import Formats
import SecureStorage

extension Command {
  static let rm: Command = Command(
    name: "rm", operands: "KEY...", summary: "Delete records",
    details: "They are deleted in one transaction. If one does not exist, none is deleted.",
    flags: Flag.owner,
    examples: ["secstore rm draft.1 draft.2"]
  ) { context in
    let keys = context.arguments.operands.withoutRepeats
    try context.records().transaction { transaction in
      for key in keys where try !transaction.delete(forKey: key) { throw StoreError.recordNotFound(key) }
    }
    try context.report(["deleted": keys.count])
  }

  static let erase: Command = Command(
    name: "erase", operands: "[KEY...]", summary: "Delete records, leaving no copy in the store",
    details:
      "As rm, and it also clears their copies from the journal and the catalog at once. \(whatErasureLeaves)",
    flags: [.keysFrom, .dryRun] + Flag.owner,
    examples: ["secstore erase Patient/42", "secstore ls draft. | secstore erase --keys-from - --yes"]
  ) { context in
    let list = try context.arguments.value(.keysFrom).map(context.openInput)
    guard list != nil || !context.arguments.operands.isEmpty else {
      throw StoreError.usage("erase needs a KEY or --keys-from FILE.", hint: "Name the records to erase.")
    }
    let listed = try list.map { try TextDocument.readLines(from: $0, name: $0.name) } ?? []
    let keys = (context.arguments.operands + listed).withoutRepeats
    let records = try context.records()
    try records.snapshot { snapshot in
      for key in keys where try !snapshot.isErasable(key: key) {
        let absent = StoreError.recordNotFound(key)
        // Such a key is legal, and what cannot be undone is no place to guess.
        guard key.hasPrefix(" ") || key.hasSuffix(" ") else { throw absent }
        throw StoreError(
          absent.code, absent.message, hint: "Spaces around a key count as part of it.", key: key)
      }
    }
    let count = keys.count.counting("record")
    if context.arguments.has(.dryRun) {
      if !context.isJSON { try keys.forEach(context.output.key) }
      return try context.report(["erased": 0, "keys": keys], "Would erase \(count). Nothing was changed.")
    }
    guard let first = keys.first else { return try context.report(["erased": 0], "The list is empty.") }
    try context.confirmErasure("Erase \(keys.count == 1 ? "\"\(first)\"" : count) for good?")
    try records.erase(keys: keys)
    try context.report(
      ["erased": keys.count, "remains": whatErasureLeaves], "Erased \(count).", whatErasureLeaves)
  }

  private static let whatErasureLeaves: String = """
    What remains: the keys in the audit log, earlier backups, and older copies of the store's directory, which \
    can be read until you run rotate and then key forget.
    """
}

extension Flag {
  fileprivate static let keysFrom: Flag = Flag(
    "--keys-from", value: "FILE", "Take the keys from a file, one a line")
}
