import Formats
import FoundationEssentials

extension RecordStore {
  /// Writes the records whose keys start with `prefix` as plain text that import reads back.
  ///
  /// They come from one snapshot, in byte order and in bounded memory. Their keys are logged before they
  /// are written, if reads are logged. A document with line breaks loses the space between its tokens.
  ///
  /// - Returns: How many records were written.
  @discardableResult
  public func exportRecords(
    withPrefix prefix: String = "", to destination: OutputDestination, format: RecordFormat = .jsonLines,
    progress: ProgressHandler? = nil
  ) throws -> Int {
    guard format != .json else {
      throw StoreError(.invalidArgument, "Export writes JSON Lines or CSV.", hint: "Choose one of those.")
    }
    return try snapshot { snapshot in
      let records = { try snapshot.scope.records(in: snapshot.catalog(), prefix: prefix) }
      return try destination.write(from: snapshot.opened) { sink in
        let table = format == .csv ? try ExportTable(fitting: records(), in: snapshot) : nil
        if let table { try sink.write(table.header) }
        let entities = try records()
        var count = 0
        while case let batch = try snapshot.nextRecords(from: entities), !batch.isEmpty {
          var lines = Bytes()
          for record in batch {
            if let table { lines += table.row(for: record) } else { lines.append(exportLineOf: record) }
          }
          try sink.write(lines)
          count += batch.count
          progress?(count, nil)
        }
        return count
      }
    }
  }
}

extension Bytes {
  /// `{"key":…,"value":…}` and a line end.
  package mutating func append(exportLineOf record: Record) {
    append(exportLineOf: record.json, key: record.key)
  }

  package mutating func append(exportLineOf json: Data, key: String) {
    append(text: #"{"key":"#)
    append(jsonString: key)
    append(text: #","value":"#)
    json.withUnsafeBytes { append(oneLineJSON: $0) }
    append(text: "}\n")
  }
}
