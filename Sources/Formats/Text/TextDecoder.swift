import Primitives

/// Turns a source in any accepted encoding into valid UTF-8 without a byte order mark.
///
/// Everything before a fault is delivered first, so that the reader knows where the fault is.
final class TextDecoder: ByteSource {
  private static let window: Int = 1 << 16
  /// The longest character in any encoding.
  private static let characterLength: Int = 4

  private let input: InputBuffer
  private var hasStarted: Bool = false
  private(set) var encoding: TextEncoding = .undecided
  /// How many unread bytes of the input are known to need no change.
  private var cleanCount: Int = 0
  private var converted: MemorySource = MemorySource([])

  init(_ source: any ByteSource) { input = InputBuffer(source) }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    while true {
      if cleanCount > 0 {
        let count = input.drain(into: buffer, upTo: cleanCount)
        cleanCount -= count
        return count
      }
      if case let count = converted.read(into: buffer), count > 0 { return count }
      try start()
      try input.fill(Self.characterLength)
      if input.unread.isEmpty { return 0 }
      try decodeSome()
    }
  }

  private func start() throws {
    guard !hasStarted else { return }
    try input.fill(1024)
    let found = try TextEncoding.detect(input.unread.part(0..<min(1024, input.unread.count)))
    encoding = found.encoding
    input.consume(found.markLength)
    hasStarted = true
  }

  /// Gets past at least one character, decides the encoding, or throws.
  private func decodeSome() throws {
    let text = RawText(input.unread)
    switch encoding {
    case .undecided:
      cleanCount = text.skippingASCII(from: 0)
      guard cleanCount == 0 else { return }
      try input.fill(Self.window)
      encoding = try Windows1252.decide(RawText(input.unread), isWhole: input.hasEnded)
    case .utf8:
      var offset = text.skippingASCII(from: 0)
      while case let length = text.scalarLength(at: offset), length > 0 {
        offset += length
        if text[offset] < 0x80 { offset = text.skippingASCII(from: offset) }
      }
      guard offset > 0 else { throw Windows1252.mixedEncodings }
      cleanCount = offset
    case .windows1252:
      try convert { offset in
        guard text[offset] >= 0x80 else { return (UInt32(text[offset]), 1) }
        guard !Windows1252.looksLikeUTF8(text, at: offset) else { throw Windows1252.mixedEncodings }
        guard let codePoint = Windows1252.codePoint(of: text[offset]) else { throw Windows1252.otherEncoding }
        return (codePoint, 1)
      }
    case .wide(let unitLength, let isBigEndian):
      try convert {
        try Self.wideCharacter(in: text, at: $0, unitLength: unitLength, isBigEndian: isBigEndian)
      }
    }
  }

  private func convert(_ character: (Int) throws -> (codePoint: UInt32, length: Int)) throws {
    let end = input.unread.count - (input.hasEnded ? 0 : Self.characterLength - 1)
    var output = Bytes()
    output.reserveCapacity(end)
    var offset = 0
    do {
      while offset < end {
        let (codePoint, length) = try character(offset)
        output.append(codePoint: codePoint)
        offset += length
      }
    } catch  where offset > 0 {
      // The next call meets this fault again, after the text before it has been read.
    }
    input.consume(offset)
    converted = MemorySource(output)
  }

  private static func wideCharacter(in text: RawText, at offset: Int, unitLength: Int, isBigEndian: Bool)
    throws -> (codePoint: UInt32, length: Int)
  {
    func unit(at start: Int) -> UInt32 {
      var value: UInt32 = 0
      var index = 0
      while index < unitLength {
        value = value << 8 | UInt32(text[start + (isBigEndian ? index : unitLength - 1 - index)])
        index += 1
      }
      return value
    }
    var (codePoint, length) = (unit(at: offset), unitLength)
    if unitLength == 2, codePoint >> 10 == 0x36, case let low = unit(at: offset + 2), low >> 10 == 0x37 {
      (codePoint, length) = (0x10000 + ((codePoint & 0x3FF) << 10 | low & 0x3FF), 4)
    }
    guard offset + length <= text.count, Unicode.Scalar(codePoint) != nil else {
      throw TextFault(cause: "its UTF-\(unitLength * 8) is damaged or cut short")
    }
    return (codePoint, length)
  }
}
