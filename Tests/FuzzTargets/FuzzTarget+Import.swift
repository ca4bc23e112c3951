import Formats
import Primitives
import TestSupport

/// The parsers of users' files. Whatever they accept must give valid JSON, and they may fail only with a
/// `StoreError`.
extension FuzzTarget {
  private static let table =
    "Report\nid;n;d;;n\n007;(1.234,5);14.03.1955 8:30 PM;x;1e+3\n8;\"２\";3 Nov 2016;;n/a\n"
  private static let rows =
    TestWorkbook.row("a", "b_x000D_")
    + #"<row r="3"><c t="s"><v>0</v></c><c r="C3" s="1"><f>1</f><v>45361.5</v></c></row>"#

  static let gzip = FuzzTarget(name: "gzip", mutationCount: 500) {
    [Archives.gzip(Bytes(#"[{"a":1},{"a":1},{"a":1}]"#.utf8))]
  } accepts: { input in
    try input.starts(with: [0x1F, 0x8B]) && documents(in: input) != nil
  }

  static let zip = FuzzTarget(name: "zip", mutationCount: 500) {
    [Archives.zip(workbook(rows).parts, isZip64: true)]
  } accepts: { input in
    try input.starts(with: [0x50, 0x4B, 3, 4]) && documents(in: input) != nil
  }

  /// The XML is put in an archive afterwards, or the checksum would stop every change to it.
  static let sheet = FuzzTarget(name: "sheet", mutationCount: 300) {
    [workbook(rows).parts[0].content]
  } accepts: { input in
    var parts = workbook("").parts
    parts[0].content = input
    return try documents(in: Archives.zip(parts, isCompressed: false)) { $0.types = TypeRules() } != nil
  }

  /// Converting types neither adds a record nor loses one.
  static let typedTable = FuzzTarget(name: "table", mutationCount: 500, refusesPrefixes: false) {
    [Bytes(table.utf8)]
  } accepts: { input in
    guard let typed = try documents(in: input, { $0.types = TypeRules() }) else { return false }
    guard try documents(in: input)?.count == typed.count else { throw Violation() }
    return true
  }

  /// Streaming misses no record that a query of the whole document finds. Only a query opens nested arrays.
  static let nestedJSON = FuzzTarget(name: "nested-json", mutationCount: 1000, refusesPrefixes: false) {
    [Bytes(#"{"x":[1,{"a":"]"}],"a":[{"b":{"c":1}},{},{"b":[2,"3"]}]}"#.utf8)]
  } accepts: { input in
    let found = try documents(in: input) { ($0.format, $0.recordPath) = (.json, "a.b") }
    guard let whole = try? JSONValue(validating: input), let path = JSONPath("a.b"), !input.contains(0x0D)
    else {
      return found != nil
    }
    let expected = whole.values(at: path).filter { $0.kind != .null }
    guard expected.count <= found?.count ?? 0 || found?.contains(where: { $0.first == 0x5B }) == true else {
      throw Violation()
    }
    return found != nil
  }

  private static func workbook(_ rows: String) -> TestWorkbook {
    var workbook = TestWorkbook(rows: rows)
    (workbook.strings, workbook.formats) = (["<r><t>é</t></r>"], [#"[$-407]d\.m\.yyyy"#])
    return workbook
  }

  /// Nil if the file is refused.
  private static func documents(in input: Bytes, _ adjust: (inout ReadingOptions) -> Void = { _ in }) throws
    -> [Bytes]?
  {
    var options = ReadingOptions(template: try KeyTemplate("{@row}"))
    adjust(&options)
    var documents: [Bytes] = []
    do {
      let file = try RecordFile(MemorySource(input), name: "input", options: options)
      while let record = try file.next() { documents.append(record.document) }
      _ = file.notes
    } catch is StoreError { return nil }
    for document in documents { try JSON.validate(document) }
    return documents
  }
}
