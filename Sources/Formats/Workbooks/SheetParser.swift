import Primitives

/// Collects the rows of a sheet's XML as they are stored, with references not yet looked up.
final class SheetParser: XMLHandler {
  struct Cell {
    var column: Int = 0
    /// The attribute `t`: `s` for a shared string, `n` for a number, and so on.
    var type: String = "n"
    var style: Int = 0
    var hasFormula: Bool = false
    var hasValue: Bool = false
    var value: Bytes = []
  }

  struct StoredRow {
    var number: Int = 0
    /// From left to right. Empty cells are left out.
    var cells: [Cell] = []
  }

  private let archive: ZipArchive
  private var finished: ArraySlice<StoredRow> = []
  private var row: StoredRow = StoredRow()
  private var rowLength: Int = 0
  private var lastColumn: Int = -1
  private var cell: Cell?
  private var content: RichText
  private var isInData: Bool = false

  init(in archive: ZipArchive) {
    self.archive = archive
    content = RichText(in: archive)
  }

  func takeRow() -> StoredRow? { finished.popFirst() }

  func start(_ element: String, _ attributes: XMLAttributes) throws {
    guard isInData else { return isInData = element == "sheetData" }
    switch element {
    case "row" where cell != nil || !row.cells.isEmpty, "c" where cell != nil:
      throw archive.damaged("a row or a cell is out of place at row \(row.number)")
    case "row":
      // Rows and cells need not say where they are, and then follow the one before.
      row = StoredRow(number: attributes["r"].flatMap { UInt32($0) }.map(Int.init) ?? row.number + 1)
      (rowLength, lastColumn) = (0, -1)
    case "c":
      let column = attributes["r"].map(Self.column) ?? lastColumn + 1
      guard column > lastColumn, column < TableLayout.maximumColumns else {
        throw archive.damaged("the cells of row \(row.number) are out of order, or too many")
      }
      lastColumn = column
      cell = Cell(
        column: column, type: attributes["t"] ?? "n", style: attributes["s"].flatMap { Int($0) } ?? 0)
    case "f": cell?.hasFormula = true
    case "v", "is": cell?.hasValue = true
    default: break
    }
    if cell != nil { content.start(element) }
  }

  func text(_ bytes: UnsafeRawBufferPointer) throws { try content.append(bytes) }

  func end(_ element: String) throws {
    content.end(element)
    switch element {
    case "c":
      guard var cell = cell.take() else { return }
      cell.value = content.take()
      rowLength += cell.value.count
      guard rowLength <= JSON.maximumLength else { throw archive.tooLarge("has a row of over 64 MiB") }
      if !cell.value.isEmpty || cell.hasFormula { row.cells.append(cell) }
    case "row" where !row.cells.isEmpty:
      finished.append(row)
      row.cells = []
    case "sheetData": isInData = false
    default: break
    }
  }

  /// 0 for `A7`, and 26 for `AA7`.
  private static func column(of reference: String) -> Int {
    reference.utf8.prefix(4).prefix(while: \.isLetter).reduce(0) { $0 * 26 + Int($1 & 0x1F) } - 1
  }
}
