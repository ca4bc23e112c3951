import Formats
import FoundationEssentials

/// Writes entities of one snapshot as a backup: JSON Lines inside an age file.
package final class BackupWriter {
  private let snapshot: Snapshot
  private let progress: ProgressHandler?
  private let age: AgeWriter
  private var summary: BackupSummary
  private var lineCount: Int = 0

  private init(_ snapshot: Snapshot, to age: AgeWriter, header: BackupHeader, progress: ProgressHandler?)
    throws
  {
    self.snapshot = snapshot
    self.progress = progress
    self.age = age
    summary = BackupSummary(header)
    try age.write(header.line)
  }

  /// Makes a backup of whatever `body` adds. Without `hasAuditLog`, a store restored from it starts its own.
  package static func write(
    from snapshot: Snapshot, to sink: any ByteSink, for protection: BackupProtection, hasAuditLog: Bool,
    progress: ProgressHandler? = nil, _ body: (BackupWriter) throws -> Void
  ) throws -> BackupSummary {
    var position = snapshot.base.position
    if !hasAuditLog { (position.auditSequence, position.auditEnd) = (0, AuditEnd()) }
    let header = BackupHeader(
      storeID: snapshot.opened.database.id, created: snapshot.opened.options.clock.now.milliseconds,
      position: position)
    var digest = SHA256()
    let hashing = ClosureSink { bytes in
      digest.update(bytes)
      try sink.write(bytes)
    }
    let age = try AgeWriter(to: hashing, for: protection.audience)
    let writer = try BackupWriter(snapshot, to: age, header: header, progress: progress)
    try body(writer)
    try writer.add(.end(lines: writer.lineCount))
    try age.finish()
    writer.summary.sha256 = digest.finish().hex
    return writer.summary
  }

  /// An entity that is damaged is named in the backup and in the summary, and does not stop the others.
  package func add(_ entities: Cursor<Entity>) throws {
    let catalog = try snapshot.catalog()
    let entities = entities.compactMap {
      try $0.address.kind == Keyspaces.chunk && Uploads.isUnfinished(chunk: $0.address, in: catalog)
        ? nil : $0
    }
    while case let batch = try entities.nextBatch(), !batch.isEmpty {
      for (entity, read) in try zip(batch, snapshot.documents(of: batch)) {
        switch read {
        case .success(let document):
          try add(
            .entity(
              DocumentLine(
                address: entity.address, revision: entity.entry.revision, modified: entity.entry.modified,
                document: Bytes(document))))
        case .failure(let error) where error.concernsOneFile:
          try add(.omitted(entity.address), because: StoreProblem(entity, error))
        case .failure(let error): throw error
        }
      }
      progress?(summary.recordCount, Int(snapshot.base.totals.recordCount))
    }
  }

  /// With what a store of its own needs to hold it.
  package func addEverything(ownedBy owners: [UUID]) throws {
    let catalog = try snapshot.catalog()
    for marker in [FileObserver.marker, Address(.setting, key: "format")] {
      try add(catalog.entities(under: marker).filter { $0.address == marker })
    }
    for kind in BackupLine.kinds {
      for owner in owners { try add(catalog.entities(under: Address(kind, owner: owner, key: ""))) }
    }
  }

  /// One audit entry, as one line of JSON, for a backup that does not have the whole log.
  package func add(auditExcerpt json: Bytes) throws { try add(.auditExcerpt(json)) }

  func add(_ line: BackupLine, because problem: StoreProblem? = nil) throws {
    var bytes = Bytes()
    line.encode(into: &bytes)
    try age.write(bytes)
    lineCount += 1
    summary.count(line, because: problem)
  }
}
