import FoundationEssentials
import SecureStorage

extension Command {
  static let export: Command = Command(
    name: "export", operands: "[PREFIX]", summary: "Write records as plain text that import reads back",
    details: """
      JSON Lines has one {"key":K,"value":V} a line. CSV has the column key, and then a column for each field if \
      the records came from one table, or else the column value with the JSON. With --fields it has a column for \
      each of those. No cell can run as a formula.

      --where and --filter choose records as they do for find. It covers the records that have no owner, or those \
      of one user. Of a stored file it writes only the manifest, and says so. For the whole store, use backup.
      """,
    flags: Flag.choosing + [.chosenFields, .exportFormat, .excel, .output, .force] + Flag.owner,
    examples: [
      "secstore export Patient/ | jq .value.birthDate", "secstore export --format csv -o records.csv",
      "secstore export Patient/ --where 'birthDate<1960-01-01' --fields name.0.family,birthDate --excel -o older.csv",
    ]
  ) { context in
    let path = context.arguments.value(.output) ?? "-"
    let (query, options) = try (
      context.arguments.query(prefix: context.arguments[0]), context.exportOptions()
    )
    let summary = try context.records().exportRecords(
      matching: query, to: context.destination(path), options: options,
      progress: context.progress("Exporting"))
    try context.show(summary.notes)
    summary.omissions.forEach(context.messages.warn)
    if options.hasByteOrderMark && summary.hasJSONColumn && summary.exported > 0 {
      context.messages.note(
        "Each record is JSON in the column value. For a column per field, add --fields a,b.c.")
    }
    guard path != "-" else { return }
    try context.report(
      ["exported": summary.exported, "file": URL(argument: path)],
      "Exported \(summary.exported.counting("record")) to \(path), which is not encrypted.")
  }
}

extension Context {
  fileprivate func exportOptions() throws -> ExportOptions {
    let format = format(.exportFormat)
    guard arguments.has(.excel) else {
      return ExportOptions(format: format ?? .jsonLines, fields: arguments.fields)
    }
    guard format != .jsonLines else {
      throw StoreError.usage("--excel and --format jsonl do not go together.", hint: "Give one of them.")
    }
    return .excel(fields: arguments.fields)
  }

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
  fileprivate static let excel: Flag = Flag("--excel", "Write CSV with a byte order mark, as Excel needs it")
}
