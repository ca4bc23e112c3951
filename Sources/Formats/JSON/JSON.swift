import Primitives

/// Checks JSON (RFC 8259, in UTF-8) without changing it.
package enum JSON {
  package static let maximumDepth: Int = 256
  package static let maximumLength: Int = 64 << 20

  /// Throws unless the bytes are one JSON value, with any white space around it.
  package static func validate(_ bytes: UnsafeRawBufferPointer, from origin: TextPosition = TextPosition())
    throws
  {
    var validator = JSONValidator(bytes)
    do { try validator.document() } catch {
      throw error.reported(in: bytes, from: origin)
    }
  }

  package static func validate(_ bytes: Bytes, from origin: TextPosition = TextPosition()) throws {
    try bytes.withUnsafeBytes { try validate($0, from: origin) }
  }

  /// Whether a document has neither a line break nor space around it.
  package static func isBareLine(_ bytes: UnsafeRawBufferPointer) -> Bool {
    trimmed(bytes).count == bytes.count && bytes.offset(of: 0x0A) == nil && bytes.offset(of: 0x0D) == nil
  }

  static func trimmed(_ bytes: UnsafeRawBufferPointer) -> UnsafeRawBufferPointer {
    bytes.part(bareRange(of: bytes))
  }

  /// What is left without the white space at both ends.
  static func bareRange(of bytes: UnsafeRawBufferPointer) -> Range<Int> {
    let start = RawText(bytes).skippingSpace(from: 0)
    var end = bytes.count
    while end > start && isSpace(bytes[end - 1]) { end -= 1 }
    return start..<end
  }

  @inline(__always)
  static func isSpace(_ byte: UInt8) -> Bool {
    byte <= 0x20 && (byte == 0x20 || byte == 0x0A || byte == 0x0D || byte == 0x09)
  }
}
