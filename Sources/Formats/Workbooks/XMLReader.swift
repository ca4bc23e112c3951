import Glibc
import Primitives

/// Hears what an ``XMLReader`` finds. Names come without their namespace prefix.
protocol XMLHandler: AnyObject {
  func start(_ element: String, _ attributes: XMLAttributes) throws
  func text(_ bytes: UnsafeRawBufferPointer) throws
  func end(_ element: String) throws
}

/// Valid only during the call that receives it.
struct XMLAttributes {
  /// Names and values in turn, up to a null pointer.
  fileprivate let list: UnsafePointer<UnsafePointer<CChar>?>

  subscript(name: String) -> String? {
    var index = 0
    while let found = list[index], let value = list[index + 1] {
      if localName(found) == name && strncmp(found, "xmlns:", 6) != 0 { return String(cString: value) }
      index += 2
    }
    return nil
  }
}

/// Streams one part of a workbook through expat.
///
/// No workbook has a document type declaration, so one is refused. Without it no entity can be declared,
/// and nothing outside the part can be referred to.
final class XMLReader {
  private static let pieceLength: Int = 64 << 10
  private static let maximumDepth: Int = 64
  /// expat holds a whole tag or comment in memory.
  private static let maximumTagLength: Int = 1 << 20

  private let expat: Expat
  private let parser: OpaquePointer
  private let archive: ZipArchive
  private let path: String
  private let source: any ByteSource
  private let handler: any XMLHandler
  private var piece: Bytes = Bytes(repeating: 0, count: pieceLength)
  private var depth: Int = 0
  private var lengthSinceLastEvent: Int = 0
  /// An error cannot be thrown through C, so it waits here.
  private var failure: (any Error)?
  private(set) var hasEnded: Bool = false

  init(_ path: String, in archive: ZipArchive, handler: any XMLHandler) throws {
    expat = try Expat.loaded.get()
    source = try archive.open(path)
    guard let parser = expat.create(nil) else {
      throw StoreError(.systemFailure, "The XML parser could not start.", hint: "Free some memory.")
    }
    self.parser = parser
    self.archive = archive
    self.path = path
    self.handler = handler
    installCallbacks()
  }

  deinit { expat.free(parser) }

  func readToEnd() throws { while !hasEnded { try readPiece() } }

  func readPiece() throws {
    try Cancellation.check()
    let count = try piece.withUnsafeMutableBytes(source.read)
    hasEnded = count == 0
    lengthSinceLastEvent += count
    let succeeded = expat.parse(parser, piece, Int32(count), hasEnded ? 1 : 0) == 1
    if let failure { throw failure }
    guard succeeded else { throw damaged("is not well-formed XML") }
    guard lengthSinceLastEvent <= Self.maximumTagLength else { throw damaged("has a tag of over 1 MiB") }
  }

  private func damaged(_ problem: String) -> StoreError {
    archive.damaged("its part \(path.prefix(80)) \(problem), at line \(expat.line(parser))")
  }

  private func installCallbacks() {
    expat.setContext(parser, Unmanaged.passUnretained(self).toOpaque())
    expat.onStart(parser) { context, name, attributes in
      XMLReader.handle(context) { reader in
        reader.depth += 1
        guard reader.depth <= XMLReader.maximumDepth else { throw reader.damaged("is nested too deeply") }
        try reader.handler.start(localName(name), XMLAttributes(list: attributes))
      }
    }
    expat.onEnd(parser) { context, name in
      XMLReader.handle(context) { reader in
        reader.depth -= 1
        try reader.handler.end(localName(name))
      }
    }
    expat.onText(parser) { context, text, count in
      XMLReader.handle(context) {
        try $0.handler.text(UnsafeRawBufferPointer(start: text, count: Int(count)))
      }
    }
    expat.onDocumentType(parser) { context, _, _, _, _ in
      XMLReader.handle(context) { throw $0.damaged("has a DOCTYPE, which could declare entities") }
    }
  }

  private static func handle(_ context: UnsafeRawPointer, _ event: (XMLReader) throws -> Void) {
    let reader = Unmanaged<XMLReader>.fromOpaque(context).takeUnretainedValue()
    guard reader.failure == nil else { return }
    reader.lengthSinceLastEvent = 0
    do { try event(reader) } catch {
      reader.failure = error
      _ = reader.expat.stop(reader.parser, 0)
    }
  }
}

private func localName(_ name: UnsafePointer<CChar>) -> String {
  String(cString: strchr(name, 0x3A).map { UnsafePointer($0) + 1 } ?? name)
}
