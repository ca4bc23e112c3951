import FoundationEssentials
import SecureStorage

extension Command {
  static let importRecords: Command = Command(
    name: "import", operands: "[FILE...]", summary: "Import JSON Lines, JSON, CSV or TSV, all or nothing",
    details: """
      It reads stdin without FILE. Each file's form and encoding are recognised by its content. TEMPLATE makes \
      the key from fields of each record; without --key, the input must be what export writes. A key that \
      exists, or comes twice, is a conflict unless --replace is given.

      With --json it prints imported, replaced, dryRun and notes.
      """,
    flags: [.keyTemplate, .importFormat, .replace, .dryRun, .neuroGuide, .legacyKey] + Flag.owner,
    examples: [
      "secstore import Patient.ndjson Encounter.ndjson --key '{resourceType}/{id}'",
      "secstore import patients.csv --key 'patient/{Id}' --dry-run",
      "secstore import --neuroguide Documents/SecureStorage --legacy-key master.key",
    ]
  ) { context in
    let isDryRun = context.arguments.has(.dryRun)
    let isNeuroGuide = context.arguments.has(.neuroGuide) || context.arguments.has(.legacyKey)
    let summary = try isNeuroGuide ? context.importNeuroGuide() : context.importFiles()
    for note in summary.notes { context.messages.note(note) }
    try context.report(
      [
        "imported": summary.imported, "replaced": summary.replaced, "dryRun": isDryRun,
        "notes": summary.notes,
      ],
      "\(isDryRun ? "Would import" : "Imported") \(summary.imported.counting("record"))"
        + (summary.replaced == 0 ? "." : ", \(summary.replaced.grouped) in place of an earlier one."))
  }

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

  fileprivate func format(_ flag: Flag) -> RecordFormat? {
    arguments.value(flag).map { $0 == "jsonl" ? .jsonLines : $0 == "json" ? .json : .csv }
  }

  fileprivate func importFiles() throws -> ImportSummary {
    try records().importRecords(
      from: (arguments.operands.isEmpty ? ["-"] : arguments.operands).map(source),
      key: arguments.value(.keyTemplate), format: format(.importFormat), replacing: arguments.has(.replace),
      dryRun: arguments.has(.dryRun), progress: progress("Importing"))
  }

  fileprivate func importNeuroGuide() throws -> ImportSummary {
    guard let directory = arguments.url(.neuroGuide), let keyPath = arguments.value(.legacyKey),
      arguments.operands.isEmpty, !arguments.has(.keyTemplate), !arguments.has(.importFormat)
    else {
      throw StoreError.usage(
        "--neuroguide and --legacy-key go together, and without FILE, --key or --format.",
        hint: "Run: secstore import --neuroguide DIR --legacy-key FILE")
    }
    let key = try Secret.masterKey(from: secretFile(keyPath, holding: "key", limit: Secret.maximumLength))
    return try records().importNeuroGuide(
      at: directory, masterKey: key, replacing: arguments.has(.replace), dryRun: arguments.has(.dryRun),
      progress: progress("Importing"))
  }
}

extension Flag {
  fileprivate static let keyTemplate: Flag = Flag(
    "--key", value: "TEMPLATE", "Make each key from the record's fields, such as '{resourceType}/{id}'")
  fileprivate static let importFormat: Flag = Flag(
    "--format", value: "jsonl|json|csv|tsv", "The input's form. Default: recognised by content")
  fileprivate static let exportFormat: Flag = Flag("--format", value: "jsonl|csv", "The form. Default: jsonl")
  fileprivate static let replace: Flag = Flag(
    "--replace", "Replace records that exist. Of two, the last wins")
  fileprivate static let neuroGuide: Flag = Flag(
    "--neuroguide", value: "DIR", "Import the NeuroGuide app's SecureStorage directory")
  fileprivate static let legacyKey: Flag = Flag(
    "--legacy-key", value: "FILE", "NeuroGuide's master key: 32 bytes, raw, in hex or in base64")
}
