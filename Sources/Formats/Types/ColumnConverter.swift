import Primitives

/// Converts cells by the types of their columns, and counts those that do not fit.
struct ColumnConverter {
  private let table: any Table
  /// Nil for a column that is left alone.
  private let types: [ColumnType?]
  /// By column, the cells that were kept as text.
  private var strays: [Int: (count: Int, firstLine: Int)] = [:]

  /// Throws if a column for which `isConverted` holds could be read in two ways.
  init(
    for table: any Table, names: [String], surveys: [ColumnSurvey], rules: TypeRules,
    isConverted: (Int) -> Bool
  ) throws {
    let serialColumns = try Self.serialColumns(among: names, of: table, rules: rules)
    let mayGroupWithPoints = surveys.mayGroupWithPoints(table.traits)
    self.table = table
    types = try surveys.indices.map { column in
      let holdsSerials = serialColumns.contains(column)
      guard holdsSerials || isConverted(column) else { return nil }
      return try ColumnType(
        named: names[column], in: table, survey: surveys[column], rules: rules, holdsSerials: holdsSerials,
        mayGroupWithPoints: mayGroupWithPoints)
    }
  }

  var notes: [ImportNote] {
    types.enumerated().flatMap { column, type -> [ImportNote] in
      guard let type, let (count, line) = strays[column] else { return type?.notes ?? [] }
      let noun = type.kind == .numbers ? "number" : "date"
      let fate = count == 1 ? "is not a \(noun) and was" : "are not \(noun)s and were"
      let text =
        "\(count) \(count == 1 ? "cell" : "cells") in the column \"\(type.name)\" \(fate) kept as text, "
        + "\(count == 1 ? "" : "first ")at \(table.place(ofLine: line))."
      return type.notes + [ImportNote(text)]
    }
  }

  /// The cell in standard spelling, and whether that is a JSON number. Nil if it stays as it is.
  mutating func convert(_ cell: Bytes, isNumber: Bool, column: Int, line: Int) -> (
    text: Bytes, isNumber: Bool
  )? {
    guard let type = types[column], type.kind != .text else { return nil }
    let value = CellValue(cell, isNumber: isNumber)
    if let standard = type.converted(value) { return (standard, type.kind == .numbers) }
    if value != .empty { strays[column, default: (0, line)].count += 1 }
    return nil
  }

  private static func serialColumns(among names: [String], of table: any Table, rules: TypeRules) throws
    -> [Int]
  {
    try rules.serialDateColumns.flatMap { name in
      let found = TableColumns.find(name, among: names)
      // JSON without records has no names to check against.
      guard found.isEmpty && !names.isEmpty else { return found }
      throw StoreError(
        .invalidArgument, "\(table.name) has no column \"\(name)\" to read dates from.",
        hint: "Spell the name as the file does.")
    }
  }
}
