import Primitives

/// JSON records whose top-level fields in a local spelling are converted as a table's columns are.
///
/// JSON has types of its own, so a field in standard spelling stays as it is: an id of `"12"` is meant as text.
final class TypedFields {
  private let table: FieldTable
  private let queue: SpooledQueue
  private var converter: ColumnConverter
  private var line: Int = 0

  /// Reads all the records from `next`.
  init(_ input: TextInput, rules: TypeRules, next: () throws -> JSONValue?) throws {
    (table, queue) = (FieldTable(named: input.name), SpooledQueue())
    var surveys: [ColumnSurvey] = []
    while let record = try next() {
      let line = input.position().line
      surveys.add(table.row(of: record, includingNumbers: true), line: line)
      var item = Bytes()
      item.append(integer: line)
      try queue.append(item + record.bytes)
    }
    converter = try ColumnConverter(for: table, names: table.names, surveys: surveys, rules: rules) {
      surveys[$0].hasLocalNumbers || surveys[$0].hasLocalDates
    }
  }

  /// Where the last record began.
  var place: String { table.place(ofLine: line) }
  var notes: [ImportNote] { converter.notes }

  func next() throws -> JSONValue? {
    guard var item = try queue.next() else { return nil }
    line = try item.integer(Int.self)
    return JSONValue(trusted: try item.bytes(item.remaining)).replacingMembers { name, value in
      guard let column = table.column(named: name),
        let cell = value.stringBytes ?? (value.kind == .number ? value.bytes : nil),
        let (text, isNumber) = converter.convert(
          cell, isNumber: value.kind == .number, column: column, line: line)
      else { return nil }
      // A number that JSON already has keeps its spelling.
      return isNumber ? (value.kind == .number ? nil : text) : [0x22] + text + [0x22]
    }
  }
}
