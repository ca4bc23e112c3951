import CZlib
import Primitives

/// The functions of zlib that are used.
struct Zlib: Sendable {
  typealias Stream = UnsafeMutablePointer<ZlibStream>

  static let loaded: Result<Zlib, StoreError> = Result { () throws(StoreError) in try Zlib() }

  let start: @convention(c) @Sendable (Stream, Int32, UnsafePointer<CChar>, Int32) -> Int32
  let inflate: @convention(c) @Sendable (Stream, Int32) -> Int32
  let reset: @convention(c) @Sendable (Stream) -> Int32
  let end: @convention(c) @Sendable (Stream) -> Int32
  let crc32: @convention(c) @Sendable (UInt, UnsafeRawPointer?, UInt32) -> UInt

  private init() throws(StoreError) {
    let library = try SystemLibrary(
      "libz.so.1", debianPackage: "zlib1g", purpose: "Reading gzip or a workbook")
    start = try library.function("inflateInit2_")
    inflate = try library.function("inflate")
    reset = try library.function("inflateReset")
    end = try library.function("inflateEnd")
    crc32 = try library.function("crc32")
  }
}

/// Decompresses one deflate stream at a time.
final class Inflater {
  /// The values are zlib's `windowBits`.
  enum Framing: Int32 {
    case none = -15
    /// zlib then checks the header, the checksum and the length.
    case gzip = 31
  }

  enum Fault: String, Error {
    case damaged = "is damaged"
    case cutShort = "is cut short"
  }

  private static let statusOK: Int32 = 0
  private static let statusEnd: Int32 = 1
  private static let statusNoProgress: Int32 = -5

  private let zlib: Zlib
  /// zlib keeps a pointer to it, so it must not move.
  private let stream: Zlib.Stream
  private(set) var hasEnded: Bool = false
  /// How many compressed bytes were used, over all streams.
  private(set) var consumed: Int = 0

  init(_ framing: Framing) throws {
    zlib = try Zlib.loaded.get()
    stream = .allocate(capacity: 1)
    stream.initialize(to: ZlibStream())
    guard zlib.start(stream, framing.rawValue, "1", Int32(MemoryLayout<ZlibStream>.size)) == Self.statusOK
    else {
      throw StoreError(.systemFailure, "zlib could not start.", hint: "Free some memory, or reinstall zlib.")
    }
  }

  deinit {
    _ = zlib.end(stream)
    stream.deallocate()
  }

  func startNextStream() {
    _ = zlib.reset(stream)
    hasEnded = false
  }

  /// Fills the start of `buffer`, and returns how much. Zero means that the stream has ended.
  func read(from input: InputBuffer, into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    while !hasEnded {
      try input.fill(1)
      let (offered, room) = (UInt32(clamping: input.unread.count), UInt32(clamping: buffer.count))
      (stream.pointee.input, stream.pointee.inputCount) = (input.unread.baseAddress, offered)
      (stream.pointee.output, stream.pointee.outputCount) = (buffer.baseAddress, room)
      let status = zlib.inflate(stream, 0)
      let used = Int(offered - stream.pointee.inputCount)
      input.consume(used)
      consumed += used
      hasEnded = status == Self.statusEnd
      guard hasEnded || status == Self.statusOK else {
        throw status == Self.statusNoProgress ? Fault.cutShort : Fault.damaged
      }
      if stream.pointee.outputCount < room { return Int(room - stream.pointee.outputCount) }
    }
    return 0
  }
}
