import Formats

/// Takes an import's records one by one: into a transaction or, for a dry run, past a snapshot.
final class Importer {
  private enum Earlier {
    case inStore, inInput
  }

  private static let progressInterval: Int = 256

  private let target: Snapshot
  private let replacing: Bool
  private let progress: ProgressHandler?
  private var rehearsal: Rehearsal
  private(set) var summary: ImportSummary = ImportSummary()

  init(into target: Snapshot, replacing: Bool, progress: ProgressHandler?) {
    self.target = target
    self.replacing = replacing
    self.progress = progress
    rehearsal = Rehearsal(over: target)
  }

  func add(_ file: RecordFile) throws {
    while let record = try file.next() {
      try add(record.document, forKey: record.key, from: file.position.lineDescription)
    }
    summary.notes += file.notes
  }

  func note(_ text: String) { summary.notes.append(text) }

  /// `document` must be valid JSON. `place` is asked for only when there is something to report.
  func add(_ document: Bytes, forKey key: String, from place: @autoclosure () -> String) throws {
    do {
      guard document.count <= Limits.documentBytes else { throw StoreError.documentTooLarge }
      if let transaction = target as? Transaction {
        try save(document, forKey: key, in: transaction)
      } else {
        try rehearse(document, forKey: key)
      }
    } catch let error as StoreError where [.input, .conflict].contains(error.code.category) {
      throw StoreError(
        wrapping: error, message: "Nothing was imported, because of \(place()). \(error.message)")
    }
    summary.imported += 1
    guard summary.imported.isMultiple(of: Self.progressInterval) else { return }
    try Cancellation.check()
    progress?(summary.imported, nil)
  }

  private func save(_ document: Bytes, forKey key: String, in transaction: Transaction) throws {
    let countBefore = transaction.writer.totals.recordCount
    do {
      _ = try document.withUnsafeBytes {
        try transaction.save(validated: $0, forKey: key, ifRevision: replacing ? nil : 0)
      }
    } catch  where error.has(.revisionConflict) {
      let revision = try transaction.info(forKey: key)?.revision ?? 0
      throw conflict(key, with: revision > transaction.base.totals.lastRevision ? .inInput : .inStore)
    }
    if transaction.writer.totals.recordCount == countBefore { summary.replaced += 1 }
  }

  private func rehearse(_ document: Bytes, forKey key: String) throws {
    let address = try target.scope.address(of: key, in: target.catalog())
    let earlier: Earlier? =
      rehearsal.hasSeen(address) ? .inInput : try target.catalog().entity(at: address) != nil ? .inStore : nil
    if let earlier {
      guard replacing else { throw conflict(key, with: earlier) }
      summary.replaced += 1
    }
    try rehearsal.save(document, at: address)
  }

  private func conflict(_ key: String, with earlier: Earlier) -> StoreError {
    switch earlier {
    case .inStore:
      StoreError(
        .alreadyExists, "The record \"\(key)\" exists already.",
        hint: "Use other keys, or let the import replace existing records.", remedies: [.replaceRecords],
        key: key)
    case .inInput:
      StoreError(
        .alreadyExists, "The key \"\(key)\" comes twice in the input.",
        hint: "Make the key from fields that tell the records apart, or allow replacing to keep the last.",
        remedies: [.setKeyTemplate, .replaceRecords], key: key
      )
    }
  }
}
