import Primitives

/// Names a page's file and the key generation that sealed it.
struct PageReference: Hashable, Sendable {
  let file: FileID
  let generation: UInt32

  var fileName: String { file.name(.page) }
}

extension PageReference {
  init(from reader: inout ByteReader) throws {
    self.init(file: try FileID(from: &reader), generation: try reader.integer())
  }

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.append(file)
    bytes.append(integer: generation)
    return bytes
  }
}

/// A node of the B+tree. A leaf holds the catalog's items; a branch maps each child's first key to the child.
final class Page: Sendable {
  /// Files are padded to a multiple of this, which hides the lengths of keys.
  private static let blockSize: Int = 4096
  private static let headerSize: Int = 9

  /// Zero for a leaf.
  let level: Int
  let run: Run
  let children: [PageReference]

  init(level: Int, run: Run) throws {
    guard run.count > 0 else { throw ByteReader.Malformed() }
    self.level = level
    self.run = run
    children = try (0..<(level == 0 ? 0 : run.count)).map { index in
      var reader = ByteReader(run.value(index))
      return try PageReference(from: &reader)
    }
  }

  convenience init(decoding bytes: Bytes) throws {
    var reader = ByteReader(bytes)
    try self.init(level: Int(reader.integer(UInt8.self)), run: Run(from: &reader))
  }

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(fileSize)
    bytes.append(UInt8(clamping: level))
    run.encode(into: &bytes)
    bytes.append(contentsOf: Bytes(repeating: 0, count: fileSize - SealingKey.overhead - bytes.count))
    return bytes
  }

  var fileSize: Int { (Self.headerSize + run.byteCount + SealingKey.overhead).roundedUp(to: Self.blockSize) }

  /// Empty for a branch.
  var leafItems: some Sequence<Item> { (0..<(level == 0 ? run.count : 0)).lazy.map { self.run[$0] } }

  /// The child whose range holds `key`.
  func childIndex(for key: Bytes) -> Int {
    let (index, isExact) = run.search(key)
    return isExact ? index : max(index - 1, 0)
  }
}
