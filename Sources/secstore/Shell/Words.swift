import Primitives

/// Splits a line as `sh` does, with quotes, backslashes and `#` comments, but expands nothing.
func words(inLine line: Bytes) throws -> [String] {
  var rest = line[...]
  if rest.starts(with: [0xEF, 0xBB, 0xBF]) { rest.removeFirst(3) }
  while rest.last == UInt8(ascii: "\r") { rest.removeLast() }
  guard !rest.contains(0), String(validating: rest, as: UTF8.self) != nil else {
    throw StoreError.usage(
      "The line is not UTF-8 text.", hint: "Use a UTF-8 locale, or save the script as UTF-8.")
  }
  guard !rest.contains(UInt8(ascii: "\r")) else {
    throw StoreError.usage(
      "A line holds a carriage return.", hint: "Save the script with LF or CRLF line ends.")
  }
  var words: [Bytes] = []
  var word: Bytes?
  var quote: Unicode.Scalar?
  scanning: while let byte = rest.popFirst() {
    switch (Unicode.Scalar(byte), quote) {
    case (let mark, _) where mark == quote: quote = nil
    case ("\\", nil), ("\\", "\""):
      let isEscape = quote == nil || rest.first == byte || rest.first == UInt8(ascii: "\"")
      append(isEscape ? rest.popFirst() ?? byte : byte, to: &word)
    case ("'", nil), ("\"", nil): (quote, word) = (Unicode.Scalar(byte), word ?? [])
    case ("#", nil) where word == nil: break scanning
    case (" ", nil), ("\t", nil):
      if let finished = word { words.append(finished) }
      word = nil
    default: append(byte, to: &word)
    }
  }
  guard quote == nil else {
    throw StoreError.usage(
      "A quote is not closed.", hint: "Close it on the same line, or put a backslash before it.")
  }
  return (words + [word].compactMap { $0 }).map { String(decoding: $0, as: UTF8.self) }
}

private func append(_ byte: UInt8, to word: inout Bytes?) {
  if word?.append(byte) == nil { word = [byte] }
}
