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
      throw error.reported(
        at: origin.advanced(over: UnsafeRawBufferPointer(rebasing: bytes[..<error.offset])))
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

/// Why and where bytes are not JSON. It holds none of them.
struct JSONFault: Error {
  enum Cause: String {
    case endsEarly = "it ends before the value is complete"
    case empty = "it is empty"
    case valueExpected = "a value is expected"
    case nameExpected = "a name in double quotes is expected"
    case colonExpected = "a colon is expected"
    case commaOrBraceExpected = "a comma or } is expected"
    case commaOrBracketExpected = "a comma or ] is expected"
    case trailingText = "more text follows the value"
    case number = "a number is malformed"
    case escape = "a backslash starts an unknown escape"
    case controlCharacter = "a string is not closed, or holds an unescaped control character"
    case encoding = "the text is not UTF-8"
    case depth = "it is nested more than 256 deep"
  }

  let cause: Cause
  let offset: Int

  func reported(at position: TextPosition) -> StoreError {
    guard cause != .depth else {
      return StoreError(
        .limitExceeded, "The JSON at \(position) is nested more than \(JSON.maximumDepth) deep, the limit.",
        hint: "Flatten the document.")
    }
    return StoreError(
      .invalidJSON, "Not valid JSON at \(position): \(cause.rawValue).",
      hint: "Correct the text there and try again.")
  }
}

extension StoreError.Code {
  /// A document is not JSON. The message gives the line and the column.
  public static let invalidJSON: Self = Self("invalid_json", .input)
}
