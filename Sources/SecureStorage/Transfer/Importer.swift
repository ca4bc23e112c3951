import Formats

/// Takes an import's records one by one: into a transaction or, for a dry run, past a snapshot.
///
/// The two `fate` functions decide what becomes of each record, and all notes are gathered in `summary`.
final class Importer {
  /// Of a record of the input.
  private enum Fate {
    case write
    case leaveUnchanged
    case skip
  }

  /// Of a stored record under the prefix that an update clears of missing ones.
  private enum StoredFate {
    case keep
    case delete
  }

  private enum Earlier {
    case inStore, inInput
  }

  private static let progressInterval: Int = 256

  private let target: Snapshot
  private let options: ImportOptions
  private let progress: ProgressHandler?
  private var rehearsal: Rehearsal
  /// Set for an update, which writes only once it has seen the whole input.
  private let update: PendingUpdate?
  private var signOfMissingRecords: String?
  private let erasedKeys: ErasedKeys
  /// The first few of the erased keys that the input has.
  private var erasedSample: [String] = []
  private var manifestCount: Int = 0
  /// Those that an update counts as unchanged, so that it does not delete them as missing.
  private var skippedKeyCount: Int = 0
  private(set) var summary: ImportSummary = ImportSummary()

  init(into target: Snapshot, options: ImportOptions, progress: ProgressHandler?) throws {
    self.target = target
    self.options = options
    self.progress = progress
    rehearsal = Rehearsal(over: target)
    erasedKeys = try ErasedKeys(in: target.storedReader)
    update = options.updatesExisting ? try PendingUpdate(prefix: options.deletesMissingWithPrefix) : nil
  }

  func add(_ file: RecordFile) throws {
    while let record = try file.next() { try add(record.document, forKey: record.key, from: file.place) }
    summary.advisedNotes += file.notes
    signOfMissingRecords = signOfMissingRecords ?? file.signOfMissingRecords
  }

  func note(_ text: String) { summary.advisedNotes.append(ImportNote(text)) }

  /// `document` must be valid JSON. `place` is asked for only when there may be something to report.
  func add(_ document: Bytes, forKey key: String, from place: @autoclosure () -> String) throws {
    try blaming(place) {
      guard document.count <= Limits.documentBytes else { throw StoreError.documentTooLarge }
      let fate = try fate(of: document, forKey: key)
      if let update {
        let change = fate == .write ? PendingUpdate.Change(document: document, place: place()) : nil
        let isRepeated = try update.add(address(of: key).key, change: change)
        guard !isRepeated || options.replacesExisting else { throw conflict(key, with: .inInput) }
        if isRepeated { summary.replaced += 1 } else if fate == .skip { skippedKeyCount += 1 }
      } else if fate == .write {
        try write(document, forKey: key, replacing: options.replacesExisting)
      }
    }
    summary.imported += 1
    guard summary.imported.isMultiple(of: Self.progressInterval) else { return }
    try Cancellation.check()
    progress?(summary.imported, nil)
  }

  /// Call it after the last record.
  func finish() throws {
    progress?(summary.imported, summary.imported)
    defer { noteWhatWasLeft() }
    guard let update else { return }
    // Deleting comes first, since it may free a value of a unique index for a new record.
    try deleteMissing(from: update)
    try update.forEachChange { key, change in
      try blaming({ change.place }) { try write(change.document, forKey: key, replacing: true) }
    }
    summary.unchanged = max(update.unchangedCount - skippedKeyCount, 0)
  }

  private func noteWhatWasLeft() {
    func records(_ count: Int) -> String { count == 1 ? "1 record" : "\(count) records" }
    if manifestCount > 0 {
      note(
        "Left out \(records(manifestCount)) with only the manifest of a stored file. A backup carries a file's bytes."
      )
    }
    if summary.held > 0 {
      note("Kept \(records(summary.held)) that the input lacks, because of a legal hold.")
    }
    guard summary.erased > 0 else { return }
    let keys =
      erasedSample.map { "\"\($0)\"" }.joined(separator: ", ")
      + (summary.erased > erasedSample.count ? " and more" : "")
    guard !options.skipsErased else {
      return note("Left out \(records(summary.erased)) whose key was erased: \(keys).")
    }
    summary.advisedNotes.append(
      ImportNote(
        "This brings back \(records(summary.erased)) whose key was erased: \(keys).", advice: .skipErased))
  }

  private func isSkipped(_ document: Bytes, forKey key: String) throws -> Bool {
    if document.withUnsafeBytes(FileManifest.isResembled) {
      manifestCount += 1
      return true
    }
    guard !erasedKeys.isEmpty else { return false }
    let address = try address(of: key)
    guard try erasedKeys.time(of: address) != nil, try target.base.catalog.entity(at: address) == nil else {
      return false
    }
    summary.erased += 1
    if erasedSample.count < 10 { erasedSample.append(address.key) }
    return options.skipsErased
  }

  private func fate(of document: Bytes, forKey key: String) throws -> Fate {
    if try isSkipped(document, forKey: key) {
      summary.skipped += 1
      return .skip
    }
    guard update != nil, let stored = try target.catalog().entity(at: address(of: key)) else {
      return .write
    }
    let old = JSONValue(trusted: Bytes(try target.noteDamage { try target.document(of: stored) }))
    return old.hasSameContent(as: JSONValue(trusted: document)) ? .leaveUnchanged : .write
  }

  private func fate(ofStored record: Entity, in update: PendingUpdate) throws -> StoredFate {
    if try update.contains(record.address.key) { return .keep }
    // A failed export or a mistyped prefix must not pass for a source that has dropped everything.
    if let cause = signOfMissingRecords
      ?? (update.hasKeyWithPrefix ? nil : "no key of the input has that prefix")
    {
      throw StoreError(
        .invalidArgument,
        "Nothing was imported. Records under \"\(update.prefix ?? "")\" would be deleted as missing, but \(cause).",
        hint:
          "Check the input, the key template and the prefix. Records that are really gone can be deleted by key.",
        remedies: [.deleteRecord])
    }
    guard
      try target.opened.retention.retention(in: target.base).hold(
        on: record.address, by: target.opened.options.clock) == nil
    else {
      summary.held += 1
      return .keep
    }
    return .delete
  }

  private func deleteMissing(from update: PendingUpdate) throws {
    guard let prefix = update.prefix else { return }
    try target.scope.records(in: target.catalog(), prefix: prefix).each { record in
      try Cancellation.check()
      guard try fate(ofStored: record, in: update) == .delete else { return }
      if let transaction = target as? Transaction {
        try transaction.delete(forKey: record.address.key)
      } else {
        try rehearsal.delete(record.address)
      }
      summary.removed += 1
    }
  }

  private func write(_ document: Bytes, forKey key: String, replacing: Bool) throws {
    let isNew =
      if let transaction = target as? Transaction {
        try save(document, forKey: key, replacing: replacing, in: transaction)
      } else {
        try rehearse(document, forKey: key, replacing: replacing)
      }
    if isNew { return summary.added += 1 }
    summary.replaced += 1
    if update != nil { summary.changed += 1 }
  }

  /// True if the key is new.
  private func save(_ document: Bytes, forKey key: String, replacing: Bool, in transaction: Transaction)
    throws -> Bool
  {
    let countBefore = transaction.writer.totals.recordCount
    do {
      _ = try document.withUnsafeBytes {
        try transaction.save(validated: $0, forKey: key, ifRevision: replacing ? nil : 0)
      }
    } catch  where error.has(.revisionConflict) {
      let revision = try transaction.info(forKey: key)?.revision ?? 0
      throw conflict(key, with: revision > transaction.base.totals.lastRevision ? .inInput : .inStore)
    }
    return transaction.writer.totals.recordCount > countBefore
  }

  /// True if the key is new.
  private func rehearse(_ document: Bytes, forKey key: String, replacing: Bool) throws -> Bool {
    let address = try address(of: key)
    try target.scope.requireWritable(address)
    let earlier: Earlier? =
      try rehearsal.hasSeen(address) ? .inInput : target.catalog().entity(at: address) != nil ? .inStore : nil
    if let earlier, !replacing { throw conflict(key, with: earlier) }
    try rehearsal.save(document, at: address)
    return earlier == nil
  }

  private func address(of key: String) throws -> Address {
    try target.scope.address(of: key, in: target.catalog())
  }

  private func blaming(_ place: () -> String, _ work: () throws -> Void) throws {
    do { try work() } catch let error as StoreError where [.input, .conflict].contains(error.code.category) {
      throw StoreError(
        wrapping: error, message: "Nothing was imported, because of \(place()). \(error.message)")
    }
  }

  private func conflict(_ key: String, with earlier: Earlier) -> StoreError {
    switch earlier {
    case .inStore:
      StoreError(.alreadyExists, "The record \"\(key)\" exists already.", advice: .replaceOrUpdate, key: key)
    case .inInput:
      StoreError(
        .alreadyExists, "The key \"\(key)\" comes twice in the input.", advice: .distinguishKeys, key: key)
    }
  }
}
