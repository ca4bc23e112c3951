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

/// What an import did or, in a dry run, would do.
public struct ImportSummary: Sendable, Equatable {
  /// How many records were read.
  public internal(set) var imported: Int = 0
  /// How many of them replaced one in the store or earlier in the input.
  public internal(set) var replaced: Int = 0
  /// What was assumed or passed over, in sentences for the user.
  public internal(set) var notes: [String] = []
}

extension RecordStore {
  /// Imports JSON Lines, JSON arrays, single documents, CSV and TSV as one transaction, in bounded memory.
  ///
  /// ```swift
  /// try await store.importRecords(from: [.file(patients)], key: "{resourceType}/{id}")
  /// ```
  ///
  /// - Parameters:
  ///   - sources: Read in order. Each may have its own form and encoding.
  ///   - key: Makes each record's key from its fields. Without it the input must be what export writes.
  ///   - format: By default the content decides.
  ///   - replacing: Whether a key may exist already, or come twice. The last record wins.
  ///   - dryRun: Checks the input against the store and writes nothing.
  ///   - progress: Hears how many records have been read.
  /// - Returns: The counts, and notes to show the user.
  /// - Throws: ``StoreError`` that names the file and the line. Nothing is imported then.
  @discardableResult
  public func importRecords(
    from sources: [InputSource], key: String? = nil, format: RecordFormat? = nil, replacing: Bool = false,
    dryRun: Bool = false, progress: ProgressHandler? = nil
  ) throws -> ImportSummary {
    let template = try key.map(KeyTemplate.init)
    func open(_ source: InputSource) throws -> RecordFile {
      try RecordFile(source.open(), name: source.name, format: format?.reading, template: template)
    }
    // Opened before the transaction, so that other writers do not wait for a pipe to start.
    let first = try sources.first.map(open)
    return try runImport(replacing: replacing, dryRun: dryRun, progress: progress) { importer in
      if let first { try importer.add(first) }
      for source in sources.dropFirst() { try importer.add(open(source)) }
    }
  }

  func runImport(replacing: Bool, dryRun: Bool, progress: ProgressHandler?, _ feed: (Importer) throws -> Void)
    throws -> ImportSummary
  {
    func run(in target: Snapshot) throws -> ImportSummary {
      let importer = Importer(into: target, replacing: replacing, progress: progress)
      try feed(importer)
      progress?(importer.summary.imported, importer.summary.imported)
      return importer.summary
    }
    return try dryRun ? snapshot(run) : transaction(run)
  }
}
