/// A place in a user's text, for a message. Lines and columns count from 1, and columns count characters.
package struct TextPosition: Sendable, CustomStringConvertible {
  package let file: String?
  package private(set) var line: Int
  package private(set) var column: Int = 1
  private var followsCarriageReturn: Bool = false

  package init(file: String? = nil, line: Int = 1) {
    self.file = file
    self.line = line
  }

  /// The place after `bytes`. LF, CRLF and CR each end a line.
  func advanced(over bytes: UnsafeRawBufferPointer) -> TextPosition {
    guard let last = bytes.last else { return self }
    var position = self
    var lineStart = 0
    for lineEnd: UInt8 in [0x0D, 0x0A] {
      var offset = 0
      while let found = bytes.offset(of: lineEnd, from: offset) {
        let isSecondHalf = lineEnd == 0x0A && (found == 0 ? followsCarriageReturn : bytes[found - 1] == 0x0D)
        if !isSecondHalf { position.line += 1 }
        position.column = 1
        offset = found + 1
      }
      lineStart = max(lineStart, offset)
    }
    let text = RawText(bytes)
    position.column += bytes.count - lineStart
    var offset = text.skippingASCII(from: lineStart)
    while offset < bytes.count {
      if text[offset] < 0xC0 { position.column -= 1 }
      offset = text.skippingASCII(from: offset + 1)
    }
    position.followsCarriageReturn = last == 0x0D
    return position
  }

  /// Such as `line 3 of notes.csv`.
  package var lineDescription: String { "line \(line)\(ofFile)" }
  /// Such as `line 3, column 7 of notes.json`.
  package var description: String { "line \(line), column \(column)\(ofFile)" }

  private var ofFile: String { file.map { " of \($0)" } ?? "" }
}
