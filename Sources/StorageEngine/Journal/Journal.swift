import Glibc
import Primitives

/// The journal's file: a header block, then frames, then zeros that were written ahead of need.
///
/// A frame fills whole blocks, so writing one never touches another. Frames are sealed under a key that
/// derives from the head, so replacing the head is what empties the journal.
struct Journal: Sendable {
  static let fileName: String = "journal"
  static let blockSize: Int = 4096
  static let firstFrameOffset: Int = blockSize

  private static let maximumFrameSize: Int = 64 << 20
  private static let smallestGrowthWrite: Int = 32 << 10
  /// The first bytes of the journal's id, then the frame's size.
  private static let labelSize: Int = 12

  /// Carries no authority, so a checksum will do: without it the journal just counts as unclosed.
  struct Header {
    let epoch: UInt64
    /// Where the frames ended when the last handle closed. Nil from the first write of a file until then,
    /// so all frames under this mark are of audit entries alone.
    var closedEnd: Int?
  }

  /// A frame in its place.
  struct Position {
    let end: Int
    /// The frame's nonce and tag, which extend the chain.
    let link: Bytes
  }

  private let file: File
  private let layout: Layout
  private let keys: KeyCache
  private let restingSize: Int

  init(layout: Layout, keys: KeyCache, access: FileAccess, restingSize: Int) throws {
    let (file, size) = try layout.catalog.openOwnFile(Self.fileName, for: access)
    guard size >= Self.blockSize else { throw StoreError.catalogDamaged("The journal was cut short.") }
    self.file = file
    self.layout = layout
    self.keys = keys
    self.restingSize = restingSize
  }

  /// A new store's journal: closed, and with its reserve written. Not fsynced, since the first write
  /// fsyncs it when it clears the closed mark.
  static func create(in layout: Layout, epoch: UInt64, restingSize: Int) throws {
    let header = encode(Header(epoch: epoch, closedEnd: firstFrameOffset), layout)
    try layout.catalog.create(
      fileName, holding: header + Bytes(repeating: 0, count: restingSize - header.count))
  }

  // MARK: Header

  /// Nil if it was torn or altered.
  func header() throws -> Header? {
    guard let content = layout.checksum.removed(from: try file.read(count: 20)) else { return nil }
    var reader = ByteReader(content)
    let (epoch, end) = (try reader.integer(UInt64.self), try reader.integer(UInt32.self))
    return Header(epoch: epoch, closedEnd: end == 0 ? nil : Int(end))
  }

  func write(_ header: Header) throws { try file.write(Self.encode(header, layout)) }

  private static func encode(_ header: Header, _ layout: Layout) -> Bytes {
    var content = Bytes()
    content.append(integer: header.epoch)
    content.append(integer: UInt32(clamping: header.closedEnd ?? 0))
    return layout.checksum.appended(to: content)
  }

  // MARK: Frames

  /// Nil if no intact frame of this head starts at `offset`.
  func frame(at offset: Int, after head: Head) throws -> (frame: Frame, position: Position)? {
    let label = try file.read(count: Self.labelSize, at: offset)
    guard label.count == Self.labelSize, label.starts(with: head.journalID.prefix(8)) else { return nil }
    let size = label.suffix(4).reduce(0) { $0 << 8 | Int($1) }
    guard size > 0, size <= Self.maximumFrameSize, size.isMultiple(of: Self.blockSize) else { return nil }
    let box = try file.read(count: size - Self.labelSize, at: offset + Self.labelSize)
    guard let plaintext = try key(head).open(box, associatedData: binding(label, offset)),
      let frame = try? Frame(decoding: plaintext)
    else { return nil }
    return (frame, Position(end: offset + size, link: Self.link(box[...])))
  }

  /// For a frame that a view already has.
  func committedFrame(at offset: Int, after head: Head) throws -> (frame: Frame, position: Position) {
    guard let found = try frame(at: offset, after: head) else {
      throw StoreError.catalogDamaged("A frame in the middle of the journal is damaged.")
    }
    return found
  }

  func forEachFrame(from start: Int, in view: View, _ body: (Frame) -> Void) throws {
    var offset = start
    while offset < view.journalEnd {
      let (frame, position) = try committedFrame(at: offset, after: view.head)
      body(frame)
      offset = position.end
    }
  }

  func isBlank(at offset: Int) throws -> Bool {
    try file.read(count: Self.labelSize, at: offset).allSatisfy { $0 == 0 }
  }

  /// A torn write can only be the last frame, so an intact one further on proves damage.
  func hasFrame(beyond offset: Int, after head: Head) throws -> Bool {
    let end = min(try file.status().size, offset + Self.maximumFrameSize + Self.blockSize)
    return try stride(from: offset + Self.blockSize, to: end, by: Self.blockSize).contains {
      try frame(at: $0, after: head) != nil
    }
  }

  /// Every frame that still opens, whatever lies between them.
  func intactFrames(after head: Head) throws -> [Frame] {
    try stride(from: Self.firstFrameOffset, to: file.status().size, by: Self.blockSize)
      .compactMap { try frame(at: $0, after: head)?.frame }
  }

  /// It starts the frame on its way to the disk, and does not wait. Only a frame that `mayUseReserve` is written when the disk cannot keep the reserve whole.
  func append(_ frame: Frame, at offset: Int, after head: Head, mayUseReserve: Bool) throws -> Position {
    let plaintext = frame.encoded
    let size = (Self.labelSize + plaintext.count + SealingKey.overhead).roundedUp(to: Self.blockSize)
    guard size <= Self.maximumFrameSize else {
      throw StoreError(
        .limitExceeded, "The audit entries of one call may fill at most 64 MiB.", hint: "Log them in parts.")
    }
    try makeRoom(for: offset..<offset + size, mayUseReserve: mayUseReserve)
    var label = Bytes(head.journalID.prefix(8))
    label.append(integer: UInt32(size))
    let count = size - Self.labelSize - SealingKey.overhead
    let sealed = try key(head).seal(count: count, associatedData: binding(label, offset), after: label) {
      text in
      plaintext.withUnsafeBytes { text.copyMemory(from: $0) }
      if let start = text.baseAddress { memset(start + plaintext.count, 0, count - plaintext.count) }
    }
    try file.write(sealed, at: offset)
    file.startWriteBack(of: offset..<offset + size)
    return Position(end: offset + size, link: Self.link(sealed[Self.labelSize...]))
  }

  func blank(_ range: Range<Int>) throws {
    try file.write(Bytes(repeating: 0, count: range.count), at: range.lowerBound)
  }

  func fsync(_ purpose: String) throws { try file.fsync(purpose) }

  /// Returns the file to its resting size, all zeros, so that it holds no copy of anything. Not fsynced,
  /// and only for when the head has made every frame obsolete.
  func wipe() throws {
    let size = try file.status().size
    if size > restingSize { try file.truncate(to: restingSize) }
    let zeros = Bytes(repeating: 0, count: 16 * Self.blockSize)
    for offset in stride(from: Self.firstFrameOffset, to: restingSize, by: zeros.count) {
      let count = min(zeros.count, restingSize - offset)
      let blank = count == zeros.count ? zeros : Bytes(zeros[..<count])
      if compareBytes(try file.read(count: count, at: offset), blank) != 0 {
        try file.write(blank, at: offset)
      }
    }
  }

  /// A journal that was deleted or replaced would take commits that nobody ever reads.
  func isStillInPlace() throws -> Bool { try file.status().linkCount > 0 }

  func hasItsName() throws -> Bool { try file.hasItsName() }

  private func makeRoom(for frame: Range<Int>, mayUseReserve: Bool) throws {
    let size = try file.status().size
    let needed = frame.upperBound + restingSize / 2
    guard size < needed else { return }
    let target = (needed + restingSize).roundedUp(to: Self.blockSize)
    // Linux caches one large write as one unit, and then goes through all of that to write back a frame in it.
    let zeros = Bytes(repeating: 0, count: max(frame.count, Self.smallestGrowthWrite))
    do {
      for offset in stride(from: size, to: target, by: zeros.count) {
        try zeros.prefix(target - offset).withUnsafeBytes { try file.write($0, at: offset) }
      }
    } catch  where error.has(.diskFull) && mayUseReserve && frame.upperBound <= size {}
  }

  private func key(_ head: Head) throws -> SealingKey {
    try keys.key(.journal, salt: head.journalID, generation: head.ledger.totals.generation)
  }

  private func binding(_ label: Bytes, _ offset: Int) -> Bytes {
    var bytes = layout.idBytes + label
    bytes.append(integer: UInt64(offset))
    return bytes
  }

  private static func link(_ box: ArraySlice<UInt8>) -> Bytes {
    Bytes(box.prefix(SealingKey.nonceLength)) + box.suffix(SealingKey.tagLength)
  }
}
