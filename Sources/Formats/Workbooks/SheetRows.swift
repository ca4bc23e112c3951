import Primitives

/// The rows of one sheet of a workbook, with each cell as text.
final class SheetRows: RowSource {
  private static let maximumSampleLength: Int = 4 << 20

  private let workbook: Workbook
  private let sheet: Workbook.Sheet
  private let strings: SharedStrings
  private let formats: [CellFormat]
  private let parser: SheetParser
  private let reader: XMLReader
  /// Rows that were read in search of the header, and lie below it.
  private var sample: ArraySlice<(number: Int, row: Row)> = []
  private var hasFormulas: Bool = false
  /// The first cell that has a date's format, but a number that is no date.
  private var firstImpossibleDate: String?
  private var sheetNotes: [ImportNote] = []
  private(set) var header: TableHeader = TableHeader(names: [])
  private(set) var line: Int = 0

  /// Nil if the sheet is empty.
  init?(_ archive: ZipArchive, options: ReadingOptions) throws {
    workbook = try Workbook(archive)
    sheet = try workbook.sheet(named: options.sheet)
    formats = try CellFormat.ofStyles(in: workbook)
    parser = SheetParser(in: archive)
    reader = try XMLReader(sheet.path, in: archive, handler: parser)
    strings = try SharedStrings(of: workbook)
    try readSample()
    let others = options.sheet == nil ? workbook.sheets.map(\.name).filter { $0 != sheet.name } : []
    if sample.isEmpty && others.isEmpty { return nil }
    try findHeader(options, otherSheets: others)
    guard !others.isEmpty else { return }
    sheetNotes.append(
      ImportNote("Only \(name) was read, not \(others.quotedList).", advice: .chooseSheet))
  }

  var name: String { "the sheet \"\(sheet.name)\" of \(workbook.archive.name)" }
  var traits: TableTraits { TableTraits(hasCellPositions: true, dateSystem: workbook.dateSystem) }

  var notes: [ImportNote] {
    var texts: [String] = []
    if hasFormulas && workbook.asksForRecalculation {
      texts.append(
        "The formulas in \(name) were imported with their saved results, which the workbook marks as out of "
          + "date. To be sure of them, open it in a spreadsheet, recalculate and save it.")
    }
    if let firstImpossibleDate {
      texts.append(
        "Dates that Excel cannot show, such as those before 1900, were kept as numbers, first in "
          + "\(firstImpossibleDate). To import them as dates, save the sheet as CSV.")
    }
    return sheetNotes + texts.map { ImportNote($0) }
  }

  func place(ofLine line: Int) -> String { "row \(line) of \(name)" }

  func next() throws -> Row? {
    guard let (number, row) = try sample.popFirst() ?? readRow() else { return nil }
    line = number
    // The cells that a row lacks are filled in, which makes its record larger than its XML.
    try workbook.archive.noteExpansion(by: max(0, header.names.count - row.cells.count) * 4)
    return row
  }

  private func readSample() throws {
    var length = 0
    while sample.count < HeaderSearch.sampleRows, length < Self.maximumSampleLength, let row = try readRow() {
      sample.append(row)
      length += row.row.cells.reduce(0) { $0 + $1.count + 8 }
    }
  }

  private func findHeader(_ options: ReadingOptions, otherSheets: [String]) throws {
    let search = HeaderSearch(rows: sample.map(\.row.cells))
    if let names = options.columns {
      return header = search.header(given: names)
    }
    guard let index = search.headerIndex(for: options.template) else {
      let problem = "There is no \(HeaderSearch.wanted(for: options.template)) in \(name)."
      guard otherSheets.isEmpty else {
        throw StoreError(
          .invalidRecord, "\(problem) The workbook also has \(otherSheets.quotedList).", advice: .chooseSheet)
      }
      throw StoreError(.invalidRecord, problem, advice: options.template == nil ? .giveKey : .checkHeader)
    }
    header = search.header(at: index, line: sample[index].number)
    sample = sample.dropFirst(index + 1)
  }

  private func readRow() throws -> (number: Int, row: Row)? {
    while true {
      if let stored = parser.takeRow() {
        let row = try resolve(stored)
        if !row.cells.allSatisfy(\.isBlank) { return (stored.number, row) }
      } else if reader.hasEnded {
        return nil
      } else {
        try reader.readPiece()
      }
    }
  }

  private func resolve(_ stored: SheetParser.StoredRow) throws -> Row {
    var row = Row(cells: Array(repeating: [], count: (stored.cells.last?.column ?? -1) + 1))
    var length = row.cells.count
    for cell in stored.cells {
      let (text, isNumber) = try content(of: cell, inRow: stored.number)
      row.cells[cell.column] = text
      if isNumber { row.numberColumns.insert(cell.column) }
      length += text.count
      guard length <= JSON.maximumLength else { throw workbook.archive.tooLarge("has a row of over 64 MiB") }
    }
    // One shared string can fill any number of cells.
    try workbook.archive.noteExpansion(by: length)
    return row
  }

  private func content(of cell: SheetParser.Cell, inRow number: Int) throws -> (text: Bytes, isNumber: Bool) {
    var location: String { "column \(cell.column + 1), \(place(ofLine: number))" }
    if cell.hasFormula {
      hasFormulas = true
      guard !cell.value.isEmpty || (cell.hasValue && cell.type != "n") else {
        throw StoreError(
          .invalidRecord, "The formula in \(location) has no saved result.",
          hint: "Open the workbook in a spreadsheet and save it, which works out its formulas.")
      }
      if cell.value.isEmpty { return ([], false) }
    }
    let content: (text: Bytes, isNumber: Bool)?
    switch cell.type {
    case "s":
      content = try Int(String(decoding: cell.value, as: UTF8.self)).flatMap(strings.text).map { ($0, false) }
    case "n":
      let format = formats.indices.contains(cell.style) ? formats[cell.style] : .number
      content = format.text(for: cell.value, in: workbook.dateSystem)
      if content?.isNumber == true && (format == .date || format == .dateAndTime) {
        firstImpossibleDate = firstImpossibleDate ?? location
      }
    case "b":
      content = (Bytes((cell.value == [0x30] || cell.value.first == 0x66 ? "FALSE" : "TRUE").utf8), false)
    default: content = (cell.value, false)
    }
    guard let content else { throw workbook.archive.damaged("the cell in \(location) has no valid value") }
    return content
  }
}
