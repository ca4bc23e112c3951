/// Holds any amount of plain text for a second look, in bounded memory.
///
/// The start stays in memory. The rest goes to an unnamed file, in blocks that are encrypted under a key
/// that only this object has. Each block is written once, so its number serves as its nonce.
package final class Spool {
  private struct Overflow {
    let file: UnnamedFile
    let key: ChaChaPolyKey
  }

  private static let blockLength: Int = 16 << 10
  private static let boxLength: Int = blockLength + ChaChaPolyKey.tagLength
  private static let cacheBlocks: Int = 128

  private let memoryBlocks: Int
  private var firstBlocks: [Bytes] = []
  private var overflow: Overflow?
  /// The block that is not full yet.
  private var lastBlock: Bytes = []
  private var cache: [(number: Int, bytes: Bytes)?] = Array(repeating: nil, count: cacheBlocks)
  package private(set) var count: Int = 0

  package init(memoryBytes: Int = 2 << 20) { memoryBlocks = memoryBytes / Self.blockLength }

  package func append(_ bytes: UnsafeRawBufferPointer) throws {
    var rest = bytes.assumingMemoryBound(to: UInt8.self)
    while !rest.isEmpty {
      let length = min(rest.count, Self.blockLength - lastBlock.count)
      lastBlock.append(contentsOf: UnsafeBufferPointer(rebasing: rest[..<length]))
      rest = UnsafeBufferPointer(rebasing: rest[length...])
      count += length
      if lastBlock.count == Self.blockLength { try storeLastBlock() }
    }
  }

  package func append(_ bytes: Bytes) throws { try bytes.withUnsafeBytes { try append($0) } }

  /// Up to `length` bytes; fewer at the end.
  package func read(_ length: Int, at offset: Int) throws -> Bytes {
    guard offset >= 0, offset < count else { return [] }
    let end = offset + min(length, count - offset)
    var result = Bytes()
    var position = offset
    while position < end {
      let (number, start) = position.quotientAndRemainder(dividingBy: Self.blockLength)
      let part = min(end - position, Self.blockLength - start)
      result += try block(number)[start..<start + part]
      position += part
    }
    return result
  }

  private func storeLastBlock() throws {
    defer { lastBlock = [] }
    guard firstBlocks.count == memoryBlocks else { return firstBlocks.append(lastBlock) }
    let overflow = try overflow ?? Overflow(file: UnnamedFile(), key: ChaChaPolyKey(.random(count: 32)))
    self.overflow = overflow
    let number = count / Self.blockLength - 1
    let box = lastBlock.withUnsafeBytes { overflow.key.seal($0, nonce: UInt64(number)) }
    try box.withUnsafeBytes { try overflow.file.write($0, at: (number - memoryBlocks) * Self.boxLength) }
  }

  private func block(_ number: Int) throws -> Bytes {
    if number < firstBlocks.count { return firstBlocks[number] }
    guard number < count / Self.blockLength, let overflow else { return lastBlock }
    if let cached = cache[number % Self.cacheBlocks], cached.number == number { return cached.bytes }
    var box = Bytes(repeating: 0, count: Self.boxLength)
    try box.withUnsafeMutableBytes {
      try overflow.file.read(into: $0, at: (number - memoryBlocks) * Self.boxLength)
    }
    var block = Bytes(repeating: 0, count: Self.blockLength)
    let isAuthentic = box.withUnsafeBytes { box in
      block.withUnsafeMutableBytes { overflow.key.open(box, nonce: UInt64(number), into: $0) }
    }
    guard isAuthentic else { throw overflow.file.damage }
    cache[number % Self.cacheBlocks] = (number, block)
    return block
  }
}

/// Items that come back in the order in which they were added, held in a ``Spool``.
package final class SpooledQueue {
  private let spool: Spool = Spool()
  private var offset: Int = 0

  package init() {}

  package func append(_ item: Bytes) throws {
    var counted = Bytes()
    counted.append(counted: item)
    try spool.append(counted)
  }

  package func next() throws -> ByteReader? {
    guard offset < spool.count else { return nil }
    var prefix = ByteReader(try spool.read(4, at: offset))
    let item = try spool.read(Int(prefix.integer(UInt32.self)), at: offset + 4)
    offset += 4 + item.count
    return ByteReader(item)
  }
}
