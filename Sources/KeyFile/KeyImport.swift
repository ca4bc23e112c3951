import Primitives

extension Secret {
  /// The 256-bit key that a file holds as 32 raw bytes, as hexadecimal or as base64.
  ///
  /// Pass the file's bytes untouched. Text may have a byte-order mark, spaces and line breaks, and may
  /// be UTF-16. Anything else throws `invalidArgument`.
  public static func masterKey(from file: Secret) throws -> Secret {
    if file.count == MasterKey.length { return file }
    if file.count <= maximumLength, let key = try file.spelledKey() ?? file.rawKeyBeforeLineEnd() {
      return key
    }
    throw StoreError(
      .invalidArgument, "That is not a 256-bit key.",
      hint: "Give a file of 32 raw bytes, 64 hexadecimal digits or 44 characters of base64.")
  }

  private func spelledKey() throws -> Secret? {
    let byteOrderMarks: [Bytes] = [[0xEF, 0xBB, 0xBF], [0xFF, 0xFE], [0xFE, 0xFF]]
    let start = withUnsafeBytes { bytes in byteOrderMarks.first { bytes.starts(with: $0) }?.count ?? 0 }
    // Dropping zeros turns ASCII in UTF-16 into plain ASCII.
    let text = try slice(start..<count).compactMap { " \t\r\n\0".utf8.contains($0) ? nil : $0 }
    let hexStart = text.withUnsafeBytes { $0.starts(with: "0x".utf8) || $0.starts(with: "0X".utf8) ? 2 : 0 }
    if let key = try text.slice(hexStart..<text.count).hexDecoded(), key.count == MasterKey.length {
      return key
    }

    let isPadded = text.withUnsafeBytes { $0.last == UInt8(ascii: "=") }
    let standard = try text.slice(0..<text.count - (isPadded ? 1 : 0)).compactMap {
      $0 == UInt8(ascii: "-") ? UInt8(ascii: "+") : $0 == UInt8(ascii: "_") ? UInt8(ascii: "/") : $0
    }
    return try standard.base64Decoded().flatMap { $0.count == MasterKey.length ? $0 : nil }
  }

  /// A line of 32 printable characters does not count: it is a shorter key spelled out, or a password.
  private func rawKeyBeforeLineEnd() throws -> Secret? {
    let isRawKey = withUnsafeBytes { bytes in
      let rest = bytes.dropFirst(MasterKey.length)
      return (rest.elementsEqual("\n".utf8) || rest.elementsEqual("\r\n".utf8))
        && !bytes.prefix(MasterKey.length).allSatisfy { (0x20..<0x7F).contains($0) || $0 == 0x0D }
    }
    return isRawKey ? try slice(0..<MasterKey.length) : nil
  }
}
