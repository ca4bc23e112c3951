import Primitives

/// Where a table's header is, and how its cells are separated. The header is the first row that names
/// every field of the key, which is what tells it from a title.
struct TableLayout {
  static let sampleLength: Int = 128 << 10
  static let maximumColumns: Int = 16_384
  private static let maximumLinesAbove: Int = 50
  private static let separators: Bytes = Bytes(",;\t|".utf8)

  private(set) var parser: RowParser
  /// Without the spaces around them. An unnamed column has an empty one.
  let names: [String]
  let headerRange: Range<Int>
  /// The most cells that any row above the header has filled.
  let widthAbove: Int

  /// Nil if no row near the start names all of `fields`.
  static func find(in sample: UnsafeRawBufferPointer, isWhole: Bool, naming fields: [String]) -> TableLayout?
  {
    let declared = declaredSeparator(in: sample)
    let candidates = (declared.map { [$0.separator] } ?? separators).compactMap { separator in
      find(in: sample, from: declared?.length ?? 0, isWhole: isWhole, separator: separator, naming: fields)
    }
    // The first of equals wins, which is the comma for a table of one column.
    return candidates.max { $0.names.count < $1.names.count }
  }

  /// Ignores letter case, spaces, hyphens and underscores.
  static func folded(_ name: String) -> String {
    name.lowercased().filter { !$0.isWhitespace && $0 != "_" && $0 != "-" }
  }

  static func name(_ cell: Bytes) -> String {
    String(decoding: cell, as: UTF8.self).trimmed { $0.isSpaceOrNewline || $0 == "\u{FEFF}" }
  }

  private static func find(
    in sample: UnsafeRawBufferPointer, from first: Int, isWhole: Bool, separator: UInt8,
    naming fields: [String]
  ) -> TableLayout? {
    let parser = RowParser(separator: separator)
    let wanted = Set(fields.map(folded))
    var start = first
    var widthAbove = 0
    for _ in 0...maximumLinesAbove {
      while start < sample.count && (sample[start] == 0x0A || sample[start] == 0x0D) { start += 1 }
      if sample[start...].starts(with: TextEncoding.byteOrderMark) {
        start += TextEncoding.byteOrderMark.count
      }
      guard start < sample.count else { break }
      guard let row = try? parser.row(in: sample.part(from: start), isAtEnd: isWhole) else {
        // A title need not follow the rules for quotes.
        start = sample[start...].firstIndex { $0 == 0x0A || $0 == 0x0D } ?? sample.count
        continue
      }
      let names = row.cells.map(name)
      let width = names.filter { !$0.isEmpty }.count
      if width > (wanted.isEmpty ? 1 : 0) && wanted.isSubset(of: names.map(folded)) {
        var layout = TableLayout(
          parser: parser, names: names, headerRange: start..<start + row.length, widthAbove: widthAbove)
        layout.parser.isPadded = isPadded(sample.part(from: start), separator: separator)
        return layout
      }
      widthAbove = max(widthAbove, width)
      start += row.length
    }
    return nil
  }

  /// Whether a space follows every separator outside quotes, in the header and in the row below it.
  private static func isPadded(_ table: UnsafeRawBufferPointer, separator: UInt8) -> Bool {
    let text = RawText(table)
    var (isQuoted, lines) = (false, 0)
    for offset in 0..<text.count {
      if text[offset] == 0x22 { isQuoted.toggle() }
      guard !isQuoted else { continue }
      if text[offset] == separator && text[offset + 1] > 0x20 { return false }
      if text[offset] == 0x0A { lines += 1 }
      if lines == 2 { break }
    }
    return separator != 0x09
  }

  /// Excel's `sep=;` line.
  private static func declaredSeparator(in sample: UnsafeRawBufferPointer) -> (separator: UInt8, length: Int)?
  {
    let line = sample.prefix(1024).prefix { $0 != 0x0A && $0 != 0x0D }
    let bare = line.filter { $0 != 0x22 }
    guard bare.count > 4, String(decoding: bare[..<4], as: UTF8.self).lowercased() == "sep=", bare[4] < 0x80
    else { return nil }
    return (bare[4], line.count)
  }
}
