import Formats
import FoundationEssentials
import SecureStorage

extension Flag {
  /// The flags that say how found records are printed.
  static let recordLayout: [Flag] = [keysOnly, chosenFields, findFormat]

  fileprivate static let keysOnly: Flag = Flag("--keys", "Print only the keys")
  static let chosenFields: Flag = Flag("--fields", value: "A,B.C", "Only these fields of each record")
  static let findFormat: Flag = Flag(
    "--format", value: "jsonl|csv|table", "Print JSON Lines (the default), CSV, or a table with headers")
}

/// Prints what a query finds, in the form that the flags ask for.
struct RecordPrinter {
  /// Documents with more names than this between them get one column of JSON.
  private static let mostColumns: Int = 256

  private let context: Context
  private let format: String
  let fields: [String]

  init(_ context: Context) throws {
    let arguments = context.arguments
    try arguments.requireAtMostOne(of: .keysOnly, .chosenFields)
    self.context = context
    format = arguments.value(.findFormat) ?? "jsonl"
    guard format == "jsonl" || !context.isJSON else {
      throw StoreError.usage("--json and --format \(format) do not go together.", hint: "Give one of them.")
    }
    fields = arguments.fields
  }

  func print(_ query: Query, in snapshot: Snapshot) throws -> [QueryNote] {
    guard format != "jsonl" else { return try snapshot.forEachRecord(matching: query, printLine) }
    let (names, cells) = try columns(for: query, in: snapshot)
    var table = try TablePrinter(header: ["key"] + names, isCSV: format == "csv", output: context.output)
    let notes = try snapshot.forEachRecord(matching: query) { record in
      try table.add([record.key] + cells(JSONValue(trusted: Bytes(record.json))))
    }
    try table.finish()
    return notes
  }

  private func printLine(_ record: Record) throws {
    let output = context.output
    guard !context.arguments.has(.keysOnly) else {
      let isJSON = context.isJSON || context.arguments.has(.findFormat)
      return try isJSON ? output.json(["key": record.key]) : output.key(record.key)
    }
    var line = Bytes()
    line.append(
      exportLineOf: fields.isEmpty ? record.json : try record.json(ofFields: fields), key: record.key)
    try output.document(line)
  }

  private func columns(for query: Query, in snapshot: Snapshot) throws -> ([String], (JSONValue) -> [String])
  {
    if context.arguments.has(.keysOnly) || !fields.isEmpty {
      let paths = try fields.map(JSONPath.init(field:))
      return (fields, { document in paths.map { Self.cell(document.selecting($0)) } })
    }
    var (names, seen, fitsColumns): ([String], Set<String>, Bool) = ([], [], true)
    try snapshot.forEachMatch(of: query) { _, document in
      guard fitsColumns else { return }
      names += document.members.map(\.name).filter { seen.insert($0).inserted }
      fitsColumns = document.kind == .object && names.count <= Self.mostColumns
    }
    guard fitsColumns else { return (["value"], { [String(decoding: $0.oneLine, as: UTF8.self)] }) }
    return (names, { [names] document in names.map { Self.cell(document[$0]) } })
  }

  private static func cell(_ value: JSONValue?) -> String {
    String(decoding: value?.cell ?? [], as: UTF8.self)
  }
}

extension Arguments {
  /// What `--fields` lists. A backslash makes a comma part of a name.
  var fields: [String] {
    guard let list = value(.chosenFields) else { return [] }
    var (names, isEscaped) = ([""], false)
    for scalar in list.unicodeScalars {
      if scalar == ",", !isEscaped {
        names.append("")
      } else if scalar != " " || names.last != "" {
        names[names.count - 1].unicodeScalars.append(scalar)
      }
      isEscaped = scalar == "\\" && !isEscaped
    }
    return names.reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
  }
}
