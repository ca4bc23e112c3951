/// Borrowed bytes, and the scanning loops that JSON's speed depends on. Past the end every byte reads
/// as zero, which no JSON token contains, so the callers need no bounds checks of their own.
struct RawText {
  private let start: UnsafePointer<UInt8>
  let count: Int

  init(_ bytes: UnsafeRawBufferPointer) {
    start = bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) ?? ("" as StaticString).utf8Start
    count = bytes.count
  }

  subscript(offset: Int) -> UInt8 { @inline(__always) get { offset < count ? start[offset] : 0 } }

  @inline(__always)
  func skippingSpace(from offset: Int) -> Int {
    var offset = offset
    while JSON.isSpace(self[offset]) { offset &+= 1 }
    return offset
  }

  /// The first quote, backslash, control character or byte beyond ASCII; otherwise the end.
  @inline(__always)
  func skippingPlainASCII(from offset: Int) -> Int {
    var offset = offset
    while offset &+ 8 <= count {
      // Each subtraction sets the top bit of a byte that it takes below zero. The borrow can mark
      // later bytes too, but only the first mark is used.
      let word = word(at: offset)
      let quotes = (word ^ 0x2222_2222_2222_2222) &- 0x0101_0101_0101_0101
      let backslashes = (word ^ 0x5C5C_5C5C_5C5C_5C5C) &- 0x0101_0101_0101_0101
      let controls = word &- 0x2020_2020_2020_2020
      let marks = (quotes | backslashes | controls | word) & 0x8080_8080_8080_8080
      if marks != 0 { return offset &+ marks.trailingZeroBitCount &>> 3 }
      offset &+= 8
    }
    while self[offset] &- 0x20 < 0x60 && self[offset] != 0x22 && self[offset] != 0x5C { offset &+= 1 }
    return offset
  }

  /// The first byte beyond ASCII; otherwise the end.
  func skippingASCII(from offset: Int) -> Int {
    var offset = offset
    while offset &+ 8 <= count && word(at: offset) & 0x8080_8080_8080_8080 == 0 { offset &+= 8 }
    while offset < count && start[offset] < 0x80 { offset &+= 1 }
    return offset
  }

  /// How many bytes the UTF-8 sequence beyond ASCII has: 0 if it is malformed, -1 if the end cuts it.
  @inline(__always)
  func scalarLength(at offset: Int) -> Int {
    let lead = self[offset]
    guard lead >= 0xC2 && lead <= 0xF4 else { return 0 }
    let length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4
    // The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF.
    var lowest: UInt8 = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80
    var highest: UInt8 = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF
    var next = offset &+ 1
    while next < offset &+ length {
      guard next < count else { return -1 }
      guard start[next] >= lowest && start[next] <= highest else { return 0 }
      (lowest, highest) = (0x80, 0xBF)
      next &+= 1
    }
    return length
  }

  /// Just past the string that opens at `offset`, which is not checked.
  @inline(__always)
  func endOfString(at offset: Int) -> Int {
    var offset = offset &+ 1
    while true {
      offset = skippingPlainASCII(from: offset)
      if offset >= count { return count }
      if start[offset] == 0x22 { return offset &+ 1 }
      offset &+= start[offset] == 0x5C ? 2 : 1
    }
  }

  /// Just past the value that starts at `offset`, which is not checked.
  func endOfValue(at offset: Int) -> Int {
    var offset = offset
    var depth = 0
    while offset < count {
      let byte = start[offset]
      if byte == 0x22 {
        offset = endOfString(at: offset)
        if depth == 0 { break }
      } else if byte | 0x20 == 0x7B {
        depth &+= 1
        offset &+= 1
      } else if byte | 0x20 == 0x7D {
        if depth == 0 { break }
        depth &-= 1
        offset &+= 1
        if depth == 0 { break }
      } else if depth == 0 && (byte == 0x2C || byte <= 0x20) {
        break
      } else {
        offset &+= 1
      }
    }
    return offset
  }

  @inline(__always)
  private func word(at offset: Int) -> UInt64 {
    UInt64(littleEndian: UnsafeRawPointer(start).loadUnaligned(fromByteOffset: offset, as: UInt64.self))
  }
}
