import FoundationEssentials

/// What a backup holds.
public struct BackupSummary: Sendable, Equatable {
  /// The store that it was taken from.
  public let storeID: UUID
  /// When it was taken. Whatever was erased after that is still in it.
  public let createdAt: Date
  /// The SHA-256 of the file, in hexadecimal.
  public internal(set) var sha256: String = ""
  /// How many records it holds, of every owner.
  public private(set) var recordCount: Int = 0
  /// What is missing from it, because that was damaged when it was taken.
  public private(set) var omitted: [StoreProblem] = []
  /// Where it was written instead, because it is incomplete and would have replaced a file. Otherwise nil.
  public internal(set) var fallbackFile: URL?

  /// In a restore that was given a list of erasures, what applying that did. Otherwise nil.
  public internal(set) var erasures: ErasureReport?

  init(_ header: BackupHeader) {
    storeID = header.storeID
    createdAt = Date(milliseconds: header.created)
  }

  mutating func count(_ line: BackupLine, because problem: StoreProblem? = nil) {
    if case .entity(let entity) = line, entity.address.kind == .record { recordCount += 1 }
    guard case .omitted(let address) = line else { return }
    let error = StoreError(
      .recordDamaged,
      "The \(Keyspaces.kinds.label(of: address)) was damaged when the backup was taken, and is not in it.",
      hint: "Look for it in an earlier backup.", key: address.subject)
    omitted.append(
      problem
        ?? StoreProblem(
          kind: Keyspaces.kinds.name(of: address.kind), key: address.subject, owner: address.owner, file: nil,
          error: error))
  }

  /// For the audit log.
  var details: [String: String] {
    [
      "store": storeID.text, "created": String(createdAt.milliseconds), "sha256": sha256,
      "records": String(recordCount), "omitted": String(omitted.count),
    ]
  }
}

extension AuditEventType {
  /// A backup began to read the store.
  public static let backupStarted: Self = "backup_started"
  /// A backup was written to its end.
  public static let backupCompleted: Self = "backup_completed"
  /// This store was made from a backup.
  public static let storeRestored: Self = "store_restored"
}
