import FoundationEssentials

extension AuditEventType {
  /// The list of erasures was exported.
  public static let erasuresExported: Self = "erasures_exported"
}

extension SecureStore {
  /// Writes every erasure that the store has made or applied, as JSON Lines, and returns how many there are.
  /// The list has keys and user ids in plain text, and no content. Keep it beside the backups.
  @discardableResult
  public func exportErasures(to destination: OutputDestination) throws -> Int {
    let opened = try opened()
    return try destination.write(from: opened) { sink in
      try opened.logReads([AuditEvent(.erasuresExported)], as: .immediate)
      try sink.write((["kind": ErasureListReader.kind, "format": 1, "store": id] as JSONFields).line())
      var (lines, count) = (0, 0)
      try ErasureEntry.all.loadAll(from: opened.database.beginRead()).each { entry in
        try sink.write(
          (["kind": "erasure", "value": RawJSON(StoredJSON.encode(entry))] as JSONFields).line())
        (lines, count) = (lines + 1, count + (entry.part == 0 ? 1 : 0))
      }
      try sink.write((["kind": "end", "lines": lines] as JSONFields).line())
      return count
    }
  }

  /// Repeats an exported list of erasures here, in one transaction. It takes the records that were meant, with
  /// their later edits up to the erasure, and spares a newer record under the same key. Twice is harmless.
  ///
  /// ```swift
  /// let report = try store.applyErasures(from: .file(list))
  /// for item in report.spared + report.held { print("Still there:", item.key) }
  /// ```
  ///
  /// - Throws: `invalidArgument` if the list is malformed or cut short, which changes nothing.
  @discardableResult
  public func applyErasures(from source: InputSource) throws -> ErasureReport {
    let (database, list) = (try opened().database, try ErasureListReader(source))
    let report = try database.write(list.apply)
    try database.finishErasure()
    return report
  }
}

/// Reads what `exportErasures(to:)` wrote.
struct ErasureListReader {
  static let kind: String = "secstore-erasures"

  private let name: String
  private let lines: JSONReader

  init(_ source: InputSource) throws {
    name = source.name
    lines = JSONReader(wrappedLines: try source.open(), name: name)
    let header = try next()
    guard header["kind"]?.string == Self.kind, let format = header["format"]?.integer else { throw malformed }
    guard format == 1 else {
      throw StoreError(.newerFormat, "A later version of secstore wrote \(name).", hint: "Update secstore.")
    }
  }

  func apply(in transaction: WriteTransaction) throws -> ErasureReport {
    var (replay, count) = (try ErasureReplay(in: transaction), Int64(0))
    var line = try next()
    while line["kind"]?.string == "erasure" {
      guard let entry: ErasureEntry = line["value"].flatMap({ StoredJSON.decode($0.bytes) }),
        (entry.records + entry.prefixes).allSatisfy({ (try? RecordKey.normalizedPrefix($0.key)) != nil })
      else { throw malformed }
      try replay.apply(entry)
      (line, count) = (try next(), count + 1)
    }
    guard line["kind"]?.string == "end", line["lines"]?.integer == count, try lines.next() == nil else {
      throw malformed
    }
    _ = try replay.finish()
    return replay.report
  }

  private func next() throws -> JSONValue {
    do { if let line = try lines.next() { return line } } catch  where error.has(category: .input) {}
    throw malformed
  }

  private var malformed: StoreError {
    StoreError(
      .invalidArgument, "\(name) is not a whole list of erasures: see \(lines.position.lineDescription).",
      hint: "Nothing was changed. Export the list again.")
  }
}
