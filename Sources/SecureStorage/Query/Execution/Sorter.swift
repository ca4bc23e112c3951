/// Sorts rows of bytes in bounded memory, and drops those that repeat.
///
/// What does not fit goes to `SortedRuns`, encrypted. Where only the first few rows are wanted, it
/// keeps just those, and can tell which rows no longer stand a chance.
package final class Sorter {
  /// Up to this limit the rows are kept in order as they come.
  static let largestShortList: Int = 8192
  /// What an array costs beside its bytes.
  private static let rowOverhead: Int = 56

  private let limit: Int
  private let memoryBytes: Int
  private var rows: [Bytes] = []
  private var byteCount: Int = 0
  private var runs: SortedRuns?

  package init(keeping limit: Int = .max, memoryBytes: Int = 16 << 20) {
    self.limit = limit
    self.memoryBytes = memoryBytes
  }

  private var keepsShortList: Bool { limit <= Self.largestShortList }

  /// No row after this one can be among those that are kept. Nil while any can.
  var cutoff: Bytes? { keepsShortList && rows.count == limit ? rows.last : nil }

  package func add(_ row: Bytes) throws {
    var index = rows.count
    if keepsShortList {
      index = insertionPoint(of: row)
      guard index < limit, index == rows.count || rows[index] != row else { return }
      if rows.count == limit { byteCount -= rows.removeLast().count + Self.rowOverhead }
    }
    rows.insert(row, at: index)
    byteCount += row.count + Self.rowOverhead
    guard byteCount > memoryBytes else { return }
    let runs = runs ?? SortedRuns()
    self.runs = runs
    try runs.append(takeRows())
  }

  /// The rows in order. Add none afterwards.
  package func sorted() -> Cursor<Bytes> {
    var inMemory = takeRows()[...]
    let merged = Cursor.merging(
      (runs?.cursors() ?? []) + [Cursor { inMemory.popFirst() }], by: compareBytes)
    var (previous, remaining): (Bytes?, Int) = (nil, limit)
    return Cursor {
      while remaining > 0, let row = try merged.next() {
        guard row != previous else { continue }
        (previous, remaining) = (row, remaining - 1)
        return row
      }
      return nil
    }
  }

  private func takeRows() -> [Bytes] {
    if !keepsShortList { rows.sort { compareBytes($0, $1) < 0 } }
    defer { (rows, byteCount) = ([], 0) }
    return rows
  }

  private func insertionPoint(of row: Bytes) -> Int {
    var (low, high) = (0, rows.count)
    while low < high {
      let middle = (low + high) / 2
      if compareBytes(rows[middle], row) < 0 { low = middle + 1 } else { high = middle }
    }
    return low
  }
}
