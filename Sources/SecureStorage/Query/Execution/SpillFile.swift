/// Holds runs of sorted rows for as long as one search lasts.
///
/// The file has no name, and is encrypted under a random key that only this object has. So neither a
/// crash nor an erasure leaves anything behind that could be read. It is not in the store's directory,
/// since that may be read-only.
final class SpillFile {
  private static let blockBytes: Int = 32 << 10

  private let file: File
  private let key: SealingKey
  /// For each run, where its blocks lie.
  private var blocks: [[Range<Int>]] = []
  private var end: Int = 0

  init() throws {
    key = try SealingKey(.random(count: MasterKey.length))
    let name = "secstore-sort-\(Random.bytes(16).hex)"
    file = try Self.explainingFailure {
      let directory = try Directory(ThisProcess.variable("TMPDIR") ?? "/tmp", on: LinuxFileSystem())
      let file = try directory.open(name, for: .creating)
      try directory.remove(name)
      return file
    }
  }

  func writeRun(_ rows: [Bytes]) throws {
    var (run, block): ([Range<Int>], Bytes) = ([], [])
    for (index, row) in rows.enumerated() {
      block.append(counted: row)
      guard block.count >= Self.blockBytes || index == rows.count - 1 else { continue }
      let sealed = key.seal(block, associatedData: Self.binding(end))
      try Self.explainingFailure { try file.write(sealed, at: end) }
      run.append(end..<end + sealed.count)
      (end, block) = (end + sealed.count, [])
    }
    blocks.append(run)
  }

  /// Each holds one block in memory at a time.
  func runs() -> [Cursor<Bytes>] { blocks.map { Cursor.joining($0, rows(in:)) } }

  private func rows(in block: Range<Int>) throws -> Cursor<Bytes> {
    let sealed = try file.read(count: block.count, at: block.lowerBound)
    guard let plaintext = key.open(sealed, associatedData: Self.binding(block.lowerBound)) else {
      throw StoreError(.systemFailure, "The temporary file of a sort was altered.", hint: "Search again.")
    }
    var reader = ByteReader(plaintext)
    return Cursor { reader.remaining > 0 ? try reader.counted() : nil }
  }

  private static func binding(_ offset: Int) -> Bytes {
    var bytes = Bytes()
    bytes.append(integer: offset)
    return bytes
  }

  private static func explainingFailure<Result>(_ work: () throws -> Result) throws -> Result {
    do { return try work() } catch let error as StoreError {
      throw StoreError(
        error.code, "A large search needs a temporary file. \(error.message)",
        hint: "Set TMPDIR to a writable directory with room, or ask for fewer records.",
        systemCode: error.systemCode)
    }
  }
}
