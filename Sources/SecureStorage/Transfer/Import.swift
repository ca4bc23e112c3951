import Formats

/// The form of a file of records.
public struct RecordFormat: Sendable, Hashable {
  let reading: RecordFile.Format

  /// One JSON value a line.
  public static let jsonLines: RecordFormat = RecordFormat(reading: .jsonLines)
  /// A JSON array of records, or one document. For import only.
  public static let json: RecordFormat = RecordFormat(reading: .json)
  /// A table with a header. Import also takes semicolons, tabs and bars between the cells.
  public static let csv: RecordFormat = RecordFormat(reading: .table)
}

extension RecordStore {
  /// Imports JSON Lines, JSON, CSV, TSV and `.xlsx` workbooks, also through gzip.
  ///
  /// All sources go in as one transaction, in bounded memory. Readers go on beside it, and other writers wait.
  ///
  /// ```swift
  /// var options = ImportOptions(key: "{resourceType}/{id}")
  /// options.recordPath = "entry.resource"
  /// options.updatesExisting = true
  /// let summary = try await store.importRecords(from: [.file(bundle)], options: options)
  /// print(summary.added, summary.changed, summary.unchanged, summary.notes)
  /// ```
  ///
  /// - Parameters:
  ///   - sources: Read in order. Each may have its own form and encoding.
  ///   - options: Where the records and their keys are, and what becomes of those that exist.
  ///   - progress: Hears how many records have been read.
  /// - Returns: The counts, and notes to show the user.
  /// - Throws: ``StoreError`` that names the file, the place and the remedy. Nothing is changed then.
  @discardableResult
  public func importRecords(
    from sources: [InputSource], options: ImportOptions, progress: ProgressHandler? = nil
  )
    throws -> ImportSummary
  {
    let reading = try options.reading()
    func open(_ source: InputSource, after count: Int) throws -> RecordFile {
      try RecordFile(source.open(), name: source.name, options: reading, recordsBefore: count)
    }
    // Opened before the transaction, so that other writers do not wait for a pipe to start.
    let first = try sources.first.map { try open($0, after: 0) }
    return try runImport(options, progress: progress) { importer in
      if let first { try importer.add(first) }
      for source in sources.dropFirst() { try importer.add(open(source, after: importer.summary.imported)) }
      if options.updatesExisting && reading.template?.isRandom == true {
        importer.note("{@uuid} gives a record a new key each time, so an update cannot recognise it.")
      }
    }
  }

  /// Imports with only the commonest of the ``ImportOptions``, which describe each.
  ///
  /// ```swift
  /// try await store.importRecords(from: [.file(patients)], key: "{resourceType}/{id}")
  /// ```
  @discardableResult
  public func importRecords(
    from sources: [InputSource], key: String? = nil, format: RecordFormat? = nil, replacing: Bool = false,
    dryRun: Bool = false, progress: ProgressHandler? = nil
  ) throws -> ImportSummary {
    var options = ImportOptions(key: key)
    (options.format, options.replacesExisting, options.isDryRun) = (format, replacing, dryRun)
    return try importRecords(from: sources, options: options, progress: progress)
  }

  func runImport(_ options: ImportOptions, progress: ProgressHandler?, _ feed: (Importer) throws -> Void)
    throws
    -> ImportSummary
  {
    func run(in target: Snapshot) throws -> ImportSummary {
      let importer = try Importer(into: target, options: options, progress: progress)
      try feed(importer)
      try importer.finish()
      return importer.summary
    }
    return try options.isDryRun ? snapshot(run) : transaction(run)
  }
}
