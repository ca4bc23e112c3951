import Formats

/// The columns of a CSV export.
///
/// Unless the user chose fields, documents that are all flat objects of text with the same names, as those from
/// a table are, get a column for each name. Otherwise columns would lose types or structure, so one column
/// holds the JSON.
struct ExportTable {
  private enum Layout {
    case json
    case members(names: [String])
    case fields(names: [String], paths: [JSONPath])
  }

  private let layout: Layout

  init(fields: [String]) throws {
    layout = .fields(names: fields, paths: try fields.map(JSONPath.init(field:)))
  }

  /// `survey` shows each record to its argument, and may stop once that returns false.
  init(fitting survey: (_ fits: (String, JSONValue) -> Bool) throws -> Void) rethrows {
    var shared: [String]?
    var allFit = true
    try survey { key, document in
      guard allFit else { return false }
      let names = shared ?? document.members.map(\.name)
      // With a key of spaces, the row might pass for an empty one.
      allFit =
        (shared != nil || CSV.canBeColumns(names)) && key.utf8.contains { $0 != 0x20 }
        && Self.survivesAsRow(document, names: names)
      shared = names
      return allFit
    }
    layout = if allFit, let shared { .members(names: shared) } else { .json }
  }

  var hasJSONColumn: Bool { if case .json = layout { true } else { false } }

  var header: Bytes {
    switch layout {
    case .json: CSV.row(["key", "value"])
    case .members(let names), .fields(let names, _): CSV.row(["key"] + names)
    }
  }

  func row(for record: Record) -> Bytes {
    let document = JSONValue(trusted: Bytes(record.json))
    let cells: [Bytes] =
      switch layout {
      case .json: [document.oneLine]
      case .members: document.members.map { $0.value.stringBytes ?? [] }
      case .fields(_, let paths): paths.map { document.selecting($0)?.cell ?? [] }
      }
    return CSV.row(bytes: [Bytes(record.key.utf8)] + cells)
  }

  /// Whether importing the document's row gives back the very same bytes.
  private static func survivesAsRow(_ value: JSONValue, names: [String]) -> Bool {
    let cells = value.members.compactMap(\.value.string)
    guard cells.count == names.count, cells.allSatisfy(CSV.canBeCell) else { return false }
    var rebuilt = Bytes()
    for (name, cell) in zip(names, cells) {
      rebuilt.append(text: rebuilt.isEmpty ? "{" : ",")
      rebuilt.append(jsonString: name)
      rebuilt.append(text: ":")
      rebuilt.append(jsonString: cell)
    }
    rebuilt.append(text: "}")
    return rebuilt == value.bytes
  }
}
