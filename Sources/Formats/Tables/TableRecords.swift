import Primitives

/// Turns the rows of a table into JSON objects whose members are the cells.
///
/// Without a template the table is as export writes it: the column `key`, and either the column `value`
/// with JSON, or a column for each member.
final class TableRecords: RecordSource {
  private let rows: DataRows
  private let template: KeyTemplate?
  private var columns: TableColumns
  /// The column `key` of an export, which is not part of the record.
  private let exportKeyColumn: Int?
  private let jsonColumn: Int?
  /// Set if numbers and dates are converted. It has read all the rows by then.
  private let typed: TypedRows?
  /// Hears the rows that stay text.
  private var spellings: LocalSpellings
  private var usedUnnamedColumns: Set<Int> = []

  init(_ source: any RowSource, options: ReadingOptions) throws {
    rows = try DataRows(source, options: options)
    template = options.template
    let columns = try TableColumns(of: source, template: template)
    let keyColumn = template == nil ? columns.keyColumns[0] : nil
    let others = columns.all.indices.filter { columns.all[$0].isNamed && $0 != keyColumn }
    let holdsJSON = template == nil && others.map { columns.all[$0].name.lowercased() } == ["value"]
    self.columns = columns
    exportKeyColumn = keyColumn
    jsonColumn = holdsJSON ? others.first : nil
    spellings = LocalSpellings(traits: source.traits, ignoring: keyColumn)
    if let rules = options.types, !holdsJSON {
      typed = try TypedRows(rows, columns: &self.columns, rules: rules, ignoring: keyColumn)
    } else {
      typed = nil
    }
  }

  var place: String { rows.source.place(ofLine: typed?.line ?? rows.source.line) }

  var notes: [ImportNote] {
    rows.notes + columns.notes + usedUnnamedColumns.sorted().map(columns.note(onUnnamed:))
      + (typed?.notes ?? spellings.notes(on: columns.all.map(\.name), of: rows.source.name))
  }

  func next(number: Int) throws -> KeyedDocument? {
    guard let row = try typed == nil ? rows.next() : typed?.next() else { return nil }
    if let jsonColumn {
      return KeyedDocument(key: try key(of: row, number: number), document: try json(in: row, jsonColumn))
    }
    if typed == nil { spellings.add(row) }
    return KeyedDocument(key: try key(of: row, number: number), document: document(of: row))
  }

  private func key(of row: Row, number: Int) throws -> String {
    guard let template else { return String(decoding: row.cells[exportKeyColumn ?? 0], as: UTF8.self) }
    return try template.key(ofRecord: number) { field in
      columns.keyColumns[field].map { row.cells[$0].withUnsafeBytes { JSON.trimmed($0).copied } }
    }
  }

  private func json(in row: Row, _ column: Int) throws -> Bytes {
    guard row.cells.indices.allSatisfy({ $0 == column || $0 == exportKeyColumn || row.cells[$0].isBlank })
    else {
      throw RecordFault("has a value in a column that has no name", advice: .giveKey)
    }
    do { try JSON.validate(row.cells[column]) } catch  where error.has(.invalidJSON) {
      throw RecordFault(
        "has no valid JSON in its column \"value\", as a table from export has", advice: .giveKey)
    }
    return row.cells[column]
  }

  private func document(of row: Row) -> Bytes {
    while columns.all.count < row.cells.count { columns.addUnnamed() }
    let hasNumbers = typed != nil
    var document: Bytes = [0x7B]
    document.reserveCapacity(row.cells.reduce(2) { $0 + $1.count + 24 })
    for (index, column) in zip(row.cells.indices, columns.all) where index != exportKeyColumn {
      if !column.isNamed {
        if row.cells[index].isBlank { continue }
        usedUnnamedColumns.insert(index)
      }
      if document.count > 1 { document.append(0x2C) }
      document += column.label
      if hasNumbers && row.numberColumns.contains(index) {
        document += row.cells[index]
      } else {
        row.cells[index].withUnsafeBytes { document.append(jsonString: $0) }
      }
    }
    document.append(0x7D)
    return document
  }
}
