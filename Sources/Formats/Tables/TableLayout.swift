import Primitives

/// How the cells of delimited text are separated, and where its rows begin.
struct TableLayout {
  static let sampleLength: Int = 128 << 10
  static let maximumColumns: Int = 16_384
  private static let separators: Bytes = Bytes(",;\t|".utf8)

  private(set) var parser: RowParser
  let header: TableHeader
  /// Where the first row below the header starts.
  let dataOffset: Int

  /// The first rows, as one separator divides them.
  private struct Sample {
    let parser: RowParser
    var rows: [[Bytes]] = []
    var ranges: [Range<Int>] = []
  }

  /// The input must hold a sample's length, or all that there is. Nil if no header is near its start.
  static func find(in input: TextInput, options: ReadingOptions) -> TableLayout? {
    let declared = declaredSeparator(in: input.unread)
    let start = declared?.length ?? 0
    let samples = (declared.map { [$0.separator] } ?? separators).map { sample(input, from: start, at: $0) }
    if let names = options.columns { return layout(given: names, among: samples, from: start, in: input) }
    var layouts = samples.compactMap { sample -> TableLayout? in
      let search = HeaderSearch(rows: sample.rows)
      guard let index = search.headerIndex(for: options.template) else { return nil }
      let range = sample.ranges[index]
      var layout = TableLayout(
        parser: sample.parser,
        header: search.header(at: index, line: input.position(at: range.lowerBound).line),
        dataOffset: range.upperBound)
      layout.parser.isPadded = isPadded(
        input.unread.part(from: range.lowerBound), separator: sample.parser.separator)
      return layout
    }
    // A separator that does not occur makes one column of any text, whose first line would pass for a header.
    let hasColumns = samples.contains { sample in sample.rows.count { $0.count > 1 } * 2 > sample.rows.count }
    if HeaderSearch.goesByShape(options.template) && hasColumns {
      layouts.removeAll { $0.header.names.count == 1 }
    }
    // The first of equals wins, which is the comma for a table of one column.
    return layouts.max { $0.header.names.count < $1.header.names.count }
  }

  /// Chooses the separator that gives the most rows a cell for each name.
  private static func layout(
    given names: [String], among samples: [Sample], from start: Int, in input: TextInput
  )
    -> TableLayout?
  {
    func fit(_ sample: Sample) -> (Int, Int, Int) {
      let exact = sample.rows.count {
        $0.count >= names.count && $0.dropFirst(names.count).allSatisfy(\.isBlank)
      }
      // Commas are also decimal marks and punctuation, so they are the weakest evidence.
      return (exact, exact > 0 && sample.parser.separator != 0x2C ? 1 : 0, sample.rows.first?.count ?? 0)
    }
    guard let best = samples.max(by: { fit($0) < fit($1) }) else { return nil }
    var layout = TableLayout(
      parser: best.parser, header: HeaderSearch(rows: best.rows).header(given: names), dataOffset: start)
    layout.parser.isPadded = isPadded(input.unread.part(from: start), separator: best.parser.separator)
    return layout
  }

  private static func sample(_ input: TextInput, from first: Int, at separator: UInt8) -> Sample {
    let text = input.unread
    var sample = Sample(parser: RowParser(separator: separator))
    var start = first
    for _ in 0..<HeaderSearch.sampleRows {
      while start < text.count && (text[start] == 0x0A || text[start] == 0x0D) { start += 1 }
      if text[start...].starts(with: TextEncoding.byteOrderMark) { start += TextEncoding.byteOrderMark.count }
      guard start < text.count else { break }
      guard let row = try? sample.parser.row(in: text.part(from: start), isAtEnd: input.hasEnded) else {
        // A title need not follow the rules for quotes.
        start = text[start...].firstIndex { $0 == 0x0A || $0 == 0x0D } ?? text.count
        continue
      }
      sample.rows.append(row.cells)
      sample.ranges.append(start..<start + row.length)
      start += row.length
    }
    return sample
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
