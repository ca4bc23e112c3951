import Primitives

/// A window on a source, which grows only as far as its reader looks ahead.
final class InputBuffer {
  private let source: any ByteSource
  private var memory: UnsafeMutableRawBufferPointer = .allocate(byteCount: 1 << 17, alignment: 8)
  private var start: Int = 0
  private var end: Int = 0
  private(set) var hasEnded: Bool = false

  init(_ source: any ByteSource) { self.source = source }

  deinit { memory.deallocate() }

  /// Valid until the next `fill`.
  var unread: UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: memory[start..<end]) }

  /// What was consumed since the last `fill` that had to read.
  var consumed: UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: memory[..<start]) }

  func consume(_ count: Int) { start += count }

  func dropLast() { end -= 1 }

  func mustRead(for count: Int) -> Bool { end - start < count && !hasEnded }

  /// Reads until `count` bytes are unread, or the source ends.
  func fill(_ count: Int) throws {
    guard mustRead(for: count) else { return }
    let kept = unread
    let previous = memory
    if count > memory.count { memory = .allocate(byteCount: count, alignment: 8) }
    memory.copyMemory(from: kept)
    if previous.baseAddress != memory.baseAddress { previous.deallocate() }
    (start, end) = (0, kept.count)
    while mustRead(for: count) {
      try Cancellation.check()
      let added = try source.read(into: UnsafeMutableRawBufferPointer(rebasing: memory[end...]))
      end += added
      hasEnded = added == 0
    }
  }

  /// Moves as many unread bytes as fit.
  func drain(into buffer: UnsafeMutableRawBufferPointer, upTo limit: Int) -> Int {
    let count = min(limit, buffer.count)
    buffer.copyMemory(from: unread.part(0..<count))
    consume(count)
    return count
  }
}

extension UnsafeRawBufferPointer {
  @inline(__always)
  func part(_ range: Range<Int>) -> UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: self[range]) }

  @inline(__always)
  func part(from start: Int) -> UnsafeRawBufferPointer { part(start..<count) }

  /// A copy made with one `memcpy`.
  var copied: Bytes { Bytes(assumingMemoryBound(to: UInt8.self)) }
}
