import FoundationEssentials

/// How chosen records are brought from a backup into a store that is in use.
public struct RestoreOptions: Sendable {
  /// The digest from when the backup was made. Without it, anyone who knows a recipient could have made the file.
  public var expectedSHA256: String?
  /// Whether an intact record with other content is overwritten. An absent or damaged one always is.
  public var replacesExisting: Bool
  /// Gives the same result, and changes nothing.
  public var isDryRun: Bool

  /// Makes options; each parameter sets the property of its name.
  public init(expectedSHA256: String? = nil, replacesExisting: Bool = false, isDryRun: Bool = false) {
    self.expectedSHA256 = expectedSHA256
    self.replacesExisting = replacesExisting
    self.isDryRun = isDryRun
  }
}

/// What was brought from a backup.
public struct RestoredRecords: Sendable {
  /// The backup as a whole.
  public internal(set) var backup: BackupSummary
  /// The records that were written, each as a new revision.
  public internal(set) var restored: [String] = []
  /// Those that the store had already, intact and with the same content.
  public internal(set) var unchanged: [String] = []
  /// Those of a user's that were left out because they have been erased since.
  public internal(set) var erased: [String] = []
  /// The user, if an account was asked for.
  public package(set) var user: UUID?
  /// Whether the account was written, and so has the backup's password. An intact one stays, unless it is replaced.
  public package(set) var isAccountRestored: Bool = false
}

extension AuditEventType {
  /// Records, or an account with its records, were brought from a backup into this store.
  public static let recordsRestored: Self = "records_restored"
}

extension SecureStore {
  /// Brings records from a backup into this store, stored files with their bytes, in one logged transaction.
  /// Nothing commits before the whole backup is checked, and other writers wait meanwhile. With an owner, a private
  /// record of that key comes too.
  ///
  /// ```swift
  /// try store.restoreRecords(["Patient/42"], from: .file(backupFile), secret: .passphrase(passphrase))
  /// ```
  ///
  /// - Throws: `recordNotFound` if the backup lacks one; `erased` if one has been erased since; `alreadyExists`
  ///   unless the options allow replacing; `newerSchema` if the backup's records are of another version; or the
  ///   errors of reading a backup. Nothing is changed then.
  @discardableResult
  public func restoreRecords(
    _ keys: [String], ownedBy owner: UUID? = nil, from source: InputSource, secret: BackupSecret,
    options: RestoreOptions = RestoreOptions(), progress: ProgressHandler? = nil
  ) throws -> RestoredRecords {
    let wanted = try keys.map { Address(.record, owner: owner, key: try RecordKey.normalized($0)) }
    let chosen = Set(
      wanted + wanted.map { Address(.record, owner: $0.owner.map(PrivateOwner.id(of:)), key: $0.key) })
    return try PartialRestore.run(
      on: opened(), from: source, secret: secret, options: options, progress: progress
    ) { line, restore in
      if chosen.contains(line.address.record) { try restore.take(line) }
    } finish: { restore in
      if let key = restore.result.erased.first {
        throw StoreError(
          .erased, "The record \"\(key)\" was erased, so the backup's copy is not brought back.",
          hint: "Nothing was changed. Leave that key out.", key: key)
      }
      let found = Set(restore.result.restored + restore.result.unchanged)
      guard let key = wanted.map(\.key).first(where: { !found.contains($0) }) else { return }
      throw restore.result.backup.omitted.first { $0.key == key && $0.owner == owner }?.error
        ?? StoreError(
          .recordNotFound, "The backup has no record \"\(key)\".",
          hint: "Check the key and its owner, or use another backup.", key: key)
    }
  }
}

/// One transaction that takes chosen lines of a backup.
package final class PartialRestore {
  private struct Rehearsed: Error {
    let result: RestoredRecords
  }

  package let transaction: WriteTransaction
  package let options: RestoreOptions
  package var result: RestoredRecords
  private let opened: OpenStore
  private let erased: ErasedKeys
  private var owners: [UUID?: [String]] = [:]
  /// Records whose bytes were damaged before the backup's chunks put them right.
  private var mended: Set<Address> = []
  private var checkedOwners: Set<UUID> = []
  /// Both take effect only once the backup has proved whole, since a change of format is not undone.
  package var needsFormat2: Bool = false
  private var hasFiles: Bool = false

  private init(
    _ transaction: WriteTransaction, of opened: OpenStore, header: BackupHeader, options: RestoreOptions
  ) throws {
    self.transaction = transaction
    self.opened = opened
    self.options = options
    result = RestoredRecords(backup: BackupSummary(header))
    erased = try ErasedKeys(in: transaction)
  }

  package static func run(
    on opened: OpenStore, from source: InputSource, secret: BackupSecret, options: RestoreOptions,
    progress: ProgressHandler?, choose: (DocumentLine, PartialRestore) throws -> Void,
    finish: (PartialRestore) throws -> Void
  ) throws -> RestoredRecords {
    let reader = try BackupReader(source, secret: secret, expectedSHA256: options.expectedSHA256)
    do {
      return try opened.database.write { transaction in
        let restore = try PartialRestore(transaction, of: opened, header: reader.header, options: options)
        var version: Int64 = 0
        restore.result.backup = try reader.forEachLine(progress: progress) { line in
          guard case .entity(let entity) = line else { return }
          if entity.address == SchemaCheck.address {
            version = JSONValue(trusted: entity.document).integer ?? -1
          }
          try choose(entity, restore)
        }
        try finish(restore)
        try restore.requireSchema(version)
        guard !options.isDryRun else { throw Rehearsed(result: restore.result) }
        if restore.needsFormat2 { try transaction.requireFormat2() }
        if restore.hasFiles { try opened.allowFiles(in: transaction) }
        try restore.log()
        return restore.result
      }
    } catch let rehearsed as Rehearsed { return rehearsed.result }
  }

  /// Takes a record or a chunk, mends an old version, and passes over any other line.
  package func take(_ line: DocumentLine) throws {
    if let owner = line.address.owner { try mend(owner) }
    if line.address.kind == Keyspaces.history { return try mend(version: line) }
    if line.address.kind == Keyspaces.chunk { return try take(chunk: line) }
    guard line.address.kind == .record else { return }
    let (record, content) = (line.address, FileContent(namedBy: line.document))
    guard try !isErased(line) else {
      return result.erased.append(record.key)
    }
    guard try needsWriting(line) || mended.contains(record) else {
      return result.unchanged.append(record.key)
    }
    if let content, !options.isDryRun {
      guard try content.isComplete(for: record, in: transaction.catalog) else {
        throw StoreError(
          .recordDamaged, "The backup lacks chunks of the stored file \"\(record.key)\".",
          hint: "Nothing was changed. Use an earlier backup.", key: record.key)
      }
      hasFiles = true
    }
    try transaction.write(line.document, to: record)
    result.restored.append(record.key)
    owners[try PrivateOwner.user(of: record.owner, in: transaction.catalog), default: []].append(record.key)
  }

  package func isErased(_ line: DocumentLine) throws -> Bool {
    try erased.covers(line, inBackupOf: result.backup.createdAt.milliseconds)
  }

  package func isDamaged(_ address: Address) throws -> Bool {
    try transaction.catalog.entity(at: address) != nil && intactDocument(at: address) == nil
  }

  package func mend(_ owner: UUID) throws {
    let address = Address(.owner, key: owner.text)
    if checkedOwners.insert(owner).inserted, try isDamaged(address) {
      try transaction.write(Bytes("{}".utf8), to: address)
    }
  }

  private func mend(version line: DocumentLine) throws {
    guard try isDamaged(line.address), let old = try transaction.catalog.entity(at: line.address) else {
      return
    }
    _ = try line.document.withUnsafeBytes {
      try transaction.write(
        $0, to: line.address, replacing: old, keeping: (old.entry.revision, old.entry.modified))
    }
  }

  /// False if the store has the same. Throws if it has something else that is intact, and may not be replaced.
  package func needsWriting(_ line: DocumentLine) throws -> Bool {
    guard let stored = try intactDocument(at: line.address) else { return true }
    if stored == line.document { return false }
    guard try options.replacesExisting || hasDamagedChunks(stored, at: line.address) else {
      throw StoreError(
        .alreadyExists,
        "The \(Keyspaces.kinds.label(of: line.address)) exists, and differs from the backup's.",
        hint: "Nothing was changed.", remedies: [.replaceRecord], key: line.address.key)
    }
    return true
  }

  package func intactDocument(at address: Address) throws -> Bytes? {
    do {
      return try transaction.catalog.entity(at: address).map { Bytes(try transaction.document(of: $0)) }
    } catch
      where error.has(.recordDamaged)
    { return nil }
  }

  /// The record's line comes later, so the chunks of all its versions are taken, and the unnamed ones go at the end.
  private func take(chunk line: DocumentLine) throws {
    let record = line.address.record
    guard try intactDocument(at: line.address) == nil else { return }
    if try intactDocument(at: record).flatMap(FileContent.init(namedBy:))?.id == line.address.contentID {
      mended.insert(record)
    }
    // What was erased must not even pass through the store.
    guard !options.isDryRun, try erased.time(of: record).map({ $0 < line.modified }) ?? true else { return }
    try transaction.write(line.document, to: line.address)
    FileObserver.removeUnnamedChunks(of: record, atEndOf: transaction)
  }

  private func hasDamagedChunks(_ document: Bytes, at record: Address) throws -> Bool {
    guard let content = FileContent(namedBy: document) else { return false }
    return try !content.isComplete(for: record, in: transaction.catalog)
      || content.chunks(of: record, in: transaction.catalog).take().contains {
        try intactDocument(at: $0.address) == nil
      }
  }

  private func requireSchema(_ version: Int64) throws {
    let own = try opened.schema.version(in: transaction.base)
    guard version != own, !result.restored.isEmpty else { return }
    throw StoreError(
      .newerSchema,
      "The backup's records are at version \(version) of the app's model, and this store's at \(own).",
      hint: "Nothing was changed. Restore it into a new store, let the app migrate that, and back that up.")
  }

  private func log() throws {
    if let user = result.user, owners[user] == nil { owners[user] = [] }
    for (owner, keys) in owners {
      try transaction.log(
        AuditEvent(.recordsRestored, userID: owner, keys: keys, details: result.backup.details))
    }
  }
}
