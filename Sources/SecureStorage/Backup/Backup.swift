import Foundation

extension SecureStore {
  /// Writes one snapshot of the records, accounts, indexes and audit log as an age file, while writers go on.
  ///
  /// The file holds no session and not the master key, and it alone is enough to restore from. Damage
  /// to an entity does not stop it, so look at ``BackupSummary/omitted``. Such an incomplete backup never
  /// replaces a file: it goes beside it, to ``BackupSummary/fallbackFile``.
  public func backup(
    to destination: OutputDestination, for protection: BackupProtection, progress: ProgressHandler? = nil
  ) throws -> BackupSummary {
    let engine = try engine()
    let summary = try destination.writeBackup(from: engine) { sink in
      if !options.isReadOnly {
        try engine.flushReadLog()
        try log(AuditEvent(.backupStarted))
      }
      return try snapshot { snapshot in
        try BackupWriter.write(
          from: snapshot, to: sink, for: protection, hasAuditLog: true, progress: progress
        ) { writer in
          let catalog = try snapshot.catalog()
          for kind in BackupLine.kinds { try writer.add(catalog.entities(of: kind)) }
          try catalog.items(withPrefix: [Space.auditTail.rawValue]).each {
            try writer.add(.auditEntry(AuditLine($0)))
          }
        }
      }
    }
    if !options.isReadOnly {
      engine.warnIfFails("The backup is complete, but the audit log does not say so.") {
        try log(AuditEvent(.backupCompleted, details: summary.details))
      }
    }
    return summary
  }

  /// Makes a new store, with a new id and a new key, from a backup. If it fails, it leaves neither behind.
  ///
  /// Erasures made after the backup was taken must be repeated.
  ///
  /// - Parameters:
  ///   - source: The backup.
  ///   - secret: What opens it.
  ///   - expectedSHA256: The digest from when it was made. Without it, anyone who knows a recipient could
  ///     have made the file.
  ///   - directory: Where the store goes. There must be none there.
  ///   - keyFile: Where its key goes, by default as for `open(at:keyFile:createIfMissing:options:)`.
  ///   - slot: What guards the key.
  ///   - options: As for opening the store.
  ///   - progress: Hears how many records have been restored.
  /// - Returns: The open store, and what the backup held.
  /// - Throws: ``StoreError/Code/wrongBackupSecret``, ``StoreError/Code/backupDamaged`` and others.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, to directory: URL,
    keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) throws -> (store: SecureStore, backup: BackupSummary) {
    let reader = try BackupReader(source, secret: secret, expectedSHA256: expectedSHA256)
    var summary = BackupSummary(reader.header)
    let store = try create(
      at: directory, keyFile: keyFile, slot: slot, masterKey: nil, options: options,
      history: reader.header.history
    ) { workspace in
      summary = try reader.forEachLine(progress: progress) { line in
        guard try workspace.restore(line) else { throw reader.malformed }
      }
      try workspace.log(AuditEvent(.storeRestored, details: summary.details))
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

extension Workspace {
  /// False if the line repeats an entity.
  fileprivate func restore(_ line: BackupLine) throws -> Bool {
    switch line {
    case .entity(let envelope, let document):
      guard try catalog.entity(at: envelope.address) == nil else { return false }
      _ = try document.withUnsafeBytes {
        try write($0, to: envelope.address, replacing: nil, keeping: (envelope.revision, envelope.modified))
      }
    case .auditEntry(let entry):
      var key: Bytes = [Space.auditTail.rawValue]
      key.append(integer: entry.sequence)
      var time = Bytes()
      time.append(integer: entry.timestamp)
      try setCatalogValue(time + entry.json, for: key)
    case .auditExcerpt, .omitted, .end: break
    }
    return true
  }
}

// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension SecureStore {
  /// Writes one snapshot of the records, accounts, indexes and audit log as an age file, while writers go on.
  public func backup(
    to destination: OutputDestination, for protection: BackupProtection, progress: ProgressHandler? = nil
  ) async throws -> BackupSummary {
    try await offload { try self.backup(to: destination, for: protection, progress: progress) }
  }

  /// Makes a new store, with a new id and a new key, from a backup. If it fails, it leaves neither behind.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, to directory: URL,
    keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) async throws -> (store: SecureStore, backup: BackupSummary) {
    try await offload {
      try restore(
        from: source, secret: secret, expectedSHA256: expectedSHA256, to: directory, keyFile: keyFile,
        slot: slot,
        options: options, progress: progress)
    }
  }

  /// Reads a backup to its end as a restore would, and writes nothing.
  public static func checkBackup(
    _ source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil,
    progress: ProgressHandler? = nil
  ) async throws -> BackupSummary {
    try await offload {
      try checkBackup(source, secret: secret, expectedSHA256: expectedSHA256, progress: progress)
    }
  }
}
