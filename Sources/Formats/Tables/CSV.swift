import Primitives

/// Writes CSV (RFC 4180) whose cells a spreadsheet never runs.
package enum CSV {
  /// At a file's start, tells Excel that it is UTF-8.
  package static let byteOrderMark: Bytes = TextEncoding.byteOrderMark
  private static let formulaStarts: Set<Unicode.Scalar> = [
    "=", "+", "-", "@", "＝", "＋", "－", "＠", "\t", "\r",
  ]
  private static let apostrophe: UInt8 = 0x27

  /// One row with its CRLF.
  package static func row(_ cells: [String]) -> Bytes { row(bytes: cells.map { Bytes($0.utf8) }) }

  package static func row(bytes cells: [Bytes]) -> Bytes {
    var row = Bytes()
    for (index, cell) in cells.enumerated() {
      if index > 0 { row.append(0x2C) }
      append(guarded(cell), to: &row)
    }
    return row + [0x0D, 0x0A]
  }

  /// Whether import reads these names back as they are, in a header after the column `key`.
  package static func canBeColumns(_ names: [String]) -> Bool {
    let folded = names.map(TableHeader.folded)
    return !names.isEmpty && folded != ["value"] && !folded.contains("key") && Set(names).count == names.count
      && names.count < TableLayout.maximumColumns && row(names).count < TableLayout.sampleLength / 2
      && names.allSatisfy { !$0.isEmpty && canBeCell($0) && TableHeader.name(Bytes($0.utf8)) == $0 }
  }

  /// Whether import reads the text back as it is. It makes LF of a CR, and takes a zero byte for damage.
  package static func canBeCell(_ text: String) -> Bool { !text.utf8.contains { $0 == 0x0D || $0 == 0 } }

  /// The cell as it was before ``row(bytes:)`` guarded it.
  static func unguarded(_ cell: Bytes) -> Bytes {
    changingStarts(of: cell) { $0.first == apostrophe ? $0.dropFirst() : $0 }
  }

  private static func guarded(_ cell: Bytes) -> Bytes {
    isNegativeNumber(cell) ? cell : changingStarts(of: cell) { [apostrophe] + $0 }
  }

  /// Such as `-1.25` or `-1,25`. It cannot run, and with an apostrophe it would not be a number.
  private static func isNegativeNumber(_ cell: Bytes) -> Bool {
    cell.first == 0x2D && CellValue.isStandardNumber(cell.map { $0 == 0x2C ? 0x2E : $0 })
  }

  /// Changes each part of a cell that could start a formula. A spreadsheet that expects semicolons does not
  /// see the quotes of a later cell, so for it a new cell starts after each semicolon and line break.
  private static func changingStarts(of cell: Bytes, _ change: (ArraySlice<UInt8>) -> ArraySlice<UInt8>)
    -> Bytes
  {
    var result = Bytes()
    var start = 0
    while start < cell.count {
      let end = cell.withUnsafeBytes { $0[start...].firstIndex { $0 == 0x3B || $0 == 0x0A } }.map { $0 + 1 }
      let part = cell[start..<(end ?? cell.count)]
      let isRisky = start == 0 ? needsGuard(cell[...]) : needsGuard(part, pastQuotes: true)
      result += isRisky ? change(part) : part
      start = part.endIndex
    }
    return result
  }

  /// Looks past apostrophes too, so that the guard can always be told from the text and taken off.
  private static func needsGuard(_ cell: ArraySlice<UInt8>, pastQuotes: Bool = false) -> Bool {
    var bytes = cell.makeIterator()
    var decoder = UTF8()
    while case .scalarValue(let scalar) = decoder.decode(&bytes) {
      if formulaStarts.contains(scalar) { return true }
      if pastQuotes && scalar == "\"" { continue }
      guard scalar == "'" || scalar.value < 0x20 || scalar.properties.isWhitespace else { break }
    }
    return false
  }

  private static func append(_ cell: Bytes, to row: inout Bytes) {
    cell.withUnsafeBytes { cell in
      // Semicolons and tabs are quoted too, since a spreadsheet may take either for the separator.
      let special: Bytes = [0x22, 0x2C, 0x3B, 0x09, 0x0A, 0x0D]
      guard cell.first == 0x20 || special.contains(where: { cell.offset(of: $0) != nil }) else {
        return row.append(raw: cell)
      }
      row.append(0x22)
      var copied = 0
      while let quote = cell.offset(of: 0x22, from: copied) {
        row.append(raw: cell.part(copied..<quote + 1))
        row.append(0x22)
        copied = quote + 1
      }
      row.append(raw: cell.part(from: copied))
      row.append(0x22)
    }
  }
}
