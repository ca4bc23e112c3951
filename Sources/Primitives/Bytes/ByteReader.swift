/// Reads big-endian fields in order. Running past the end throws; it never traps.
package struct ByteReader {
  package struct Malformed: Error {
    package init() {}
  }

  private let source: Bytes
  package private(set) var offset: Int = 0

  package init(_ source: Bytes) { self.source = source }

  package var remaining: Int { source.count - offset }

  package mutating func integer<Value: FixedWidthInteger>(_: Value.Type = Value.self) throws -> Value {
    let range = try skip(MemoryLayout<Value>.size)
    var value: Value = 0
    withUnsafeMutableBytes(of: &value) { $0.copyBytes(from: source[range]) }
    return Value(bigEndian: value)
  }

  package mutating func bytes(_ count: Int) throws -> Bytes { Bytes(source[try skip(count)]) }

  /// Reads what `append(counted:)` wrote.
  package mutating func counted() throws -> Bytes { try bytes(Int(integer(UInt32.self))) }

  @discardableResult
  package mutating func skip(_ count: Int) throws -> Range<Int> {
    guard count >= 0, count <= remaining else { throw Malformed() }
    offset += count
    return offset - count..<offset
  }
}
