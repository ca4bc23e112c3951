import Primitives

/// The files in a zip archive, zip64 included.
///
/// The list of files is at an archive's end, and a workbook's parts are needed in another order than they
/// are stored in. So the archive is first copied to a spool, still compressed.
final class ZipArchive {
  struct Entry {
    let isEncrypted: Bool
    let method: Int
    let checksum: Int
    var compressedSize: Int
    var size: Int
    var headerOffset: Int
  }

  static let signature: Bytes = [0x50, 0x4B, 3, 4]
  private static let maximumSize: Int = 2 << 30
  private static let maximumListLength: Int = 8 << 20
  /// In a field of 32 bits, says that the value is in a zip64 record.
  private static let overflowMark: Int = 0xFFFF_FFFF

  let name: String
  private let spool: Spool = Spool()
  /// By path in lower case, since a workbook's references ignore case.
  private var entries: [String: Entry] = [:]
  /// How much all reading has produced so far.
  private var expanded: Int = 0

  init(_ source: any ByteSource, name: String) throws {
    self.name = name
    let input = InputBuffer(source)
    while !input.hasEnded {
      try input.fill(1)
      try spool.append(input.unread)
      input.consume(input.unread.count)
      guard spool.count <= Self.maximumSize else { throw tooLarge("is larger than 2 GiB") }
    }
    try readList()
  }

  func contains(_ path: String) -> Bool { entries[path.lowercased()] != nil }

  func size(of path: String) -> Int { entries[path.lowercased()]?.size ?? 0 }

  /// The file's content. Its length and checksum are checked when its end is read.
  func open(_ path: String) throws -> any ByteSource {
    guard let entry = entries[path.lowercased()] else { throw damaged("a part is missing") }
    guard !entry.isEncrypted, entry.method == 0 || entry.method == 8 else {
      throw StoreError(
        .unreadableText, "\(name) is a zip archive with a password or an unusual compression.",
        hint: "Save the sheet as .xlsx without a password, or as CSV.")
    }
    try noteExpansion(by: entry.size)
    let header = try fields(30, at: entry.headerOffset, signature: Self.signature)
    let start = entry.headerOffset + 30 + header.number(2, at: 26) + header.number(2, at: 28)
    return try ZipEntrySource(
      entry, stored: SpoolSource(spool, range: start..<start + entry.compressedSize),
      damage: damaged("a part does not match its checksum"))
  }

  /// Counts bytes that were made from the archive, and throws once they are too many.
  func noteExpansion(by count: Int) throws {
    expanded += count
    try ExpansionLimit.check(
      expanded, from: spool.count, of: name, hint: "If you trust it, save the sheet as CSV.")
  }

  func damaged(_ cause: String) -> StoreError {
    StoreError(
      .unreadableText, "The workbook or zip archive \(name) is damaged: \(cause).",
      hint: "Download, copy or save it again.")
  }

  func tooLarge(_ problem: String) -> StoreError {
    StoreError(
      .limitExceeded, "The workbook or zip archive \(name) \(problem), the limit.",
      hint: "Unpack the archive, or save the sheet as CSV.")
  }

  private func readList() throws {
    let list = try findList()
    guard list.count <= Self.maximumListLength else { throw tooLarge("has a list of files over 8 MiB") }
    var offset = list.lowerBound
    while offset < list.upperBound {
      let header = try fields(46, at: offset, signature: [0x50, 0x4B, 1, 2])
      let (pathLength, extraLength) = (header.number(2, at: 28), header.number(2, at: 30))
      var entry = Entry(
        isEncrypted: header.number(2, at: 8) & 1 != 0, method: header.number(2, at: 10),
        checksum: header.number(4, at: 16), compressedSize: header.number(4, at: 20),
        size: header.number(4, at: 24), headerOffset: header.number(4, at: 42))
      Self.widen(&entry, from: try spool.read(extraLength, at: offset + 46 + pathLength))
      // Some Windows programs write backslashes.
      let path = try spool.read(pathLength, at: offset + 46).map { $0 == 0x5C ? 0x2F : $0 }
      guard entries.updateValue(entry, forKey: String(decoding: path, as: UTF8.self).lowercased()) == nil
      else { throw damaged("two parts have the same name") }
      offset += 46 + pathLength + extraLength + header.number(2, at: 32)
    }
  }

  private func findList() throws -> Range<Int> {
    // The end record has 22 bytes and a comment of up to 65,535.
    let tailOffset = max(0, spool.count - 22 - 0xFFFF)
    let tail = try spool.read(spool.count - tailOffset, at: tailOffset)
    let found = stride(from: tail.count - 22, through: 0, by: -1).first {
      tail[$0] == 0x50 && tail[$0...].starts(with: [0x50, 0x4B, 5, 6])
    }
    guard let end = found else { throw damaged("it is cut short") }
    var (length, start) = (tail.number(4, at: end + 12), tail.number(4, at: end + 16))
    let locator = try spool.read(20, at: tailOffset + end - 20)
    if locator.starts(with: [0x50, 0x4B, 6, 7]) {
      let record = try fields(56, at: locator.number(8, at: 8), signature: [0x50, 0x4B, 6, 6])
      (length, start) = (record.number(8, at: 40), record.number(8, at: 48))
    }
    return start..<start + length
  }

  private static func widen(_ entry: inout Entry, from extra: Bytes) {
    var offset = 0
    while offset < extra.count && extra.number(2, at: offset) != 1 {
      offset += 4 + extra.number(2, at: offset + 2)
    }
    offset += 4
    for field in [\Entry.size, \.compressedSize, \.headerOffset] where entry[keyPath: field] == overflowMark {
      entry[keyPath: field] = extra.number(8, at: offset)
      offset += 8
    }
  }

  private func fields(_ length: Int, at offset: Int, signature: Bytes) throws -> Bytes {
    let bytes = try spool.read(length, at: offset)
    guard bytes.count == length, bytes.starts(with: signature) else {
      throw damaged("its list of parts is wrong")
    }
    return bytes
  }
}

extension Array where Element == UInt8 {
  /// A little-endian field. It is capped far above any real size, so that sums of fields cannot overflow.
  fileprivate func number(_ length: Int, at offset: Int) -> Int {
    let value = dropFirst(offset).prefix(length).reversed().reduce(UInt64(0)) { $0 << 8 | UInt64($1) }
    return Int(Swift.min(value, 1 << 48))
  }
}
