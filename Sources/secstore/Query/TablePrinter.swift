import Formats

/// Prints rows under a header, as CSV or in aligned columns, in bounded memory.
struct TablePrinter {
  /// Columns are aligned within this much text at a time.
  private static let heldBytes: Int = 1 << 20

  private let isCSV: Bool
  private let output: Output
  private var rows: [[String]] = []
  private var byteCount: Int = 0

  init(header: [String], isCSV: Bool, output: Output) throws {
    self.isCSV = isCSV
    self.output = output
    try add(header)
  }

  mutating func add(_ row: [String]) throws {
    guard !isCSV else { return try output.document(CSV.row(row)) }
    rows.append(row)
    byteCount += row.reduce(0) { $0 + $1.utf8.count + 2 }
    if byteCount > Self.heldBytes { try finish() }
  }

  /// Prints the rows that are held.
  mutating func finish() throws {
    try output.table(rows)
    (rows, byteCount) = ([], 0)
  }
}
