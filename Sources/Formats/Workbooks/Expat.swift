import Primitives

/// The functions of expat that are used.
struct Expat: Sendable {
  typealias Text = UnsafePointer<CChar>
  typealias StartHandler = @convention(c) (UnsafeRawPointer, Text, UnsafePointer<Text?>) -> Void
  typealias EndHandler = @convention(c) (UnsafeRawPointer, Text) -> Void
  typealias TextHandler = @convention(c) (UnsafeRawPointer, Text, Int32) -> Void
  typealias DocumentTypeHandler = @convention(c) (UnsafeRawPointer, Text?, Text?, Text?, Int32) -> Void

  static let loaded: Result<Expat, StoreError> = Result { () throws(StoreError) in try Expat() }

  let create: @convention(c) @Sendable (Text?) -> OpaquePointer?
  let free: @convention(c) @Sendable (OpaquePointer) -> Void
  let parse: @convention(c) @Sendable (OpaquePointer, UnsafeRawPointer?, Int32, Int32) -> Int32
  let stop: @convention(c) @Sendable (OpaquePointer, UInt8) -> Int32
  let line: @convention(c) @Sendable (OpaquePointer) -> UInt
  let setContext: @convention(c) @Sendable (OpaquePointer, UnsafeRawPointer) -> Void
  let onStart: @convention(c) @Sendable (OpaquePointer, StartHandler?) -> Void
  let onEnd: @convention(c) @Sendable (OpaquePointer, EndHandler?) -> Void
  let onText: @convention(c) @Sendable (OpaquePointer, TextHandler?) -> Void
  let onDocumentType: @convention(c) @Sendable (OpaquePointer, DocumentTypeHandler?) -> Void

  private init() throws(StoreError) {
    let library = try SystemLibrary(
      "libexpat.so.1", debianPackage: "libexpat1", purpose: "Reading a workbook")
    create = try library.function("XML_ParserCreate")
    free = try library.function("XML_ParserFree")
    parse = try library.function("XML_Parse")
    stop = try library.function("XML_StopParser")
    line = try library.function("XML_GetCurrentLineNumber")
    setContext = try library.function("XML_SetUserData")
    onStart = try library.function("XML_SetStartElementHandler")
    onEnd = try library.function("XML_SetEndElementHandler")
    onText = try library.function("XML_SetCharacterDataHandler")
    onDocumentType = try library.function("XML_SetStartDoctypeDeclHandler")
  }
}
