import FoundationEssentials
import SecureStorage

extension Command {
  static let export: Command = Command(
    name: "export", operands: "[PREFIX]", summary: "Write records as plain text that import reads back",
    details: """
      JSON Lines has one {"key":K,"value":V} a line. CSV has the column key, and then a column for each field if \
      the records came from one table, or else the column value with the JSON. No cell can run as a formula.

      It covers the records that have no owner, or those of one user. For the whole store, use backup.
      """,
    flags: [.exportFormat, .output, .force] + Flag.owner,
    examples: [
      "secstore export Patient/ | jq .value.birthDate", "secstore export --format csv -o records.csv",
    ]
  ) { context in
    let path = context.arguments.value(.output) ?? "-"
    let count = try context.records().exportRecords(
      withPrefix: context.arguments.operand(0) ?? "", to: context.destination(path),
      format: context.format(.exportFormat) ?? .jsonLines, progress: context.progress("Exporting"))
    guard path != "-" else { return }
    try context.report(
      ["exported": count, "file": URL(argument: path)],
      "Exported \(count.counting("record")) to \(path), which is not encrypted.")
  }
}

extension Context {
  /// A file that the user named, or stdin for `-`.
  func source(_ path: String) -> InputSource {
    InputSource(name: path == "-" ? "standard input" : path) { try self.openInput(path) }
  }

  /// A file that the user named, which replaces another only with `--force`, or stdout for `-`.
  func destination(_ path: String) -> OutputDestination {
    guard path == "-" else { return .file(URL(argument: path), replacing: arguments.has(.force)) }
    return .handler { [output] in
      try output.document($0)
      try output.flush()
    }
  }

  func format(_ flag: Flag) -> RecordFormat? {
    arguments.value(flag).map { $0 == "jsonl" ? .jsonLines : $0 == "json" ? .json : .csv }
  }
}

extension Flag {
  fileprivate static let exportFormat: Flag = Flag("--format", value: "jsonl|csv", "The form. Default: jsonl")
}
