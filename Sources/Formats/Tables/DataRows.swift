import Primitives

/// The rows of a table that are data, each with a cell for every named column.
final class DataRows {
  let source: any RowSource
  private let names: [String]
  private let traits: TableTraits
  private let isExport: Bool
  private let padsRows: Bool
  /// Up to the last column that has a name.
  private let requiredWidth: Int
  /// The header's names as `isHeader` first compares them.
  private let roughNames: Set<UInt64>
  private var totalLine: Int?

  init(_ source: any RowSource, options: ReadingOptions) throws {
    self.source = source
    names = source.header.names
    traits = source.traits
    isExport = options.template == nil
    padsRows = options.padsRows || traits.hasCellPositions
    requiredWidth = (names.lastIndex { !$0.isEmpty } ?? 0) + 1
    roughNames = Set(names.map { Self.rough(Bytes($0.utf8)) })
    let width = names.count { !$0.isEmpty }
    guard let line = source.header.line, width >= 3, source.header.widthAbove >= width else { return }
    throw StoreError(
      .invalidRecord,
      "A row above the header at \(source.place(ofLine: line)) is as wide as the table, so it may be data.",
      hint: "Remove that row, or move it below the header.")
  }

  var notes: [ImportNote] {
    var texts: [String] = []
    if let line = source.header.line, source.header.widthAbove > 0 {
      texts.append("The text above the header at \(source.place(ofLine: line)) was passed over.")
    }
    if source.header.firstRowLooksLikeHeader {
      texts.append(
        "The first record of \(source.name) looks like a header or a row of units; it was imported.")
    }
    if let totalLine {
      texts.append(
        "The row at \(source.place(ofLine: totalLine)) looks like a total; it was read as a record.")
    }
    return source.notes + texts.map { ImportNote($0) }
  }

  /// Passes over the header where files were joined together.
  func next() throws -> Row? {
    do {
      while var row = try source.next() {
        if try isHeader(row.cells) { continue }
        try checkWidth(of: row.cells)
        while row.cells.count < requiredWidth { row.cells.append([]) }
        if isExport { row.cells = row.cells.map(CSV.unguarded) } else { noteTotal(in: row.cells) }
        return row
      }
      return nil
    } catch let fault as RecordFault {
      throw fault.reported(at: source.place(ofLine: source.line))
    }
  }

  private func isHeader(_ cells: [Bytes]) throws -> Bool {
    // The last test is cheap, and decides almost every row. A lone cell, or a row of an export,
    // may well be data.
    guard !isExport, requiredWidth > 1, cells.count >= requiredWidth, !cells[requiredWidth - 1].isEmpty,
      roughNames.contains(Self.rough(cells[requiredWidth - 1]))
    else { return false }
    let found = cells.prefix(requiredWidth).map { TableHeader.folded(TableHeader.name($0)) }
    let names = names.prefix(requiredWidth).map(TableHeader.folded)
    guard found != names, found.sorted() == names.sorted() else {
      return found == names && cells.dropFirst(requiredWidth).allSatisfy(\.isBlank)
    }
    throw RecordFault(
      "is the header again, with the columns in another order", hint: "Import the parts as separate files.")
  }

  /// Eight bytes of a name, less letter case and what may stand between words.
  private static func rough(_ name: Bytes) -> UInt64 {
    name.prefix(64).reduce(0) { packed, byte in
      byte > 0x20 && byte < 0x80 && byte != 0x2D && byte != 0x5F ? packed << 8 | UInt64(byte | 0x20) : packed
    }
  }

  private func checkWidth(of cells: [Bytes]) throws(RecordFault) {
    var problem: String {
      let expected = source.header.line == nil ? "the columns given are" : "the header has"
      return "has \(cells.count) \(cells.count == 1 ? "cell" : "cells"), but \(expected) \(requiredWidth)"
    }
    guard cells.count >= requiredWidth || padsRows else { throw RecordFault(problem, advice: .padRows) }
    // A separator that lacks its quotes pushes the last cell out, even if that one is empty and unnamed.
    guard cells.count > names.count, !traits.hasCellPositions,
      !cells.dropFirst(requiredWidth).allSatisfy(\.isBlank)
    else { return }
    throw RecordFault(
      problem, hint: "Give every column a name, and put cells that hold the separator in quotes.")
  }

  private func noteTotal(in cells: [Bytes]) {
    guard totalLine == nil, cells[0].count == 5, cells[0].lazy.map({ $0 | 0x20 }).elementsEqual("total".utf8)
    else { return }
    totalLine = source.line
  }
}
