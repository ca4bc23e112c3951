import Primitives

/// The texts that cells refer to by number. They grow with the sheet, so they are kept in spools.
final class SharedStrings: XMLHandler {
  private let texts: Spool = Spool()
  /// Where each text starts in `texts`, and then where the last one ends.
  private let offsets: Spool = Spool()
  private var current: RichText
  private var count: Int = 0

  init(of workbook: Workbook) throws {
    current = RichText(in: workbook.archive)
    try appendOffset()
    guard let path = workbook.path(ofPart: "sharedStrings"), workbook.archive.contains(path) else { return }
    try XMLReader(path, in: workbook.archive, handler: self).readToEnd()
  }

  func text(at index: Int) throws -> Bytes? {
    guard index >= 0, index < count else { return nil }
    var bounds = ByteReader(try offsets.read(16, at: index * 8))
    let (start, end) = try (bounds.integer(Int.self), bounds.integer(Int.self))
    return try texts.read(end - start, at: start)
  }

  func start(_ element: String, _: XMLAttributes) { current.start(element) }

  func text(_ bytes: UnsafeRawBufferPointer) throws { try current.append(bytes) }

  func end(_ element: String) throws {
    current.end(element)
    guard element == "si" else { return }
    try texts.append(current.take())
    try appendOffset()
    count += 1
  }

  private func appendOffset() throws {
    var offset = Bytes()
    offset.append(integer: texts.count)
    try offsets.append(offset)
  }
}

/// Gathers the text of a cell or a shared string, which may come in runs of different fonts.
struct RichText {
  /// Excel itself allows 32,767 characters.
  private static let maximumLength: Int = 1 << 20

  private let archive: ZipArchive
  private var bytes: Bytes = []
  private var isInText: Bool = false
  /// Japanese text may carry its pronunciation, which is not part of it.
  private var isInPronunciation: Bool = false

  init(in archive: ZipArchive) { self.archive = archive }

  mutating func start(_ element: String) {
    if element == "rPh" { isInPronunciation = true }
    isInText = (element == "t" || element == "v") && !isInPronunciation
  }

  mutating func append(_ text: UnsafeRawBufferPointer) throws {
    guard isInText else { return }
    guard bytes.count + text.count <= Self.maximumLength else {
      throw archive.tooLarge("has a cell of over 1 MiB")
    }
    bytes.append(raw: text)
  }

  mutating func end(_ element: String) {
    if element == "rPh" { isInPronunciation = false }
    isInText = false
  }

  /// The text so far, with LF for its line ends as in any other table. Gathering then starts again.
  mutating func take() -> Bytes {
    defer { bytes = [] }
    return (bytes.contains(0x5F) ? Self.unescaped(bytes) : bytes).withUnsafeBytes(\.withUnixLineEnds)
  }

  /// A character that XML cannot hold is written as its UTF-16 code, like `_x000D_`.
  private static func unescaped(_ text: Bytes) -> Bytes {
    func codeUnit(at offset: Int) -> UInt16? {
      guard offset + 7 <= text.count, text[offset] == 0x5F, text[offset + 1] == 0x78,
        text[offset + 6] == 0x5F,
        let code = Bytes(hex: String(decoding: text[offset + 2..<offset + 6], as: UTF8.self)), code.count == 2
      else { return nil }
      return UInt16(code[0]) << 8 | UInt16(code[1])
    }
    var result = Bytes()
    var offset = 0
    while offset < text.count {
      var units: [UInt16] = []
      while let unit = codeUnit(at: offset) {
        units.append(unit)
        offset += 7
      }
      guard units.isEmpty else {
        result += String(decoding: units, as: UTF16.self).utf8
        continue
      }
      result.append(text[offset])
      offset += 1
    }
    return result
  }
}
