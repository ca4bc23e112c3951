import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let erasuresExport: Command = Command(
    name: "erasures export", summary: "Write the list of all erasures, to keep beside the backups",
    details:
      "It has keys and user ids in plain text, and no content. restore --erasures and erasures apply read it.",
    flags: [.output, .force], examples: ["secstore erasures export -o erasures.jsonl --force"]
  ) { context in
    let path = context.arguments.value(.output) ?? "-"
    let count = try context.store().exportErasures(to: context.destination(path))
    if path != "-" {
      try context.report(
        ["erasures": count, "file": URL(argument: path)], "Exported \(count.counting("erasure")).")
    }
  }

  static let erasuresApply: Command = Command(
    name: "erasures apply", operands: "FILE", summary: "Repeat a list of erasures in a restored store",
    details: """
      It takes the records that were meant. It spares, and names, a newer record under the same key, one that it is \
      unsure of, and one under a legal hold. Applying a list twice is harmless. With --json it prints erased, users, \
      spared and held.
      """,
    examples: ["secstore erasures apply erasures.jsonl"]
  ) { context in
    let report = try context.store().applyErasures(from: context.source(context.arguments[0]))
    try context.report(report.fields, report.summary)
    report.exceptions.forEach(context.messages.warn)
  }
}

extension ErasureReport {
  var fields: JSONFields {
    func list(_ items: [Item]) -> [JSONFields] { items.map { ["key": $0.key, "owner": $0.owner] } }
    return ["erased": erased.count, "users": erasedUsers, "spared": list(spared), "held": list(held)]
  }

  var summary: String {
    "Erased \(erased.count.counting("record")) and \(erasedUsers.count.counting("user")) by the list."
  }

  var exceptions: [StoreError] {
    let all: [StoreError?] = [
      spared.isEmpty
        ? nil
        : StoreError(
          StoreError.Code("erasure_spared", .conflict),
          "Spared \(spared.map(\.key).someNames): newer than the erasure, or not known to be what it meant.",
          hint: "Look at each, and erase it if it should go."),
      held.isEmpty
        ? nil
        : StoreError(
          .held, "A legal hold keeps \(held.map(\.key).someNames).",
          hint: "Apply the list again once it is released."),
    ]
    return all.compactMap { $0 }
  }
}
