/// Holds runs of sorted rows in a spool, for as long as one search lasts.
final class SortedRuns {
  private static let blockBytes: Int = 64 << 10

  private let spool: Spool = Spool(memoryBytes: 0)
  /// For each run, where its blocks of whole rows lie.
  private var blocks: [[Range<Int>]] = []

  func append(_ rows: [Bytes]) throws {
    var (run, block): ([Range<Int>], Bytes) = ([], [])
    for (index, row) in rows.enumerated() {
      block.append(counted: row)
      guard block.count >= Self.blockBytes || index == rows.count - 1 else { continue }
      run.append(spool.count..<spool.count + block.count)
      try spool.append(block)
      block = []
    }
    blocks.append(run)
  }

  /// Each holds one block in memory at a time.
  func cursors() -> [Cursor<Bytes>] { blocks.map { Cursor.joining($0, rows(in:)) } }

  private func rows(in block: Range<Int>) throws -> Cursor<Bytes> {
    var reader = ByteReader(try spool.read(block.count, at: block.lowerBound))
    return Cursor { reader.remaining > 0 ? try reader.counted() : nil }
  }
}
