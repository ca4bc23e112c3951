import FoundationEssentials

/// Proof of an erasure, to keep or to hand over. It holds keys, and no content.
public struct ErasureReceipt: Sendable {
  /// Something that an erasure cannot reach.
  public struct Remainder: Sendable, Equatable {
    /// A stable name: `audit_log`, `erasure_list`, `backups`, `store_copies`, `other_devices`, `conflicts`, `held`,
    /// `unsure`, `users` or `private_records`.
    public let place: String
    /// What is there, and how it goes.
    public let description: String
  }

  /// The detail of an audit entry that holds its erasure's id.
  package static let auditDetail: String = "erasure"

  /// The erasure's id, which its audit entries name.
  public let id: UUID
  /// The store's id.
  public let storeID: UUID
  /// When it was committed.
  public let erasedAt: Date
  /// Who made it, as the audit log names them.
  public let actor: String
  /// Why, if that was given.
  public let reason: String?
  /// Whose records they were; nil for those that have no owner.
  public let user: UUID?
  /// The prefix that chose them, if one did. Conditions are left out, since they hold content.
  public let prefix: String?
  /// What was taken.
  public let erased: ErasurePlan
  /// The sequence number of the erasure's audit entry; of several, the last.
  public private(set) var auditSequence: UInt64
  /// The audit log's hash chain up to and including that entry, in hexadecimal.
  public private(set) var auditHash: String = ""
  /// What remains, and where.
  public let remains: [Remainder]

  package init(
    _ eraser: Eraser, of request: ErasureRequest, plan: ErasurePlan, user: UUID?,
    in transaction: WriteTransaction
  ) throws {
    (id, storeID, erasedAt, actor) = (eraser.id, transaction.database.id, eraser.erasedAt, eraser.actor)
    (reason, prefix, erased, self.user) = (request.reason, request.prefix, plan, user)
    auditSequence = transaction.base.position.auditSequence
    let places: KeyValuePairs<String, String?> = [
      "audit_log": "The keys, and who used them when. They go when the log is pruned.",
      "erasure_list": "The keys, so that a restore or an import does not bring the records back unnoticed.",
      "backups":
        "Earlier backups hold the records until they expire. Restore one only with the list of erasures.",
      "store_copies":
        "Older copies of the store's directory can be read until the key is rotated and the old one forgotten.",
      "other_devices": try transaction.catalog.entity(at: ChangeNotes.setting(in: transaction)) == nil
        ? nil
        : "What was shared stays on the other devices and on the remote until all of them have synced, or longer where it waits there as a conflict. Old versions of records that stay go only where the same erasure is run.",
      "conflicts": plan.keysInConflict.isEmpty
        ? nil
        : "Versions in sync conflicts on: \(plan.keysInConflict.joined(separator: ", ")). Resolve those, then erase again.",
      "held": plan.heldKeys.isEmpty
        ? nil : "Records under a legal hold: \(plan.heldKeys.joined(separator: ", ")).",
      "unsure": plan.unsureKeys.isEmpty
        ? nil
        : "Records that met the conditions only as text, and not as dates or numbers: \(plan.unsureKeys.joined(separator: ", ")).",
      "users": plan.usersSkipped == 0 ? nil : "The records that users own, which were not searched.",
      "private_records": plan.privateRecordsSkipped == 0
        ? nil : "The user's private records, which were not searched.",
    ]
    remains = places.compactMap { place, text in text.map { Remainder(place: place, description: $0) } }
  }

  /// The receipt as one line of JSON.
  public var json: Data {
    let audit: JSONFields = ["sequence": auditSequence, "hash": auditHash]
    let fields: JSONFields = [
      "kind": "secstore-erasure-receipt", "id": id, "store": storeID, "erasedAt": erasedAt, "actor": actor,
      "reason": reason,
      "user": user, "prefix": prefix, "erased": erased.keys.count, "keys": erased.keys,
      "keysLosingVersions": erased.keysLosingVersions, "missingKeys": erased.missingKeys,
      "oldVersions": erased.oldVersionCount, "files": erased.fileCount, "audit": audit,
      "remains": remains.map { ["place": $0.place, "description": $0.description] as JSONFields },
    ]
    return Data(fields.line())
  }

  /// Finds the audit entry, which got its number only at the commit.
  package mutating func complete(from opened: OpenStore) throws {
    let before = auditSequence
    do {
      // Repeating the erasure would find nothing, so an interrupt must not cost the receipt.
      try Cancellation.ignoringAll {
        try AuditLog(opened).forEachLink(after: before) { line, hash in
          guard JSONValue(trusted: line.json)["details"]?[Self.auditDetail]?.uuid == id else { return }
          (auditSequence, auditHash) = (line.sequence, hash.hex)
        }
      }
      guard auditSequence > before else { throw StoreError.auditBroken("The audit log lacks its entry.") }
    } catch let error as StoreError {
      throw error.preceded(by: "The erasure is committed and complete, but its receipt could not be made.")
    }
  }
}

extension AuditLog {
  /// Gives entries from `sequence` on, each with the hash chain up to and including it.
  fileprivate func forEachLink(after sequence: UInt64, _ body: (AuditLine, Bytes) -> Void) throws {
    func follow(_ lines: [AuditLine], from start: Bytes) {
      _ = lines.reduce(start) { previous, line in
        let hash = SHA256.hash(previous, line.json)
        body(line, hash)
        return hash
      }
    }
    try batches().filter { $0.span.lastSequence > sequence }.each { batch in
      let previous = JSONValue(trusted: try document(of: batch.entity))["previous"]?.string.flatMap(
        Bytes.init(hex:))
      follow(try lines(of: batch), from: previous ?? [])
    }
    follow(try tail().take(), from: reader.position.auditEnd.hash)
  }
}
