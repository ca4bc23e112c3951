import Primitives

/// Turns the rows of a table into JSON objects whose members are the cells, all as text.
///
/// Without a template the table is as export writes it: the column `key`, and either the column `value`
/// with JSON, or a column for each member.
final class TableRecords {
  private let input: TextInput
  private let template: KeyTemplate?
  private let layout: TableLayout
  private let keyColumns: [Int]
  /// The columns that go into a document, each with its `"name":`.
  private let members: [(column: Int, label: Bytes)]
  private let jsonColumn: Int?
  private let requiredWidth: Int
  /// The header's names as `isHeader` first compares them.
  private let roughNames: Set<Bytes>
  private var lastLength: Int = 0
  private(set) var notes: [String] = []
  private var hasNotedTotal: Bool = false

  /// The input must hold a sample's length, or all that there is.
  init(_ input: TextInput, template: KeyTemplate?, mayBeJSON: Bool) throws {
    let fields = template?.fields.map(\.name) ?? ["key"]
    guard let layout = TableLayout.find(in: input.unread, isWhole: input.hasEnded, naming: fields) else {
      throw Self.noHeader(in: input, template: template, mayBeJSON: mayBeJSON)
    }
    self.input = input
    self.template = template
    self.layout = layout
    let header = input.position(at: layout.headerRange.lowerBound).lineDescription
    try Self.check(layout, at: header)
    let keyColumns = try fields.map { try Self.column(named: $0, in: layout.names, at: header) }
    // The template's spelling stands, so that files whose headers differ only in case give equal records.
    var names = layout.names
    for (column, field) in zip(keyColumns, fields) { names[column] = field }
    let columns = names.indices.filter { !names[$0].isEmpty && (template != nil || !keyColumns.contains($0)) }
    members = columns.map { column in
      var label = Bytes()
      let name = Bytes(names[column].utf8)
      (template == nil ? CSV.unguarded(name) : name).withUnsafeBytes { label.append(jsonString: $0) }
      return (column, label + [0x3A])
    }
    self.keyColumns = keyColumns
    jsonColumn = template == nil && columns.map { names[$0].lowercased() } == ["value"] ? columns.first : nil
    requiredWidth = (names.lastIndex { !$0.isEmpty } ?? 0) + 1
    roughNames = Set(layout.names.map { Self.rough(Bytes($0.utf8)) })
    if layout.widthAbove > 0 { notes.append("The text above the header at \(header) was passed over.") }
    input.consume(layout.headerRange.upperBound)
  }

  func next() throws -> KeyedDocument? {
    guard var cells = try nextRow() else { return nil }
    try checkWidth(of: cells)
    guard let template else {
      cells = cells.map(CSV.unguarded)
      return KeyedDocument(
        key: String(decoding: cells[keyColumns[0]], as: UTF8.self), document: try document(cells))
    }
    noteTotal(in: cells)
    let key = try template.key { Bytes(cells[keyColumns[$0]].trimmingSpaces) }
    return KeyedDocument(key: key, document: try document(cells))
  }

  /// Passes over empty rows, and the header where files were joined together.
  private func nextRow() throws -> [Bytes]? {
    var skipped = 0
    while skipped <= JSON.maximumLength {
      input.consume(lastLength)
      lastLength = 0
      try input.fill(TextEncoding.byteOrderMark.count)
      // Each of several joined files may have had a mark. In an export it is part of a key.
      if template != nil && input.unread.starts(with: TextEncoding.byteOrderMark) {
        input.consume(TextEncoding.byteOrderMark.count)
      }
      if input.unread.isEmpty { return nil }
      let row = try parseRow()
      lastLength = row.length
      if let zero = input.unread.part(0..<row.length).offset(of: 0) {
        throw StoreError(
          .invalidRecord, "The table is broken at \(input.position(at: zero)): there is a zero byte.",
          hint: "The file may be damaged or only partly copied. Save or copy it again.")
      }
      if try !row.cells.allSatisfy(\.isBlank) && !isHeader(row.cells) { return row.cells }
      skipped += row.length
    }
    throw input.tooMuchSpace
  }

  private func parseRow() throws -> RowParser.Row {
    while true {
      do {
        if let row = try layout.parser.row(in: input.unread, isAtEnd: input.hasEnded) { return row }
      } catch {
        throw StoreError(
          .invalidRecord, "The table is broken at \(input.position(at: error.offset)): \(error.problem).",
          hint: "Put the cell in quotes, and double each quote within it.")
      }
      try input.extend(limit: template == nil ? JSONReader.maximumWrappedLength : JSON.maximumLength)
    }
  }

  private func isHeader(_ cells: [Bytes]) throws -> Bool {
    // The last test is cheap, and settles almost every row. A lone cell, or a row of an export,
    // may well be data.
    guard template != nil, requiredWidth > 1, cells.count >= requiredWidth,
      roughNames.contains(Self.rough(cells[requiredWidth - 1]))
    else { return false }
    let found = cells.prefix(requiredWidth).map { TableLayout.folded(TableLayout.name($0)) }
    let names = layout.names.prefix(requiredWidth).map(TableLayout.folded)
    guard found != names, found.sorted() == names.sorted() else {
      return found == names && cells.dropFirst(requiredWidth).allSatisfy(\.isBlank)
    }
    throw RecordFault(
      "is the header again, with the columns in another order", hint: "Import the parts as separate files.")
  }

  /// The start of a name, less letter case and what may stand between words.
  private static func rough(_ name: Bytes) -> Bytes {
    name.prefix(64).filter { $0 > 0x20 && $0 < 0x80 && $0 != 0x2D && $0 != 0x5F }.prefix(8).map { $0 | 0x20 }
  }

  private func checkWidth(of cells: [Bytes]) throws(RecordFault) {
    let names = layout.names
    guard cells.count >= requiredWidth, cells.dropFirst(names.count).allSatisfy(\.isBlank) else {
      throw RecordFault(
        "has \(cells.count) \(cells.count == 1 ? "cell" : "cells"), but the header has \(requiredWidth)",
        hint: "Give every row a cell for each column, and put cells that hold the separator in quotes.")
    }
    for column in 0..<min(names.count, cells.count) where names[column].isEmpty && !cells[column].isBlank {
      throw RecordFault(
        "has a value in column \(column + 1), which has no name", hint: "Name the column in the header.")
    }
  }

  private func noteTotal(in cells: [Bytes]) {
    guard !hasNotedTotal, cells[0].count == 5, cells[0].map({ $0 | 0x20 }).elementsEqual("total".utf8) else {
      return
    }
    hasNotedTotal = true
    notes.append(
      "The row at \(input.position().lineDescription) looks like a total; it was read as a record.")
  }

  private func document(_ cells: [Bytes]) throws -> Bytes {
    if let jsonColumn {
      do { try JSON.validate(cells[jsonColumn]) } catch  where error.has(.invalidJSON) {
        throw RecordFault(
          "has no valid JSON in its column \"value\"",
          hint: "If this table was not written by export, give a key template, such as {key}.",
          remedies: [.setKeyTemplate])
      }
      return cells[jsonColumn]
    }
    var document: Bytes = [0x7B]
    document.reserveCapacity(lastLength + members.count * 24)
    for member in members {
      if document.count > 1 { document.append(0x2C) }
      document += member.label
      cells[member.column].withUnsafeBytes { document.append(jsonString: $0) }
    }
    document.append(0x7D)
    return document
  }
}

/// What a header must be like.
extension TableRecords {
  private static func check(_ layout: TableLayout, at header: String) throws {
    var seen: [String: Int] = [:]
    for (column, name) in layout.names.enumerated() where !name.isEmpty {
      guard let first = seen.updateValue(column, forKey: name) else { continue }
      throw StoreError(
        .invalidRecord, "Columns \(first + 1) and \(column + 1) have the same name, at \(header).",
        hint: "Rename one of them.")
    }
    guard seen.count < 3 || layout.widthAbove < seen.count else {
      throw StoreError(
        .invalidRecord, "A row above the header at \(header) is as wide as the table, so it may be data.",
        hint: "Remove that row, or move it below the header.")
    }
  }

  private static func column(named field: String, in names: [String], at header: String) throws -> Int {
    if let exact = names.firstIndex(of: field) { return exact }
    let matches = names.indices.filter { TableLayout.folded(names[$0]) == TableLayout.folded(field) }
    guard matches.count == 1 else {
      throw StoreError(
        .invalidRecord, "More than one column at \(header) could be \"\(field)\".",
        hint: "Spell the name in the key template exactly as the header does.", remedies: [.setKeyTemplate])
    }
    return matches[0]
  }

  private static func noHeader(in input: TextInput, template: KeyTemplate?, mayBeJSON: Bool) -> StoreError {
    let names = template?.fields.map { "\"\($0.name)\"" }.joined(separator: " and ") ?? "\"key\""
    let table = "table whose header names \(names.isEmpty ? "its columns" : names)"
    let start = input.position(at: RawText(input.unread).skippingSpace(from: 0))
    return StoreError(
      .invalidRecord,
      "The text at \(start) starts \(mayBeJSON ? "neither JSON records nor a" : "no") \(table).",
      hint: template == nil
        ? "Say which fields make the key."
        : "Check the key template's names against the header, and that this is the right file.",
      remedies: [.setKeyTemplate])
  }
}

extension Array where Element == UInt8 {
  fileprivate var trimmingSpaces: ArraySlice<UInt8> { self[withUnsafeBytes(JSON.bareRange)] }
}
