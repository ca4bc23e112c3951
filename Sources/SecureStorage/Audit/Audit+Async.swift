import Foundation

// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension SecureStore {
  /// The entries of the audit log that match, oldest first. The query itself is logged.
  public func auditEntries(matching query: AuditQuery = AuditQuery(), limit: Int? = nil) async throws
    -> [AuditEntry]
  {
    try await offload { try self.auditEntries(matching: query, limit: limit) }
  }

  /// Hands over each matching entry, oldest first and in bounded memory.
  public func forEachAuditEntry(
    matching query: AuditQuery = AuditQuery(), _ body: @escaping @Sendable (AuditEntry) throws -> Void
  ) async throws {
    try await offload { try self.forEachAuditEntry(matching: query, body) }
  }

  /// Writes the matching entries out, oldest first and in bounded memory. The export is logged first.
  public func exportAudit(
    matching query: AuditQuery = AuditQuery(), to destination: OutputDestination,
    format: AuditFormat = .jsonLines
  ) async throws {
    try await offload { try self.exportAudit(matching: query, to: destination, format: format) }
  }

  /// Checks that every entry of the audit log is there, in order and in the hash chain.
  public func verifyAudit() async throws -> AuditVerification { try await offload { try self.verifyAudit() } }

  /// Removes the batches whose entries are all from before `date`, after writing them to `archive`.
  @discardableResult
  public func pruneAudit(before date: Date, archivingTo archive: OutputDestination?) async throws -> AuditGap?
  {
    try await offload { try self.pruneAudit(before: date, archivingTo: archive) }
  }

  /// Removes the batches from before `date`, of this device and of others, after writing them to `archive`.
  @discardableResult
  public func pruneAuditEntries(before date: Date, archivingTo archive: OutputDestination?) async throws
    -> AuditPruning?
  {
    try await offload { try self.pruneAuditEntries(before: date, archivingTo: archive) }
  }

  /// Puts on record every entry that is missing or outside the chain.
  @discardableResult
  public func acceptAuditGaps() async throws -> [AuditGap] {
    try await offload { try self.acceptAuditGaps() }
  }
}
