import FoundationEssentials
import Primitives

/// Reads big-endian fields from protected memory. Running past the end throws; it never traps.
struct SecretReader {
  /// From 1970 to the end of the year 9999, in which a `Date` holds every millisecond exactly.
  static let times: ClosedRange<Int64> = 0...253_402_300_799_999

  private let source: Secret
  private let end: Int
  private(set) var offset: Int = 0

  init(_ source: Secret, leavingLast trailer: Int = 0) {
    self.source = source
    end = max(source.count - trailer, 0)
  }

  var isAtEnd: Bool { offset == end }

  mutating func integer<Value: FixedWidthInteger>(_: Value.Type = Value.self) throws -> Value {
    try bytes(MemoryLayout<Value>.size).withUnsafeBytes { Value(bigEndian: $0.loadUnaligned(as: Value.self)) }
  }

  /// Copies into ordinary memory, so only for fields that are not secret.
  mutating func bytes(_ count: Int) throws -> Bytes {
    let range = try skip(count)
    return source.withUnsafeBytes { Bytes($0[range]) }
  }

  mutating func secret(_ count: Int) throws -> Secret { try source.slice(skip(count)) }

  mutating func time() throws -> Date {
    let milliseconds = try integer(Int64.self)
    guard Self.times.contains(milliseconds) else { throw KeyFileDefect.altered }
    return Date(milliseconds: milliseconds)
  }

  /// The 32-bit length that precedes a field of varying size.
  mutating func length() throws -> Int { Int(clamping: try integer(UInt32.self)) }

  private mutating func skip(_ count: Int) throws -> Range<Int> {
    guard count <= end - offset else { throw KeyFileDefect.altered }
    offset += count
    return offset - count..<offset
  }
}
