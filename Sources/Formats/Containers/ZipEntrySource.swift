import Primitives

/// The content of one file in a zip archive. It never gives more than the archive's list promised.
final class ZipEntrySource: ByteSource {
  private let entry: ZipArchive.Entry
  private let input: InputBuffer
  private let zlib: Zlib
  /// Nil for a file that is not compressed.
  private let inflater: Inflater?
  private let damage: StoreError
  private var produced: Int = 0
  private var checksum: UInt = 0

  init(_ entry: ZipArchive.Entry, stored: any ByteSource, damage: StoreError) throws {
    self.entry = entry
    self.damage = damage
    input = InputBuffer(stored)
    zlib = try Zlib.loaded.get()
    inflater = entry.method == 0 ? nil : try Inflater(.none)
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    let count: Int
    if let inflater {
      do { count = try inflater.read(from: input, into: buffer) } catch is Inflater.Fault { throw damage }
    } else {
      try input.fill(1)
      count = input.drain(into: buffer, upTo: input.unread.count)
    }
    produced += count
    checksum = zlib.crc32(checksum, buffer.baseAddress, UInt32(count))
    let isAsListed = count > 0 ? produced <= entry.size : produced == entry.size && checksum == entry.checksum
    guard isAsListed else { throw damage }
    return count
  }
}

/// A stretch of a spool, read in order.
final class SpoolSource: ByteSource {
  private let spool: Spool
  private var range: Range<Int>

  init(_ spool: Spool, range: Range<Int>) {
    self.spool = spool
    self.range = range
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    let bytes = try spool.read(min(buffer.count, range.count), at: range.lowerBound)
    bytes.withUnsafeBytes(buffer.copyMemory)
    range = range.dropFirst(bytes.count)
    return bytes.count
  }
}
