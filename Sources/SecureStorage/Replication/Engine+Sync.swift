import Formats
import Foundation

extension Engine {
  /// One sync runs at a time across all processes, with transactions beside it.
  package func excludingOtherSyncs<Result>(_ body: () throws -> Result) throws -> Result {
    try requireWritable()
    try locks.transaction.refuseNesting()
    return try locks.sync.withLock(until: deadline, body)
  }

  /// Commits `body`, and holds the store as that left it, before any other transaction changes it.
  package func transactAndHold<Result>(_ body: (Workspace) throws -> Result) throws -> (Result, HeldView) {
    try requireWritable()
    return try locks.transaction.withLock(until: deadline) {
      (try transactHoldingLock(body), try HeldView(self))
    }
  }
}

/// A document as a line of a backup spells it, which is also how a change set does.
package struct DocumentLine {
  package let address: Address
  package let revision: UInt64
  package let modified: Int64
  package let document: Bytes

  package init(address: Address, revision: UInt64, modified: Int64, document: Bytes) {
    self.address = address
    self.revision = revision
    self.modified = modified
    self.document = document
  }

  package init?(_ line: JSONValue) {
    var anyHistory = History()
    anyHistory.lastRevision = .max
    guard case .entity(let envelope, let document) = BackupLine(line, within: anyHistory) else { return nil }
    self.init(
      address: envelope.address, revision: envelope.revision, modified: envelope.modified, document: document)
  }

  package func encode(into line: inout Bytes) {
    let envelope = Envelope(address: address, revision: revision, modified: modified)
    BackupLine.entity(envelope, document: document).encode(into: &line)
  }

  /// The size to pad lines to, by the rule for entities' files.
  package static func paddedSize(of size: Int) -> Int { Envelope.fileSize(plaintextSize: size) }
}

extension AuditLine {
  /// Nil unless another device's entry is one that queries can read.
  package init?(received json: JSONValue) {
    guard let entry = try? AuditEntry(json), let timestamp = json["timestamp"]?.integer else { return nil }
    sequence = entry.sequence
    self.timestamp = timestamp
    self.json = json.bytes
  }
}
