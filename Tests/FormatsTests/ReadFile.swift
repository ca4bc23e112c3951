import Primitives
import Testing

@testable import Formats

/// All that reading a file gives.
struct ReadFile {
  var keys: [String] = []
  var documents: [String] = []
  var notes: [ImportNote] = []

  init(_ source: any ByteSource, key: String? = "{id}", _ adjust: (inout ReadingOptions) -> Void = { _ in })
    throws
  {
    var options = ReadingOptions(template: try key.map(KeyTemplate.init))
    adjust(&options)
    let file = try RecordFile(source, name: "in", options: options)
    while let record = try file.next() {
      try JSON.validate(record.document)
      keys.append(record.key)
      documents.append(String(decoding: record.document, as: UTF8.self))
    }
    notes = file.notes
  }

  init(_ bytes: Bytes, key: String? = "{id}", _ adjust: (inout ReadingOptions) -> Void = { _ in }) throws {
    try self.init(MemorySource(bytes), key: key, adjust)
  }

  init(_ text: String, key: String? = "{id}", _ adjust: (inout ReadingOptions) -> Void = { _ in }) throws {
    try self.init(Bytes(text.utf8), key: key, adjust)
  }

  /// One member of each record, as JSON.
  subscript(name: String) -> [String] {
    documents.map { String(decoding: JSONValue(trusted: Bytes($0.utf8))[name]?.bytes ?? [], as: UTF8.self) }
  }

  func hasNote(_ part: String, advice: ImportAdvice? = nil) -> Bool {
    notes.contains { $0.text.contains(part) && $0.advice == advice }
  }
}

func expectRefusal(
  _ part: String, code: StoreError.Code = .invalidRecord, advice: ImportAdvice? = nil,
  sourceLocation: SourceLocation = #_sourceLocation, _ body: () throws -> ReadFile
) {
  let error = #expect(throws: StoreError.self, sourceLocation: sourceLocation) { try body() }
  #expect(error?.code == code, sourceLocation: sourceLocation)
  #expect(error?.message.contains(part) == true, "\(error?.message ?? "")", sourceLocation: sourceLocation)
  #expect(error?.remedies == advice.map { [.importing($0)] } ?? [], sourceLocation: sourceLocation)
}
