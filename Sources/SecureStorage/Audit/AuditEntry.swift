import Formats
import FoundationEssentials

/// One entry of the audit log.
public struct AuditEntry: Sendable, Equatable {
  /// Counts from 1, in the order of the commits.
  public let sequence: UInt64
  /// Random.
  public let id: UUID
  /// When it was committed, to the millisecond.
  public let timestamp: Date
  /// What happened.
  public let type: AuditEventType
  /// The user concerned.
  public let userID: UUID?
  /// Who acted: a user, a name that the app gave, or the Unix login.
  public let actor: String
  /// Stands for the machine that wrote the entry.
  public let deviceID: UUID
  /// The keys of the records concerned.
  public internal(set) var keys: [String]
  /// Further facts.
  public let details: [String: String]
  /// Whether the entry calls for a security review.
  public let isFlagged: Bool
}

extension AuditEntry {
  init(_ json: JSONValue) throws {
    guard let sequence = json["sequence"]?.integer.flatMap(UInt64.init(exactly:)),
      let id = json["id"]?.uuid, let timestamp = json["timestamp"]?.integer,
      let type = json["eventType"]?.string, let actor = json["actor"]?.string,
      let deviceID = json["deviceId"]?.uuid, let isFlagged = json["flagged"]?.bool,
      let details = json["details"]?.members, let keys = json["keys"]?.elements
    else { throw StoreError.auditBroken("An entry of the audit log is malformed.") }
    self.init(
      sequence: sequence, id: id, timestamp: Date(milliseconds: timestamp),
      type: AuditEventType(rawValue: type), userID: json["userId"]?.uuid, actor: actor, deviceID: deviceID,
      keys: keys.compactMap(\.string),
      details: Dictionary(details.map { ($0.name, $0.value.string ?? "") }) { first, _ in first },
      isFlagged: isFlagged)
  }
}

extension AuditEventType {
  /// The audit log was queried.
  public static let auditRead: Self = "audit_read"
  /// Entries of the audit log were exported.
  public static let auditExported: Self = "audit_exported"
  /// Old batches of the audit log were removed.
  public static let auditPruned: Self = "audit_pruned"
  /// An operator accepted that entries of the audit log are lost, or no longer proven.
  public static let auditGapsAccepted: Self = "audit_gaps_accepted"
}

extension StoreError.Code {
  /// Entries of the audit log are missing, out of order, or do not fit its hash chain.
  public static let auditBroken: Self = Self("audit_broken", .integrity)
}

extension StoreError {
  static func auditBroken(_ message: String) -> StoreError {
    StoreError(
      .auditBroken, message,
      hint: "Restore a backup, or investigate and then acknowledge the gaps in the log.",
      remedies: [.acceptAuditGaps])
  }
}
