import Glibc
import Primitives

extension Array where Element == UInt8 {
  /// Appends the text in quotes, escaping only what JSON requires.
  package mutating func append(jsonString text: String) {
    var text = text
    text.withUTF8 { append(jsonString: UnsafeRawBufferPointer($0)) }
  }

  /// The same for text that is already UTF-8.
  package mutating func append(jsonString bytes: UnsafeRawBufferPointer) {
    let text = RawText(bytes)
    var copied = 0
    var offset = 0
    append(0x22)
    while true {
      offset = text.skippingPlainASCII(from: offset)
      if text[offset] >= 0x80 {
        offset += 1
        continue
      }
      append(raw: UnsafeRawBufferPointer(rebasing: bytes[copied..<offset]))
      if offset == bytes.count { break }
      appendEscape(for: text[offset])
      offset += 1
      copied = offset
    }
    append(0x22)
  }

  /// Appends with one `memcpy`, also in a build that is not optimised.
  package mutating func append(raw bytes: UnsafeRawBufferPointer) {
    append(contentsOf: bytes.assumingMemoryBound(to: UInt8.self))
  }

  /// Appends valid JSON without the white space between its tokens.
  package mutating func append(compactJSON bytes: UnsafeRawBufferPointer) {
    let text = RawText(bytes)
    var offset = text.skippingSpace(from: 0)
    while offset < text.count {
      let start = offset
      while offset < text.count && !JSON.isSpace(text[offset]) {
        offset = text[offset] == 0x22 ? text.endOfString(at: offset) : offset + 1
      }
      append(raw: UnsafeRawBufferPointer(rebasing: bytes[start..<offset]))
      offset = text.skippingSpace(from: offset)
    }
  }

  /// Appends valid JSON as it is spelled, unless that takes more than one line.
  package mutating func append(oneLineJSON bytes: UnsafeRawBufferPointer) {
    let bare = JSON.trimmed(bytes)
    if JSON.isBareLine(bare) { append(raw: bare) } else { append(compactJSON: bare) }
  }

  private mutating func appendEscape(for byte: UInt8) {
    append(0x5C)
    switch byte {
    case 0x22, 0x5C: append(byte)
    case 0x0A: append(UInt8(ascii: "n"))
    case 0x0D: append(UInt8(ascii: "r"))
    case 0x09: append(UInt8(ascii: "t"))
    default: append(contentsOf: "u00\([byte].hex)".utf8)
    }
  }

  /// Encodes as UTF-8 does, surrogates included.
  mutating func append(codePoint: UInt32) {
    if codePoint < 0x80 { return append(UInt8(truncatingIfNeeded: codePoint)) }
    let (lead, trailing): (UInt32, UInt32) =
      codePoint < 0x800 ? (0xC0, 1) : codePoint < 0x10000 ? (0xE0, 2) : (0xF0, 3)
    append(UInt8(truncatingIfNeeded: lead | codePoint >> (6 * trailing)))
    for place in (0..<trailing).reversed() {
      append(UInt8(truncatingIfNeeded: 0x80 | codePoint >> (6 * place) & 0x3F))
    }
  }
}

extension JSON {
  /// The content of a quoted string.
  static func unescape(_ quoted: UnsafeRawBufferPointer) -> Bytes {
    let bytes = UnsafeRawBufferPointer(rebasing: quoted.dropFirst().dropLast())
    let text = RawText(bytes)
    var result = Bytes()
    var offset = 0
    while offset < bytes.count {
      let backslash = bytes.offset(of: 0x5C, from: offset) ?? bytes.count
      result.append(raw: UnsafeRawBufferPointer(rebasing: bytes[offset..<backslash]))
      if backslash == bytes.count { break }
      offset = backslash + 2
      switch text[backslash + 1] {
      case UInt8(ascii: "b"): result.append(0x08)
      case UInt8(ascii: "f"): result.append(0x0C)
      case UInt8(ascii: "n"): result.append(0x0A)
      case UInt8(ascii: "r"): result.append(0x0D)
      case UInt8(ascii: "t"): result.append(0x09)
      case UInt8(ascii: "u"):
        var unit = codeUnit(in: text, at: backslash)
        offset += 4
        if case let low = codeUnit(in: text, at: offset), unit >> 10 == 0x36, low >> 10 == 0x37 {
          unit = 0x10000 + ((unit & 0x3FF) << 10 | low & 0x3FF)
          offset += 6
        }
        result.append(codePoint: unit)
      case let other: result.append(other)
      }
    }
    return result
  }

  static func string(_ quoted: UnsafeRawBufferPointer, equals content: UnsafeRawBufferPointer) -> Bool {
    guard quoted.count >= content.count + 2 else { return false }
    let text = RawText(quoted)
    var matched = 0
    while matched < content.count && text[matched + 1] == content[matched] && content[matched] != 0x5C {
      matched += 1
    }
    if text[matched + 1] == 0x5C { return unescape(quoted).elementsEqual(content) }
    return matched == content.count && quoted.count == matched + 2
  }

  /// The value of the `\uXXXX` at `offset`; zero if there is none.
  private static func codeUnit(in text: RawText, at offset: Int) -> UInt32 {
    guard text[offset] == 0x5C, text[offset + 1] == UInt8(ascii: "u") else { return 0 }
    return (2..<6).reduce(0) { $0 << 4 | UInt32(text[offset + $1].hexDigitValue ?? 0) }
  }
}

extension UnsafeRawBufferPointer {
  /// Where the byte first occurs at or after `start`.
  package func offset(of byte: UInt8, from start: Int = 0) -> Int? {
    guard let base = baseAddress, start < count else { return nil }
    return memchr(base + start, Int32(byte), count - start).map { UnsafeRawPointer($0) - base }
  }
}
