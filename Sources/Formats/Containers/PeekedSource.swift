import Primitives

/// A source whose first bytes can be looked at before it is read, even if it is a pipe.
final class PeekedSource: ByteSource {
  let start: Bytes
  private let replay: MemorySource
  /// Nil if it ended within the start. A terminal would otherwise be asked for more.
  private let rest: (any ByteSource)?

  init(_ source: any ByteSource, count: Int) throws {
    var start = Bytes(repeating: 0, count: count)
    var filled = 0
    while filled < count {
      let added = try start[filled...].withUnsafeMutableBytes(source.read)
      if added == 0 { break }
      filled += added
    }
    self.start = Bytes(start[..<filled])
    replay = MemorySource(self.start)
    rest = filled == count ? source : nil
  }

  func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    let count = replay.read(into: buffer)
    return count > 0 ? count : try rest?.read(into: buffer) ?? 0
  }
}
