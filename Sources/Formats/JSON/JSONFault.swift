import Primitives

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
    case lastComma = "a comma may not follow the last item"
    case trailingText = "more text follows the value"
    case number = "a number is malformed"
    case escape = "a backslash starts an unknown escape"
    case controlCharacter = "a string is not closed, or holds an unescaped control character"
    case encoding = "the text is not UTF-8"
    case depth = "it is nested more than 256 deep"
  }

  let cause: Cause
  let offset: Int

  /// `origin` is the place of the first of the bytes.
  func reported(in bytes: UnsafeRawBufferPointer, from origin: TextPosition) -> StoreError {
    let position = origin.advanced(over: bytes.part(0..<offset))
    guard cause != .depth else {
      return StoreError(
        .limitExceeded, "The JSON at \(position) is nested more than \(JSON.maximumDepth) deep, the limit.",
        hint: "Flatten the document.")
    }
    return StoreError(
      .invalidJSON, "Not valid JSON at \(position): \(habit(in: bytes) ?? cause.rawValue).",
      hint: "Correct the text there and try again.")
  }

  /// What other languages allow and JSON does not, which explains more than the grammar's complaint.
  private func habit(in bytes: UnsafeRawBufferPointer) -> String? {
    guard ![.endsEarly, .escape, .controlCharacter, .encoding].contains(cause) else { return nil }
    func isAt(_ starts: String...) -> Bool { starts.contains { bytes[offset...].starts(with: $0.utf8) } }
    if isAt("]", "}") && bytes[..<offset].last(where: { !JSON.isSpace($0) }) == 0x2C {
      return Cause.lastComma.rawValue
    }
    if isAt("//", "/*", "#") { return "JSON has no comments" }
    if isAt("```") { return "a Markdown code fence is not part of JSON" }
    if isAt("NaN", "Infinity") { return "JSON has only finite numbers" }
    if isAt("True", "False", "None") { return "JSON's words are true, false and null" }
    return isAt("'", "“", "”", "„") ? "strings need straight double quotes" : nil
  }
}

extension StoreError.Code {
  /// A document is not JSON. The message gives the line and the column.
  public static let invalidJSON: Self = Self("invalid_json", .input)
}
