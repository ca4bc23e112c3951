/// Reads big-endian fields in order. Running past the end throws; it never traps.
@usableFromInline
package struct ByteReader {
  package struct Malformed: Error {
    package init() {}
  }

  @usableFromInline let source: [UInt8]
  package private(set) var offset: Int = 0

  package init(_ source: Bytes) { self.source = source }

  package var remaining: Int { source.count - offset }

  @inlinable
  package mutating func integer<Value: FixedWidthInteger & BitwiseCopyable>(_: Value.Type = Value.self) throws
    -> Value
  {
    let start = try skip(MemoryLayout<Value>.size).lowerBound
    return Value(
      bigEndian: source.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: start, as: Value.self) })
  }

  package mutating func bytes(_ count: Int) throws -> Bytes { Bytes(source[try skip(count)]) }

  /// Reads what `append(counted:)` wrote.
  package mutating func counted() throws -> Bytes { try bytes(Int(integer(UInt32.self))) }

  @usableFromInline @discardableResult
  package mutating func skip(_ count: Int) throws -> Range<Int> {
    guard count >= 0, count <= remaining else { throw Malformed() }
    offset += count
    return offset - count..<offset
  }
}
