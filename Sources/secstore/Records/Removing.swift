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
}
