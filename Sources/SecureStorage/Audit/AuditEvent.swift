import FoundationEssentials

/// What kind of thing happened. An app adds its own: `let viewed: AuditEventType = "chart_viewed"`.
public struct AuditEventType: RawRepresentable, ExpressibleByStringLiteral, Hashable, Sendable,
  CustomStringConvertible
{
  /// The name as the log holds it.
  public let rawValue: String

  /// Makes a type from its name.
  public init(rawValue: String) { self.rawValue = rawValue }
  /// Makes a type from its name.
  public init(stringLiteral name: String) { self.init(rawValue: name) }

  /// The same as ``rawValue``.
  public var description: String { rawValue }

  /// Records were read.
  public static let dataAccessed: Self = "data_accessed"
  /// Records were saved.
  public static let dataModified: Self = "data_modified"
  /// Records were deleted.
  public static let dataDeleted: Self = "data_deleted"
  /// Records were deleted, with every copy that the store held.
  public static let dataErased: Self = "data_erased"
  /// A grant, a unique index or a legal hold stopped a change in a user's session.
  public static let changeRefused: Self = "change_refused"
  /// A file did not pass its integrity check. Flagged.
  public static let securityAlertTampering: Self = "security_alert_tampering"
  /// The store and its master key were made.
  public static let storeCreated: Self = "store_created"
  /// The store was recovered after a crash.
  public static let storeRecovered: Self = "store_recovered"
  /// An operator repaired the store.
  public static let storeRepaired: Self = "store_repaired"
  /// A new master key came into use.
  public static let rotationStarted: Self = "rotation_started"
  /// Nothing in the store needs an older master key any more.
  public static let rotationCompleted: Self = "rotation_completed"
  /// A slot was added to the key file.
  public static let slotAdded: Self = "slot_added"
  /// A slot was removed from the key file.
  public static let slotRemoved: Self = "slot_removed"
  /// A slot's passphrase was changed.
  public static let passphraseChanged: Self = "passphrase_changed"
  /// Retired master keys were removed from the key file.
  public static let keysForgotten: Self = "keys_forgotten"
}

/// Something to write to the audit log. The store adds the sequence number, id, time and device.
///
/// Entries outlive an erasure, so put no content, secret or email in one.
public struct AuditEvent: Sendable {
  /// What happened.
  public var type: AuditEventType
  /// The user concerned.
  public var userID: UUID?
  /// Who acted; by default ``StoreOptions/actor``. In a session it is always the session's user.
  public var actor: String?
  /// The keys of the records concerned. Many are spread over several entries.
  public var keys: [String]
  /// Further facts, at most 64 KiB in all.
  public var details: [String: String]
  /// Whether the entry calls for a security review.
  public var isFlagged: Bool

  /// Makes an event; each parameter sets the property of its name.
  public init(
    _ type: AuditEventType, userID: UUID? = nil, actor: String? = nil, keys: [String] = [],
    details: [String: String] = [:], isFlagged: Bool = false
  ) {
    self.type = type
    self.userID = userID
    self.actor = actor
    self.keys = keys
    self.details = details
    self.isFlagged = isFlagged
  }
}

extension AuditEvent {
  /// The alert for a damaged file. `action` is what was done about it.
  package static func tampering(_ damage: StoreError, userID: UUID?, action: String) -> AuditEvent {
    AuditEvent(
      .securityAlertTampering, userID: userID, keys: [damage.key].compactMap { $0 },
      details: ["errorCode": damage.code.name, "cause": damage.message, "action": action], isFlagged: true)
  }
}
