import Primitives

/// The rows of CSV, TSV and their like.
final class TextRows: RowSource {
  private let input: TextInput
  private let layout: TableLayout
  /// Whether the table is as export writes it.
  private let isExport: Bool
  private var lastLength: Int = 0

  /// The input must hold a sample's length, or all that there is.
  init(_ input: TextInput, options: ReadingOptions) throws {
    guard let layout = TableLayout.find(in: input, options: options) else {
      let start = input.position(at: RawText(input.unread).skippingSpace(from: 0))
      let negation = options.format == nil ? "neither JSON records nor a" : "no"
      let needsNoField = HeaderSearch.goesByShape(options.template)
      throw StoreError(
        .invalidRecord,
        "The text at \(start) starts \(negation) \(HeaderSearch.wanted(for: options.template)).",
        advice: options.template == nil ? .giveKey : needsNoField ? .nameColumns : .checkHeader)
    }
    self.input = input
    self.layout = layout
    isExport = options.template == nil
    input.consume(layout.dataOffset)
  }

  var name: String { input.name }
  var header: TableHeader { layout.header }
  var traits: TableTraits { TableTraits(mayGroupWithPoints: layout.parser.separator == 0x3B) }
  var notes: [ImportNote] { [] }
  var line: Int { input.position().line }

  func place(ofLine line: Int) -> String { "line \(line) of \(name)" }

  func next() throws -> Row? {
    var skipped = 0
    while skipped <= JSON.maximumLength {
      input.consume(lastLength)
      lastLength = 0
      try input.fill(TextEncoding.byteOrderMark.count)
      // Each of several joined files may have had a mark. In an export it is part of a key.
      if !isExport && input.unread.starts(with: TextEncoding.byteOrderMark) {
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
      if !row.cells.allSatisfy(\.isBlank) && !isClosingFence(row.cells) { return Row(cells: row.cells) }
      skipped += row.length
    }
    throw input.tooMuchSpace
  }

  /// A table that was copied from Markdown. Its opening fence has passed for a title.
  private func isClosingFence(_ cells: [Bytes]) -> Bool {
    cells.count == 1 && header.widthAbove > 0 && cells[0].elementsEqual("```".utf8)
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
      try input.extend(limit: isExport ? JSONReader.maximumWrappedLength : JSON.maximumLength)
    }
  }
}
