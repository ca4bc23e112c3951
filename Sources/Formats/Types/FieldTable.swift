import Primitives

/// Sees JSON records as a table, with a column for each top-level field that holds text or a number.
final class FieldTable: Table {
  /// Records with more names than this between them are no table, and the rest are left alone.
  private static let maximumColumns: Int = 1024

  let name: String
  let traits: TableTraits = TableTraits()
  private(set) var names: [String] = []
  private var columns: [String: Int] = [:]

  init(named name: String) { self.name = name }

  func place(ofLine line: Int) -> String { "line \(line) of \(name)" }

  func column(named name: String) -> Int? { columns[name] }

  func row(of record: JSONValue, includingNumbers: Bool) -> Row {
    var row = Row(cells: [])
    for (name, value) in record.members {
      guard let cell = value.stringBytes ?? (includingNumbers && value.kind == .number ? value.bytes : nil)
      else {
        continue
      }
      if columns[name] == nil && names.count < Self.maximumColumns {
        columns[name] = names.count
        names.append(name)
      }
      guard let column = columns[name] else { continue }
      while row.cells.count <= column { row.cells.append([]) }
      row.cells[column] = cell
      if value.kind == .number { row.numberColumns.insert(column) }
    }
    return row
  }
}
