import Primitives

/// A catalog key and its value. No real value is empty, so an empty one stands for a deletion.
package struct Item: Sendable, Equatable {
  package let key: Bytes
  package let value: Bytes

  package init(key: Bytes, value: Bytes) {
    self.key = key
    self.value = value
  }

  var isDeletion: Bool { value.isEmpty }
}

/// A few items in key order, packed into one buffer: the content of a page, or a piece of a change set.
///
/// Each item is `key length (2) | value length (4) | key | value`.
struct Run: Sendable {
  private static let itemHeaderSize: Int = 6

  private var storage: Bytes = []
  private var offsets: [UInt32] = []

  init() {}

  /// Reads a count and that many items, which must be in strictly rising order.
  init(from reader: inout ByteReader) throws {
    let count = try reader.integer(UInt32.self)
    storage = try reader.counted()
    var offset = 0
    for index in 0..<Int(count) {
      guard storage.count - offset >= Self.itemHeaderSize else { throw ByteReader.Malformed() }
      offsets.append(UInt32(offset))
      offset = valueRange(index).upperBound
      guard offset <= storage.count else { throw ByteReader.Malformed() }
      let isInOrder =
        index == 0 || storage[keyRange(index)].withUnsafeBytes { compare(index - 1, to: $0) < 0 }
      guard isInOrder else { throw ByteReader.Malformed() }
    }
  }

  /// Only for a run that was built by `append`, whose buffer is in order and has no gaps.
  func encode(into bytes: inout Bytes) {
    bytes.append(integer: UInt32(clamping: count))
    bytes.append(counted: storage)
  }

  var count: Int { offsets.count }
  var byteCount: Int { storage.count }

  subscript(index: Int) -> Item { Item(key: Bytes(storage[keyRange(index)]), value: value(index)) }

  func value(_ index: Int) -> Bytes { Bytes(storage[valueRange(index)]) }

  /// The first position whose key is not below `key`, and whether it is equal.
  func search(_ key: Bytes) -> (index: Int, isExact: Bool) {
    key.withUnsafeBytes { key in
      storage.withUnsafeBytes { storage in
        var (low, high) = (0, count)
        while low < high {
          let middle = (low + high) / 2
          let order = compareBytes(Self.key(at: offsets[middle], in: storage), key)
          if order == 0 { return (middle, true) }
          if order < 0 { low = middle + 1 } else { high = middle }
        }
        return (low, false)
      }
    }
  }

  func compare(_ index: Int, to key: UnsafeRawBufferPointer) -> Int {
    storage.withUnsafeBytes { compareBytes(Self.key(at: offsets[index], in: $0), key) }
  }

  mutating func set(_ item: Item) {
    let (index, isExact) = search(item.key)
    let offset = store(item)
    if isExact { offsets[index] = offset } else { offsets.insert(offset, at: index) }
  }

  /// The key must come after all others.
  mutating func append(_ item: Item) { offsets.append(store(item)) }

  /// Copies an item without unpacking it. Its key must come after all others.
  mutating func append(_ index: Int, of other: Run) {
    offsets.append(UInt32(clamping: storage.count))
    storage.append(contentsOf: other.storage[Int(other.offsets[index])..<other.valueRange(index).upperBound])
  }

  /// Two runs without gaps: the first of about `byteCount` bytes, and the rest. Each gets at least
  /// `minimum` items if there are enough.
  func split(at byteCount: Int, minimum: Int) -> (Run, Run) {
    var (first, rest) = (Run(), Run())
    first.storage.reserveCapacity(byteCount)
    rest.storage.reserveCapacity(max(self.byteCount - byteCount, 0))
    for index in 0..<count {
      let size = valueRange(index).upperBound - Int(offsets[index])
      let fits = rest.count == 0 && first.byteCount + size <= byteCount && index < count - minimum
      if index < minimum || fits { first.append(index, of: self) } else { rest.append(index, of: self) }
    }
    return (first, rest)
  }

  private mutating func store(_ item: Item) -> UInt32 {
    let offset = UInt32(clamping: storage.count)
    storage.append(integer: UInt16(clamping: item.key.count))
    storage.append(integer: UInt32(clamping: item.value.count))
    storage.append(contentsOf: item.key)
    storage.append(contentsOf: item.value)
    return offset
  }

  private static func key(at offset: UInt32, in storage: UnsafeRawBufferPointer) -> UnsafeRawBufferPointer {
    let length = UInt16(bigEndian: storage.loadUnaligned(fromByteOffset: Int(offset), as: UInt16.self))
    return UnsafeRawBufferPointer(
      start: storage.baseAddress?.advanced(by: Int(offset) + itemHeaderSize), count: Int(length))
  }

  private func keyRange(_ index: Int) -> Range<Int> {
    let offset = Int(offsets[index])
    let start = offset + Self.itemHeaderSize
    return start..<start + (Int(storage[offset]) << 8 | Int(storage[offset + 1]))
  }

  private func valueRange(_ index: Int) -> Range<Int> {
    let start = keyRange(index).upperBound
    let length = storage.withUnsafeBytes {
      $0.loadUnaligned(fromByteOffset: Int(offsets[index]) + 2, as: UInt32.self)
    }
    return start..<start + Int(UInt32(bigEndian: length))
  }
}

/// Of `count` runs in order, the position of the last that starts at or before `key`, or else 0.
func lastRun(of count: Int, startingAtOrBefore key: Bytes, _ run: (Int) -> Run) -> Int {
  key.withUnsafeBytes { key in
    var (low, high) = (0, count - 1)
    while low < high {
      let middle = (low + high + 1) / 2
      if run(middle).compare(0, to: key) <= 0 { low = middle } else { high = middle - 1 }
    }
    return low
  }
}
