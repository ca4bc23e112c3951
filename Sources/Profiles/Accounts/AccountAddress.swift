import FoundationEssentials

/// Where this module stores things. Everything is an entity, so it outlives a rotation or a rebuilt catalog;
/// `user` and `setting` entities also go into backups.
struct AccountAddress: Equatable, Sendable {
  /// Starts the key of each entity that has no owner.
  static let ownerlessPrefix: String = "accounts/"

  /// The key of the hashes that stand for emails. It is random, so that a new master key changes no hash.
  static let emailKey: Self = Self(.setting, key: ownerlessPrefix + "email-key")

  let stored: Address

  var owner: UUID? { stored.owner }
  var key: String { stored.key }

  init(_ stored: Address) { self.stored = stored }

  private init(_ kind: Keyspace, owner: UUID? = nil, key: String) {
    stored = Address(kind, owner: owner, key: key)
  }

  static func owner(_ user: UUID) -> Self { Self(.owner, key: user.text) }
  static func account(_ user: UUID) -> Self { Self(Keyspaces.user, owner: user, key: user.text) }
  static func deviceNotes(_ user: UUID) -> Self { Self(.setting, owner: user, key: "device-notes") }
  static func resetCode(_ user: UUID) -> Self { Self(Keyspaces.login, owner: user, key: "reset-code") }
  /// When the last reset codes were issued. It exists only where their number is limited.
  static func resetTimes(_ user: UUID) -> Self { Self(Keyspaces.login, owner: user, key: "reset-times") }
  static func session(_ id: UUID, of user: UUID) -> Self {
    Self(Keyspaces.session, owner: user, key: id.text)
  }
  static func throttle(_ emailHash: String) -> Self {
    Self(Keyspaces.login, key: ownerlessPrefix + emailHash)
  }

  // These two say all in their keys, so the catalog answers for them even when files are damaged.
  static func email(_ hashAndUser: String) -> Self {
    Self(.setting, key: ownerlessPrefix + "email/" + hashAndUser)
  }
  static func securityLock(_ user: UUID) -> Self {
    Self(.setting, key: ownerlessPrefix + "locked/" + user.text)
  }
}
