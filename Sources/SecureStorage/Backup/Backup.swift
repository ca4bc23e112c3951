import FoundationEssentials

extension SecureStore {
  /// Writes one snapshot of the records, accounts, indexes and audit log as an age file, while writers go on.
  ///
  /// The file holds no session and not the master key, and it alone is enough to restore from. It appears
  /// whole or not at all. A damaged record does not stop the backup, so look at ``BackupSummary/omitted``.
  /// Such an incomplete backup never replaces a file: it goes to ``BackupSummary/fallbackFile``.
  ///
  /// ```swift
  /// let summary = try store.backup(to: .file(backupFile), for: .passphrase(passphrase))
  /// print(summary.sha256, summary.omitted.count)
  /// ```
  ///
  /// - Throws: `alreadyExists` if the file exists and may not be replaced; `catalogDamaged`; or `diskFull`.
  public func backup(
    to destination: OutputDestination, for protection: BackupProtection, progress: ProgressHandler? = nil
  ) throws -> BackupSummary {
    let opened = try opened()
    let summary = try destination.writeBackup(from: opened) { sink in
      if !options.isReadOnly {
        try opened.writeNotedReads()
        try log(AuditEvent(.backupStarted))
      }
      return try snapshot { snapshot in
        try BackupWriter.write(
          from: snapshot, to: sink, for: protection, hasAuditLog: true, progress: progress
        ) { writer in
          let catalog = try snapshot.catalog()
          for kind in BackupLine.kinds { try writer.add(catalog.entities(of: kind)) }
          try snapshot.base.unbatchedAuditEntries().each { try writer.add(.auditEntry($0)) }
        }
      }
    }
    if !options.isReadOnly {
      opened.database.warnIfFails("The backup is complete, but the audit log does not say so.") {
        try log(AuditEvent(.backupCompleted, details: summary.details))
      }
    }
    return summary
  }

  /// Makes a new store, with a new id and a new key, from a backup. If it fails, it leaves neither behind.
  ///
  /// It brings back what was erased after the backup was taken. To keep that out, give the list of erasures to
  /// `restore(from:secret:expectedSHA256:erasures:to:keyFile:slot:options:progress:)`.
  ///
  /// ```swift
  /// let (store, backup) = try SecureStore.restore(
  ///   from: .file(backupFile), secret: .passphrase(passphrase), to: directory)
  /// ```
  ///
  /// - Parameters:
  ///   - source: The backup.
  ///   - secret: What opens it.
  ///   - expectedSHA256: The digest from when it was made. Without it, anyone who knows a recipient could
  ///     have made the file.
  ///   - directory: Where the store goes. There must be none there.
  ///   - keyFile: Where its key goes, by default as for `open(at:keyFile:createIfMissing:options:)`.
  ///   - slot: What protects the key.
  ///   - options: As for opening the store.
  ///   - progress: Is told how many records have been restored.
  /// - Returns: The open store, and what the backup held.
  /// - Throws: `wrongBackupSecret`; `backupDamaged`; `newerFormat`; or `alreadyExists` if there is a store or
  ///   a key file already.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, to directory: URL,
    keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) throws -> (store: SecureStore, backup: BackupSummary) {
    try restore(
      from: source, secret: secret, expectedSHA256: expectedSHA256, erasures: nil, to: directory,
      keyFile: keyFile,
      slot: slot, options: options, progress: progress)
  }

  /// Makes a new store from a backup, and applies a list of erasures to it before it can be read. What that did
  /// is in ``BackupSummary/erasures``.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, erasures: InputSource?,
    to directory: URL, keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) throws -> (store: SecureStore, backup: BackupSummary) {
    let list = try erasures.map(ErasureListReader.init)
    let reader = try BackupReader(source, secret: secret, expectedSHA256: expectedSHA256)
    var summary = BackupSummary(reader.header)
    let store = try create(
      at: directory, keyFile: keyFile, slot: slot, masterKey: nil, options: options,
      position: reader.header.position
    ) { transaction in
      summary = try reader.forEachLine(progress: progress) { line in
        guard try line.restore(in: transaction) else { throw reader.malformed }
      }
      try transaction.log(AuditEvent(.storeRestored, details: summary.details))
      let fork = Lineage.Fork(store: reader.header.storeID, lastRevision: reader.header.position.lastRevision)
      try Lineage.setting.save((Lineage.setting.load(from: transaction) ?? []) + [fork], in: transaction)
      summary.erasures = try list?.apply(in: transaction)
    }
    do { if list != nil { try store.opened().database.finishErasure() } } catch let error as StoreError {
      throw error.preceded(by: "The store is restored.")
    }
    return (store, summary)
  }

  /// Reads a backup to its end as a restore would, and writes nothing.
  public static func checkBackup(
    _ source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil,
    progress: ProgressHandler? = nil
  ) throws -> BackupSummary {
    try BackupReader(source, secret: secret, expectedSHA256: expectedSHA256).forEachLine(progress: progress) {
      _ in
    }
  }
}

extension BackupLine {
  /// False if the line repeats an entity.
  fileprivate func restore(in transaction: WriteTransaction) throws -> Bool {
    switch self {
    case .entity(let entity):
      guard try transaction.catalog.entity(at: entity.address) == nil else { return false }
      _ = try entity.document.withUnsafeBytes {
        try transaction.write(
          $0, to: entity.address, replacing: nil, keeping: (entity.revision, entity.modified))
      }
    case .auditEntry(let entry): try transaction.restore(entry)
    case .auditExcerpt, .omitted, .end: break
    }
    return true
  }
}
