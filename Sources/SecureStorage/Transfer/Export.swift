import Formats
import FoundationEssentials

extension RecordStore {
  /// Writes the records that a query asks for as plain text: whole, as import reads them back, or only some
  /// of their fields.
  ///
  /// They come from one snapshot, in the query's order and in bounded memory. Their keys are logged before they
  /// are written, if reads are logged. A document with line breaks loses the space between its tokens.
  ///
  /// ```swift
  /// let query = Query(prefix: "Patient/", where: [try Filter(parsing: "birthDate<1960-01-01")])
  /// try await store.exportRecords(matching: query, to: .file(url), options: .excel(fields: ["name.0.family"]))
  /// ```
  ///
  /// - Returns: The count, and notes to show the user.
  /// - Throws: ``StoreError``, also for a damaged record. A file then does not appear.
  @discardableResult
  public func exportRecords(
    matching query: Query, to destination: OutputDestination, options: ExportOptions = ExportOptions(),
    progress: ProgressHandler? = nil
  ) throws -> ExportSummary {
    guard options.format == .csv || (options.format == .jsonLines && !options.hasByteOrderMark) else {
      throw StoreError(
        .invalidArgument, "Export writes JSON Lines or CSV, and a byte order mark only in CSV.",
        hint: "Choose one of those.")
    }
    var query = query
    query.shownFields += options.fields
    return try snapshot { snapshot in
      try destination.write(from: snapshot.opened) { sink in
        try Exporter(of: query, in: snapshot, options: options).write(to: sink, progress: progress)
      }
    }
  }

  /// Writes the records whose keys start with `prefix`, whole and in byte order, and returns how many. Of a
  /// stored file it writes the manifest alone, with a warning.
  @discardableResult
  public func exportRecords(
    withPrefix prefix: String = "", to destination: OutputDestination, format: RecordFormat = .jsonLines,
    progress: ProgressHandler? = nil
  ) throws -> Int {
    let summary = try exportRecords(
      matching: Query(prefix: prefix), to: destination, options: ExportOptions(format: format),
      progress: progress)
    summary.omissions.forEach(access.store.options.onWarning)
    return summary.exported
  }
}

extension Bytes {
  /// `{"key":…,"value":…}` and a line end.
  package mutating func append(exportLineOf json: Data, key: String) {
    var fields = JSONFields(capacity: json.count + key.utf8.count + 32)
    fields.add("key", key)
    fields.add("value") { line in json.withUnsafeBytes { line.append(oneLineJSON: $0) } }
    self += fields.line()
  }
}
