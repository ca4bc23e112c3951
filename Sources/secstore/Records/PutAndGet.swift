import Formats
import FoundationEssentials
import SecureStorage

extension Command {
  static let put: Command = Command(
    name: "put", operands: "KEY [FILE]", summary: "Store a JSON document under a key",
    details: """
      Reads stdin without FILE. The document is checked but not re-encoded, so numbers keep their spelling. \
      UTF-16 and Windows-1252 become UTF-8, and a byte order mark is dropped. With --json it prints key and revision.
      """,
    flags: [.ifRevision, .binary] + Flag.owner,
    examples: [
      #"echo '{"name":"Ada"}' | secstore put child.profile.1"#,
      "secstore put child.profile.1 profile.json --if-revision 7",
    ]
  ) { context in
    let key = try RecordKey.normalized(context.arguments[0])
    let expected: UInt64? = try context.arguments.number(.ifRevision)
    // Opened before the input is read, so that nobody types or pipes a document in vain.
    let records = try context.records()
    let input = try context.openDocument(context.arguments.operand(1) ?? "-")
    var note: String?
    let document = try context.arguments.has(.binary) ? readAsBase64(input) : readJSON(input) { note = $0 }
    let revision = try records.saveJSON(document, forKey: context.arguments[0], ifRevision: expected)
    var fields: JSONFields = ["key": key, "revision": revision]
    if let note {
      context.messages.note(note)
      fields.add("notes", [note])
    }
    try context.report(fields)
  }

  static let get: Command = Command(
    name: "get", operands: "KEY", summary: "Print a record's document, byte for byte as stored",
    details:
      "On a terminal, control characters are shown as JSON escapes. Of a stored file it prints the manifest.",
    flags: [.revision, .at, .binary, .output, .force] + Flag.owner,
    examples: ["secstore get child.profile.1", "secstore get child.profile.1 --at 2026-03-01"]
  ) { context in
    let isBinary = context.arguments.has(.binary)
    let path = context.arguments.value(.output)
    var wroteBase64 = false
    try context.withOutput(to: path) { output in
      if isBinary && output.isTerminal {
        throw StoreError.usage("Binary data is not printed to a terminal.", hint: "Use -o FILE, or a pipe.")
      }
      let record = try context.chosenVersion()
      if isBinary, record.file != nil {
        throw StoreError(
          .typeMismatch, "The record \"\(record.key)\" is a stored file.", hint: "", remedies: [.readFile],
          key: record.key)
      }
      if isBinary { return try decodeBase64(record).withUnsafeBytes { try output.write($0) } }
      try output.document(record.json)
      if output.isTerminal && record.json.last != UInt8(ascii: "\n") { try output.line() }
      wroteBase64 = !output.isTerminal && isLikelyMeantAsBinary(record.json, path: path)
    }
    guard wroteBase64 else { return }
    context.messages.warn(
      StoreError(
        .base64Written, "The record is a base64 string, and was written as that JSON text.",
        hint: "If it holds a file, such as a PDF or a photo, get it again with --binary.",
        key: context.arguments[0]))
  }

  private static func readJSON(_ input: InputFile, note: (String) -> Void) throws -> Data {
    do { return Data(try TextDocument.readJSON(from: input, name: input.name, note: note)) } catch let error
      as StoreError where [.unreadableText, .invalidJSON].contains(error.code)
    {
      throw StoreError(
        error.code, error.message,
        hint: "\(error.hint) To store a file that is not JSON, add --binary, or use file put.",
        remedies: error.remedies)
    }
  }

  /// Nothing marks a record as stored with --binary, and a short word or a digest is valid base64 too.
  /// So a short string counts only when it goes to a file that is not named as JSON or text.
  private static func isLikelyMeantAsBinary(_ json: Data, path: String?) -> Bool {
    let name = path == "-" ? nil : path?.lowercased()
    if let name, name.hasSuffix(".json") { return false }
    let minimumLength = name?.hasSuffix(".txt") == false ? 4 : 256
    let quote = UInt8(ascii: "\"")
    guard json.count >= minimumLength + 2, json.first == quote, json.last == quote else { return false }
    // JSONEncoder writes a backslash before each slash.
    let digits = json.dropFirst().dropLast().filter { $0 != UInt8(ascii: "\\") }
    return Data(base64Encoded: digits) != nil
  }

  private static func readAsBase64(_ input: InputFile) throws -> Data {
    let limit = (Limits.documentBytes - 2) / 4 * 3
    var content = Data()
    var chunk = Bytes(repeating: 0, count: 1 << 16)
    while case let count = try chunk.withUnsafeMutableBytes(input.read), count > 0 {
      content.append(chunk, count: count)
      guard content.count <= limit else {
        throw StoreError(
          .limitExceeded,
          "A binary record must be under 48 MiB, so that its base64 fits the limit of 64 MiB.",
          hint: "Store it as a file.", remedies: [.saveFile])
      }
    }
    let quote = Data("\"".utf8)
    return quote + content.base64EncodedData() + quote
  }

  private static func decodeBase64(_ record: Record) throws -> Data {
    do { return try record.decode(Data.self) } catch  where error.has(.typeMismatch) {
      throw StoreError(
        .typeMismatch, "The record \"\(record.key)\" is not a base64 string.",
        hint: "Get it without --binary.",
        key: record.key)
    }
  }
}

extension Context {
  /// A document typed where its file belongs must not come back in an error as a path.
  fileprivate func openDocument(_ path: String) throws -> InputFile {
    do { return try openInput(path) } catch
      where error.has(.invalidArgument) && path.contains(where: "{[\"".contains)
    {
      throw StoreError.usage(
        "There is no such file. put takes a file's name, not the document.",
        hint: "Pipe the document in, which also keeps it out of the list of processes.")
    }
  }
}

extension StoreError.Code {
  /// A warning: `get` wrote the base64 of what looks like a stored file.
  fileprivate static let base64Written: Self = Self("base64_written", .input)
}

extension Flag {
  fileprivate static let binary: Flag = Flag(
    "--binary", "A small file as a base64 JSON string. See also file put")
  static let ifRevision: Flag = Flag(
    "--if-revision", value: "N", "Store only if the record is at this revision. 0: only if it is new")
}
