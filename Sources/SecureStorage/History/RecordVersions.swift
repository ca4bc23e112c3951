import FoundationEssentials

/// One step in a record's history: a version that was saved, or a deletion.
public struct RecordVersion: Sendable, Equatable {
  /// The version's revision. A deletion has one of its own.
  public let revision: UInt64
  /// When it was saved or deleted.
  public let modified: Date
  /// Whether this step deleted the record.
  public let isDeletion: Bool
  /// Whether this is the record as it is now.
  public let isCurrent: Bool
  /// The document's length in bytes; 0 for a deletion.
  public let size: Int
}

extension RecordStore {
  /// A record's history, oldest first and ending with how it is now. Empty if there is nothing under the key.
  public func history(forKey key: String) throws -> [RecordVersion] {
    try snapshot { try $0.history(forKey: key) }
  }

  /// The version of a record that had this revision, or nil if history does not have it. It is logged as any read is.
  public func record(forKey key: String, revision: UInt64) throws -> Record? {
    try snapshot { try $0.record(forKey: key, revision: revision) }
  }

  /// The record as it was at a time. Nil if it was absent then, or if history does not have that version.
  public func record(forKey key: String, at time: Date) throws -> Record? {
    try snapshot { try $0.record(forKey: key, at: time) }
  }

  /// Saves an old version again, as a new revision, and returns that. By default it is the version before the
  /// last change, so this undoes an overwrite or a deletion.
  ///
  /// ```swift
  /// try store.delete(forKey: "Patient/42")
  /// try store.revert(forKey: "Patient/42")
  /// ```
  ///
  /// - Throws: `versionNotFound`, or the errors of saving a record, such as `uniqueViolation`.
  @discardableResult
  public func revert(forKey key: String, toRevision revision: UInt64? = nil) throws -> UInt64 {
    try transaction { try $0.revert(forKey: key, toRevision: revision) }
  }
}

extension Snapshot {
  /// A record's history, oldest first and ending with how it is now.
  public func history(forKey key: String) throws -> [RecordVersion] {
    let (address, catalog) = (try scope.address(of: key, in: catalog()), try catalog())
    func step(_ revision: UInt64, _ time: Int64, size: Int?, isCurrent: Bool = false) -> RecordVersion {
      RecordVersion(
        revision: revision, modified: Date(milliseconds: time), isDeletion: size == nil, isCurrent: isCurrent,
        size: size ?? 0)
    }
    let old = try OldVersion.all(of: address, in: catalog).flatMap { version in
      [step(version.revision, version.modified, size: version.entity.entry.size)]
        + (version.wasDeleted ? [step(version.entity.entry.revision, version.ended, size: nil)] : [])
    }
    guard let current = try catalog.entity(at: address)?.entry else { return old }
    return old + [step(current.revision, current.modified, size: current.size, isCurrent: true)]
  }

  /// The version of a record that had this revision, or nil if history does not have it.
  public func record(forKey key: String, revision: UInt64) throws -> Record? {
    if try info(forKey: key)?.revision == revision { return try record(forKey: key) }
    return try oldVersions(forKey: key).first { $0.revision == revision }.map(read)
  }

  /// The record as it was at a time. Nil if it was absent then, or if history does not have that version.
  public func record(forKey key: String, at time: Date) throws -> Record? {
    let time = time.milliseconds
    if let current = try info(forKey: key), current.modified.milliseconds <= time {
      return try record(forKey: key)
    }
    return try oldVersions(forKey: key).last { $0.modified <= time && time < $0.ended }.map(read)
  }

  /// Every old version of the scope's own records, with the time at which it was saved.
  package func forEachOldVersion(_ body: (Record, Date) throws -> Void) throws {
    try catalog().entities(under: Address(Keyspaces.history, owner: scope.owner, key: "")).compactMap(
      OldVersion.init
    ).each {
      try body(read($0), Date(milliseconds: $0.modified))
    }
  }

  package func existingRecord(forKey key: String, revision: UInt64) throws -> Record {
    guard let record = try record(forKey: key, revision: revision) else {
      throw StoreError.noVersion(revision, of: key)
    }
    return record
  }

  fileprivate func oldVersions(forKey key: String) throws -> [OldVersion] {
    try OldVersion.all(of: scope.address(of: key, in: catalog()), in: catalog())
  }

  /// The entry names the revision, so it is one of its own.
  private func read(_ version: OldVersion) throws -> Record {
    let key = version.entity.address.subject
    let document = try noteDamage { try self.document(of: version.entity) }
    try opened.logReads(
      [scope.event(.dataAccessed, keys: [key], details: ["revision": String(version.revision)])],
      as: scope.readLogging)
    return Record(key: key, revision: version.revision, document: document, coding: opened.options.coding)
  }
}

extension Transaction {
  /// Saves an old version again, as a new revision, and returns that. By default it is the version before the
  /// last change.
  @discardableResult
  public func revert(forKey key: String, toRevision revision: UInt64? = nil) throws -> UInt64 {
    if let revision, try info(forKey: key)?.revision == revision { return revision }
    let version =
      try revision == nil
      ? versionBeforeLastChange(forKey: key) : oldVersions(forKey: key).last { $0.revision == revision }
    guard let version else { throw StoreError.noVersion(revision, of: key) }
    return try noteDamage { try storedReader.document(of: version.entity) }.withUnsafeBytes {
      try store($0, at: version.entity.address.record, ifRevision: nil)
    }
  }

  /// Nil if history has a gap there, as it has after it was stopped.
  private func versionBeforeLastChange(forKey key: String) throws -> OldVersion? {
    guard let last = try oldVersions(forKey: key).last else { return nil }
    guard let current = try info(forKey: key) else { return last.wasDeleted ? last : nil }
    guard last.wasDeleted else { return last.entity.entry.revision == current.revision ? last : nil }
    return try opened.retention.retention(in: writer).keepsVersions(of: last.entity.address.record)
      ? last : nil
  }
}

extension StoreError {
  fileprivate static func noVersion(_ revision: UInt64?, of key: String) -> StoreError {
    StoreError(
      .versionNotFound,
      "History has no \(revision.map { "version \($0)" } ?? "version from just before the last change") of the record \"\(key)\".",
      hint: "Versions are kept only under a prefix that has history, and until their days have passed.",
      remedies: [.listVersions, .restoreRecord], key: key)
  }
}
