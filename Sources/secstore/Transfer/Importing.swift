import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let importRecords: Command = Command(
    name: "import", operands: "[FILE...]", summary: "Import JSON, CSV, TSV or .xlsx, all or nothing",
    details: """
      It reads stdin without FILE. Each file's form, encoding and gzip compression are recognised by its \
      content. TEMPLATE makes the key from fields of each record: {field?} may be empty, {@row} is the \
      record's number and {@uuid} is random. Without --key, the input must be what export writes.

      A key that exists is a conflict, unless --replace or --update is given. So is a key that comes twice, \
      unless --replace is given.

      The cells of a table stay text. With --types, columns of numbers become JSON numbers and columns of dates \
      ISO 8601 text, however they are spelled. Leading zeros and long ids stay text.

      A note names erased keys that the import brings back. Manifests of stored files are left out.

      With --json it prints imported, replaced, dryRun and notes. --update adds added, changed, unchanged and \
      removed.
      """,
    flags: Flag.ofFileImport + [.replace, .dryRun, .neuroGuide, .legacyKey] + Flag.owner,
    examples: [
      "secstore import Patient.ndjson Encounter.ndjson.gz --key '{resourceType}/{id}'",
      "secstore import bundle.json --each entry.resource --key '{resourceType}/{id}'",
      "secstore import readings.csv --key 'reading/{@row}' --types --date-order dmy --dry-run",
      "secstore import roster.xlsx --sheet Pupils --key 'pupil/{id}' --update --delete-missing pupil/",
      "secstore import --neuroguide Documents/SecureStorage --legacy-key master.key",
    ]
  ) { context in
    context.namedStore.limitsCache.withLock { $0 = true }
    let isNeuroGuide = context.arguments.has(.neuroGuide) || context.arguments.has(.legacyKey)
    try context.report(isNeuroGuide ? context.importNeuroGuide() : context.importFiles())
  }
}

extension Context {
  fileprivate func importFiles() throws -> ImportSummary {
    let options = try importOptions()
    return try records().importRecords(
      from: (arguments.operands.isEmpty ? ["-"] : arguments.operands).map(source), options: options,
      progress: progress("Importing"))
  }

  private func importOptions() throws -> ImportOptions {
    let needs: [(Flag, Flag)] = [
      (.dateOrder, .types), (.decimalMark, .types), (.serialDates, .types), (.deleteMissing, .update),
    ]
    for (flag, needed) in needs where arguments.has(flag) && !arguments.has(needed) {
      throw StoreError.usage("\(flag.name) works only with \(needed.name).", hint: "Add \(needed.name).")
    }
    var options = ImportOptions(key: arguments.value(.keyTemplate))
    options.format = format(.importFormat)
    options.recordPath = arguments.value(.each)
    options.columns = arguments.value(.columns)?.split(separator: ",", omittingEmptySubsequences: false).map(
      String.init)
    options.padsRows = arguments.has(.padRows)
    options.sheet = arguments.value(.sheet)
    if arguments.has(.types) {
      options.types = ImportOptions.Types(
        dateOrder: arguments.value(.dateOrder).map { $0 == "dmy" ? .dayFirst : .monthFirst },
        decimalMark: arguments.value(.decimalMark).map { $0 == "point" ? .point : .comma },
        serialDateColumns: arguments.values(.serialDates))
    }
    options.replacesExisting = arguments.has(.replace)
    options.updatesExisting = arguments.has(.update)
    options.deletesMissingWithPrefix = arguments.value(.deleteMissing)
    options.isDryRun = arguments.has(.dryRun)
    options.skipsErased = arguments.has(.skipErased)
    return options
  }

  fileprivate func importNeuroGuide() throws -> ImportSummary {
    guard let directory = arguments.url(.neuroGuide), let keyPath = arguments.value(.legacyKey),
      arguments.operands.isEmpty, !Flag.ofFileImport.contains(where: arguments.has)
    else {
      throw StoreError.usage(
        "--neuroguide and --legacy-key go together, and without FILE or a flag for files, such as --key.",
        hint: "Run: secstore import --neuroguide DIR --legacy-key FILE")
    }
    let key = try Secret.masterKey(from: secretFile(keyPath, holding: "key", limit: Secret.maximumLength))
    return try records().importNeuroGuide(
      at: directory, masterKey: key, replacing: arguments.has(.replace), dryRun: arguments.has(.dryRun),
      progress: progress("Importing"))
  }

  fileprivate func report(_ summary: ImportSummary) throws {
    let (isDryRun, imported) = (arguments.has(.dryRun), summary.imported - summary.skipped)
    let notes = summary.advisedNotes.map { note in
      note.advice.map { "\(note.sentences) \($0.commandHint)" } ?? note.text
    }
    for note in notes { messages.note(note) }
    var fields: JSONFields = [
      "imported": imported, "replaced": summary.replaced, "dryRun": isDryRun, "notes": notes,
    ]
    for (name, count) in [("skipped", summary.skipped), ("erased", summary.erased), ("held", summary.held)]
    where count > 0 {
      fields.add(name, count)
    }
    var counts = summary.replaced == 0 ? [] : [("added", summary.added), ("replaced", summary.replaced)]
    if arguments.has(.update) {
      counts = [
        ("added", summary.added), ("changed", summary.changed), ("unchanged", summary.unchanged),
        ("removed", summary.removed),
      ]
      for (name, count) in counts { fields.add(name, count) }
      let repeated = summary.replaced - summary.changed
      if repeated > 0 { counts.append(("replaced by a later one with the same key", repeated)) }
    }
    let details = counts.map { "\($1.grouped) \($0)" }.joined(separator: ", ")
    try report(
      fields,
      "\(isDryRun ? "Would import" : "Imported") \(imported.counting("record"))"
        + (counts.isEmpty ? "." : ": \(details)."))
  }
}

extension Flag {
  fileprivate static let ofFileImport: [Flag] = [
    keyTemplate, importFormat, each, columns, padRows, sheet, types, dateOrder, decimalMark, serialDates,
    update, deleteMissing, skipErased,
  ]

  fileprivate static let keyTemplate: Flag = Flag(
    "--key", value: "TEMPLATE", "Make each key from the record's fields, such as '{resourceType}/{id}'")
  fileprivate static let importFormat: Flag = Flag(
    "--format", value: "jsonl|json|csv|tsv", "The input's form. Default: recognised by content")
  fileprivate static let each: Flag = Flag(
    "--each", value: "PATH", "In JSON, the records are the values there, such as data or entry.resource")
  fileprivate static let columns: Flag = Flag(
    "--columns", value: "NAMES", "The columns of a table without a header, such as time,glucose")
  fileprivate static let padRows: Flag = Flag("--pad-rows", "Cells that are missing at a row's end are empty")
  fileprivate static let sheet: Flag = Flag(
    "--sheet", value: "NAME", "The sheet of a workbook. Default: the first that is not hidden")
  fileprivate static let types: Flag = Flag("--types", "Convert a table's columns of numbers and of dates")
  fileprivate static let dateOrder: Flag = Flag(
    "--date-order", value: "dmy|mdy", "With --types: whether 04/03/1955 has the day or the month first")
  fileprivate static let decimalMark: Flag = Flag(
    "--decimal", value: "point|comma", "With --types: the decimal mark, where 1,234 or 1.234 leaves it open")
  fileprivate static let serialDates: Flag = Flag(
    "--dates", value: "COLUMN", "With --types: its numbers are a spreadsheet's serial dates",
    isRepeatable: true)
  fileprivate static let update: Flag = Flag("--update", "Write only the records that are new or differ")
  fileprivate static let deleteMissing: Flag = Flag(
    "--delete-missing", value: "PREFIX", "With --update: delete the records under PREFIX that the input lacks"
  )
  fileprivate static let skipErased: Flag = Flag("--skip-erased", "Leave out records whose keys were erased")
  fileprivate static let replace: Flag = Flag(
    "--replace", "Replace records that exist. Of two, the last wins")
  fileprivate static let neuroGuide: Flag = Flag(
    "--neuroguide", value: "DIR", "Import the NeuroGuide app's SecureStorage directory")
  fileprivate static let legacyKey: Flag = Flag(
    "--legacy-key", value: "FILE", "NeuroGuide's master key: 32 bytes, raw, in hex or in base64")
}
