import Formats

/// The columns of a CSV export.
///
/// Documents that are all flat objects of text with the same names, as those from a table are, get a
/// column for each name. Otherwise columns would lose types or structure, so one column holds the JSON.
struct ExportTable {
  /// Nil for the one column of JSON.
  private let names: [String]?

  /// Reads documents until one does not fit. It logs nothing, since it gives none out.
  init(fitting entities: Cursor<Entity>, in snapshot: Snapshot) throws {
    var shared: [String]?
    while case let batch = try entities.nextBatch(), !batch.isEmpty {
      for (entity, document) in try zip(batch, snapshot.documents(of: batch)) {
        let value = JSONValue(trusted: Bytes(try document.get()))
        let names = shared ?? value.members.map(\.name)
        // With a key of spaces, the row might pass for an empty one.
        guard shared != nil || CSV.canBeColumns(names),
          entity.address.key.utf8.contains(where: { $0 != 0x20 }), Self.survivesAsRow(value, names: names)
        else {
          self.names = nil
          return
        }
        shared = names
      }
    }
    names = shared
  }

  var header: Bytes { CSV.row(["key"] + (names ?? ["value"])) }

  func row(for record: Record) -> Bytes {
    let key = Bytes(record.key.utf8)
    guard names == nil else {
      return CSV.row(
        bytes: [key] + JSONValue(trusted: Bytes(record.json)).members.map { $0.value.stringBytes ?? [] })
    }
    var json = Bytes()
    record.json.withUnsafeBytes { json.append(oneLineJSON: $0) }
    return CSV.row(bytes: [key, json])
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
