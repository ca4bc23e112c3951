import Primitives

/// The content of a gzip file (RFC 1952): all its members, one after another.
package final class GzipSource: ByteSource {
  static let signature: Bytes = [0x1F, 0x8B]
  private static let previewLength: Int = 256 << 10

  private let input: InputBuffer
  private let name: String
  private let inflater: Inflater
  private var produced: Int = 0

  package convenience init(_ source: any ByteSource, name: String) throws {
    try self.init(unchecked: source, name: name)
    try refuseBombEarly()
  }

  private init(unchecked source: any ByteSource, name: String) throws {
    input = InputBuffer(source)
    self.name = name
    inflater = try Inflater(.gzip)
  }

  package func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    do {
      repeat {
        let count = try inflater.read(from: input, into: buffer)
        produced += count
        try ExpansionLimit.check(
          produced, from: inflater.consumed, of: name, hint: "If you trust it, pipe it through zcat.")
        if count > 0 { return count }
      } while try reachNextMember()
      return 0
    } catch let fault as Inflater.Fault {
      throw StoreError(
        .unreadableText, "The gzip file \(name) \(fault.rawValue) at byte \(inflater.consumed).",
        hint: "Download or copy it again.")
    }
  }

  private func reachNextMember() throws -> Bool {
    try input.fill(1)
    // Tools that write whole blocks fill the last one with zeros.
    if input.unread.first == 0 {
      try input.fill(Self.previewLength)
      guard input.hasEnded, input.unread.allSatisfy({ $0 == 0 }) else { throw Inflater.Fault.damaged }
      return false
    }
    if input.unread.isEmpty { return false }
    inflater.startNextStream()
    return true
  }

  /// Storing records is far slower than decompressing them, so the start is tried out first. That
  /// refuses a bomb at once, and not after millions of tiny records.
  private func refuseBombEarly() throws {
    try input.fill(Self.previewLength)
    let preview = try GzipSource(unchecked: MemorySource(input.unread.copied), name: name)
    var discarded = Bytes(repeating: 0, count: 1 << 16)
    do {
      while try discarded.withUnsafeMutableBytes(preview.read) > 0 {}
    } catch  where error.has(.unreadableText) && !input.hasEnded {
      // The preview ends where the file goes on. Real damage is met again by the reader.
    }
  }
}
