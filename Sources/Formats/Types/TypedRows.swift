import Primitives

/// The rows of a table with their numbers and dates in standard spelling.
///
/// A column's last cell may decide how its first is read. So all rows are surveyed first, and wait in a
/// spool, since a pipe cannot be read twice.
final class TypedRows {
  private let queue: SpooledQueue
  private var converter: ColumnConverter
  /// Where the last row began.
  private(set) var line: Int = 0

  init(_ rows: DataRows, columns: inout TableColumns, rules: TypeRules, ignoring ignored: Int?) throws {
    queue = SpooledQueue()
    var surveys: [ColumnSurvey] = []
    while let row = try rows.next() {
      let line = rows.source.line
      surveys.add(row, line: line)
      try queue.append(Self.encoded(row, line: line))
    }
    while columns.all.count < surveys.count { columns.addUnnamed() }
    converter = try ColumnConverter(
      for: rows.source, names: columns.all.map(\.name), surveys: surveys, rules: rules
    ) {
      $0 != ignored
    }
  }

  var notes: [ImportNote] { converter.notes }

  /// The row's `numberColumns` are those that now hold a JSON number.
  func next() throws -> Row? {
    guard var reader = try queue.next() else { return nil }
    line = try reader.integer(Int.self)
    var row = Row(cells: [])
    while reader.remaining > 0 {
      let (isNumber, cell) = try (reader.integer(UInt8.self) == 1, reader.counted())
      let converted = converter.convert(cell, isNumber: isNumber, column: row.cells.count, line: line)
      if converted?.isNumber == true { row.numberColumns.insert(row.cells.count) }
      row.cells.append(converted?.text ?? cell)
    }
    return row
  }

  private static func encoded(_ row: Row, line: Int) -> Bytes {
    var bytes = Bytes()
    bytes.append(integer: line)
    for (column, cell) in row.cells.enumerated() {
      bytes.append(row.numberColumns.contains(column) ? 1 : 0)
      bytes.append(counted: cell)
    }
    return bytes
  }
}
