import Primitives

/// Why bytes are not text that can be read. The reader adds the place.
struct TextFault: Error {
  let cause: String
  var hint: String = "Save the file as UTF-8 and try again."
  var remedies: [Remedy] = []

  static func notText(_ kind: String) -> TextFault {
    TextFault(cause: "it is \(kind)", hint: "Check that this is the right file.")
  }
}

/// The encodings that users' files come in.
enum TextEncoding: Equatable {
  /// Nothing but ASCII so far, so either of the next two.
  case undecided
  case utf8
  case windows1252
  /// UTF-16 or UTF-32.
  case wide(unitLength: Int, isBigEndian: Bool)

  static let byteOrderMark: Bytes = [0xEF, 0xBB, 0xBF]

  private static let marks: [(bytes: Bytes, encoding: TextEncoding)] = [
    (byteOrderMark, .utf8),
    ([0xFF, 0xFE, 0, 0], .wide(unitLength: 4, isBigEndian: false)),
    ([0, 0, 0xFE, 0xFF], .wide(unitLength: 4, isBigEndian: true)),
    ([0xFF, 0xFE], .wide(unitLength: 2, isBigEndian: false)),
    ([0xFE, 0xFF], .wide(unitLength: 2, isBigEndian: true)),
  ]

  private static let otherFiles: [(start: Bytes, fault: TextFault)] = [
    (GzipSource.signature, compressed("gzip", tool: "zcat")),
    ([0xFD, 0x37, 0x7A, 0x58, 0x5A, 0], compressed("xz", tool: "xzcat")),
    ([0x28, 0xB5, 0x2F, 0xFD], compressed("zstd", tool: "zstdcat")),
    (Bytes("BZh91AY&SY".utf8), compressed("bzip2", tool: "bzcat")),
    (
      ZipArchive.signature,
      TextFault(cause: "it is a workbook or a zip archive", hint: "Save the sheet as CSV, or unpack it.")
    ),
    (
      [0x50, 0x4B, 5, 6],
      TextFault(cause: "it is an empty zip archive", hint: "Check that this is the right file.")
    ),
    ([0x37, 0x7A, 0xBC, 0xAF], TextFault(cause: "it is a 7z archive", hint: "Import the files in it.")),
    (
      [0xD0, 0xCF, 0x11, 0xE0],
      TextFault(
        cause: "it is an old Office file such as .xls, or a workbook with a password",
        hint: "Save the sheet as .xlsx without a password, or as CSV.")
    ),
    (
      Bytes("SQLite format 3\0".utf8),
      TextFault(cause: "it is an SQLite database", hint: "Export its tables as CSV or JSON.")
    ),
    (
      Bytes("age-encryption.org/".utf8),
      TextFault(
        cause: "it is encrypted with age", hint: "If it is a backup, restore it instead.",
        remedies: [.restoreBackup])
    ),
    (Bytes("%PDF-".utf8), .notText("a PDF")),
    ([0x89, 0x50, 0x4E, 0x47], .notText("a PNG image")),
    ([0xFF, 0xD8, 0xFF], .notText("a JPEG image")),
    (Bytes("GIF87a".utf8), .notText("a GIF image")),
    (Bytes("GIF89a".utf8), .notText("a GIF image")),
    ([0x49, 0x49, 0x2A, 0], .notText("a TIFF image")),
    ([0x4D, 0x4D, 0, 0x2A], .notText("a TIFF image")),
  ]

  private static func compressed(_ method: String, tool: String) -> TextFault {
    TextFault(cause: "it is compressed with \(method)", hint: "Pipe it through \(tool).")
  }

  /// Judges by the first bytes of a file.
  static func detect(_ start: UnsafeRawBufferPointer) throws -> (encoding: TextEncoding, markLength: Int) {
    if let mark = marks.first(where: { start.starts(with: $0.bytes) }) {
      return (mark.encoding, mark.bytes.count)
    }
    if let other = otherFiles.first(where: { start.starts(with: $0.start) }) { throw other.fault }
    guard start.offset(of: 0) != nil else { return (.undecided, 0) }
    if start.dropFirst(257).starts(with: "ustar".utf8) {
      throw TextFault(
        cause: "it is a tar archive", hint: "Import the files in it. tar -xO writes them to a pipe.")
    }
    // Without a mark, wide text shows by the zero bytes of its ASCII characters.
    var zeros = [0, 0, 0, 0]
    for (offset, byte) in start.enumerated() where byte == 0 { zeros[offset % 4] += 1 }
    for isBigEndian in [false, true] {
      let (low, high) = isBigEndian ? (3, 0) : (0, 3)
      if start.count >= 4, zeros[high] >= start.count / 4, zeros[1] + zeros[2] > start.count / 4,
        zeros[low] * 4 < zeros[high]
      {
        return (.wide(unitLength: 4, isBigEndian: isBigEndian), 0)
      }
      let highZeros = zeros[high] + zeros[high ^ 2]
      if highZeros * 8 >= start.count, (zeros[low] + zeros[low ^ 2]) * 4 < highZeros {
        return (.wide(unitLength: 2, isBigEndian: isBigEndian), 0)
      }
    }
    return (.undecided, 0)
  }
}

/// Tells Windows-1252 from UTF-8 and from other code pages, and decodes it.
enum Windows1252 {
  /// Bytes 0x80 to 0x9F; zero where none is assigned. The others are as in Unicode.
  private static let upperBlock: [UInt32] = [
    0x20AC, 0, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0,
    0x017D, 0, 0, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A,
    0x0153, 0, 0x017E, 0x0178,
  ]
  /// Quotation marks, dashes, the ellipsis and the no-break space.
  private static let punctuation: Set<UInt8> = [0x85, 0x91, 0x92, 0x93, 0x94, 0x96, 0x97, 0xA0, 0xAB, 0xBB]

  static let otherEncoding: TextFault = TextFault(cause: "it is in neither Unicode nor Windows-1252")
  static let mixedEncodings: TextFault = TextFault(
    cause: "it is not text, or is damaged, or mixes UTF-8 with another encoding")

  static func codePoint(of byte: UInt8) -> UInt32? {
    let value = (0x80..<0xA0).contains(byte) ? upperBlock[Int(byte) - 0x80] : UInt32(byte)
    return value == 0 ? nil : value
  }

  /// Chooses by the first bytes that only one of the two encodings explains.
  static func decide(_ text: RawText, isWhole: Bool) throws -> TextEncoding {
    var offset = text.skippingASCII(from: 0)
    while offset < text.count && !looksLikeUTF8(text, at: offset) {
      let length = text.scalarLength(at: offset)
      if length == 0 || (length < 0 && isWhole) {
        guard !looksLikeAnotherScript(text) else { throw otherEncoding }
        return .windows1252
      }
      offset = text.skippingASCII(from: offset + abs(length))
    }
    return .utf8
  }

  /// Whether the bytes have the shape of a UTF-8 sequence, other than by the accident of a letter
  /// followed by punctuation, as in „Gruß“.
  static func looksLikeUTF8(_ text: RawText, at offset: Int) -> Bool {
    let lead = text[offset]
    guard (0xC0..<0xF8).contains(lead) else { return false }
    let trailing = (1...(lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3)).map { text[offset + $0] }
    guard trailing.allSatisfy({ $0 & 0xC0 == 0x80 }) else { return false }
    return lead < 0xC6 || !trailing.allSatisfy(punctuation.contains)
  }

  /// Western languages have a few accents among ASCII letters; other scripts have whole words beyond it.
  private static func looksLikeAnotherScript(_ text: RawText) -> Bool {
    var runs: [Int] = []
    var offset = text.skippingASCII(from: 0)
    while offset < text.count {
      let start = offset
      while text[offset] >= 0x80 { offset += 1 }
      runs.append(offset - start)
      offset = text.skippingASCII(from: offset)
    }
    let words = runs.filter { $0 >= 4 }
    return words.count >= 3 && words.reduce(0, +) * 2 > runs.reduce(0, +)
  }
}
