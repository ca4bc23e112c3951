import Formats
import FoundationEssentials

/// Writes the records of one export, a piece of whole lines at a time.
struct Exporter {
  private static let pieceLength: Int = 256 << 10

  private let query: Query
  private let snapshot: Snapshot
  private let options: ExportOptions

  init(of query: Query, in snapshot: Snapshot, options: ExportOptions) {
    self.query = query
    self.snapshot = snapshot
    self.options = options
  }

  func write(to sink: any ByteSink, progress: ProgressHandler?) throws -> ExportSummary {
    let table = options.format == .csv ? try table() : nil
    var summary = ExportSummary(hasJSONColumn: table?.hasJSONColumn == true)
    var lines = (options.hasByteOrderMark ? CSV.byteOrderMark : []) + (table?.header ?? [])
    func flush() throws {
      guard !lines.isEmpty else { return }
      try sink.write(lines)
      lines.removeAll(keepingCapacity: true)
      progress?(summary.exported, nil)
    }
    summary.notes = try forEachRecord { record in
      if let table {
        lines += table.row(for: record)
      } else {
        let json = options.fields.isEmpty ? record.json : try record.json(ofFields: options.fields)
        lines.append(exportLineOf: json, key: record.key)
      }
      summary.exported += 1
      if record.json.withUnsafeBytes(FileManifest.isResembled) { summary.storedFiles += 1 }
      if lines.count >= Self.pieceLength { try flush() }
    }
    try flush()
    let (scope, catalog) = (snapshot.scope, try snapshot.catalog())
    summary.privateRecordsSkipped = try scope.privateRecordCount(withPrefix: query.prefix, in: catalog)
    if !query.filters.isEmpty {
      summary.usersSkipped = try scope.otherUserCount(withPrefix: query.prefix, in: catalog)
    }
    return summary
  }

  /// Such an export is no search, so it is not logged as one and needs no index to be intact.
  private var takesWholePrefix: Bool {
    query.filters.isEmpty && query.order.isEmpty && query.shownFields.isEmpty && query.limit == nil
      && query.cursor == nil
  }

  private func forEachRecord(_ body: (Record) throws -> Void) throws -> [QueryNote] {
    guard takesWholePrefix else { return try snapshot.forEachRecord(matching: query, body) }
    try snapshot.forEachRecord(withPrefix: query.prefix, body)
    return []
  }

  /// Reading documents to choose the columns logs no read, since it gives none out.
  private func table() throws -> ExportTable {
    guard options.fields.isEmpty else { return try ExportTable(fields: options.fields) }
    return try ExportTable { fits in
      guard takesWholePrefix else {
        try snapshot.forEachMatch(of: query) { _ = fits($0.address.key, $1) }
        return
      }
      let entities = try snapshot.scope.records(in: snapshot.catalog(), prefix: query.prefix)
      while case let batch = try entities.nextBatch(), !batch.isEmpty {
        for (entity, document) in try zip(batch, snapshot.documents(of: batch)) {
          guard fits(entity.address.key, JSONValue(trusted: Bytes(try document.get()))) else { return }
        }
      }
    }
  }
}
