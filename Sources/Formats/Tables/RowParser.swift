import Primitives

/// Splits one row of CSV or TSV into cells.
struct RowParser {
  struct Row {
    let cells: [Bytes]
    /// In the text, with the line end.
    let length: Int
  }

  struct Fault: Error {
    let problem: String
    let offset: Int
  }

  let separator: UInt8
  /// Whether a space follows each separator, as in a table typed by hand.
  var isPadded: Bool = false

  /// Nil if the row may go on past the bytes. Line ends within a quoted cell become LF.
  func row(in bytes: UnsafeRawBufferPointer, isAtEnd: Bool) throws(Fault) -> Row? {
    let text = RawText(bytes)
    var cells: [Bytes] = []
    var offset = 0
    while true {
      var opening = offset
      while text[opening] == 0x20 { opening += 1 }
      if text[opening] == 0x22 {
        guard let end = closingQuote(in: bytes, after: opening) else {
          guard isAtEnd else { return nil }
          throw Fault(problem: "a quote is not closed", offset: opening)
        }
        cells.append(unquoted(bytes.part(opening + 1..<end)))
        offset = end + 1
        while text[offset] == 0x20 { offset += 1 }
      } else {
        let start = isPadded && !cells.isEmpty && text[offset] == 0x20 ? offset + 1 : offset
        while offset < text.count && !endsCell(text[offset]) { offset += 1 }
        cells.append(bytes.part(start..<offset).copied)
      }
      if offset == text.count { return isAtEnd ? Row(cells: cells, length: offset) : nil }
      guard endsCell(text[offset]) else {
        throw Fault(problem: "text follows a closing quote", offset: offset)
      }
      offset += 1
      if text[offset - 1] != separator {
        return Row(
          cells: cells, length: text[offset - 1] == 0x0D && text[offset] == 0x0A ? offset + 1 : offset)
      }
      guard cells.count < TableLayout.maximumColumns else {
        throw Fault(problem: "a row has more than \(TableLayout.maximumColumns) cells, the limit", offset: 0)
      }
    }
  }

  @inline(__always)
  private func endsCell(_ byte: UInt8) -> Bool { byte == separator || byte == 0x0A || byte == 0x0D }

  private func closingQuote(in bytes: UnsafeRawBufferPointer, after opening: Int) -> Int? {
    var offset = opening + 1
    while let quote = bytes.offset(of: 0x22, from: offset) {
      guard quote + 1 < bytes.count && bytes[quote + 1] == 0x22 else { return quote }
      offset = quote + 2
    }
    return nil
  }

  private func unquoted(_ content: UnsafeRawBufferPointer) -> Bytes {
    var cell = Bytes()
    var offset = 0
    while let quote = content.offset(of: 0x22, from: offset) {
      cell.append(raw: content.part(offset..<quote + 1))
      offset = quote + 2
    }
    cell.append(raw: content.part(from: offset))
    return cell.withUnsafeBytes(\.withUnixLineEnds)
  }
}

extension Array where Element == UInt8 {
  var isBlank: Bool { allSatisfy(JSON.isSpace) }
}
