import Foundation

/// The document of a `user` entity. It is the same on every device, so a login never rewrites it.
struct Account: Codable, Equatable, Sendable {
  let id: UUID
  let email: String
  let fullName: String
  let createdAt: Date
  var passwordHash: String
  var passcodeHash: String?
  var authMethod: User.AuthMethod = .password
  var biometricEnabled: Bool = false
  /// Set once the account is deleted.
  var retainedUntil: Date?

  var isDeleted: Bool { retainedUntil != nil }

  /// Falls back to a method that is still set.
  mutating func stopPreferring(_ method: User.AuthMethod) {
    guard authMethod == method else { return }
    authMethod = biometricEnabled ? .biometric : passcodeHash != nil ? .passcode : .password
  }
}

/// What only this device knows of a user.
struct DeviceNotes: Codable, Equatable, Sendable {
  var lastLoginAt: Date?
  /// What the presence check gave when the user last vouched for it.
  var enrolment: Data?
  /// Presence checks at the lock screen since the last success by any method.
  var presenceAttempts: Int = 0
}

// All that this module stores. Everything is an entity, so it outlives a rotation or a rebuilt catalog;
// `user` and `setting` entities also go into backups.
extension Address {
  /// Starts the key of each entity that has no owner.
  static let ownerlessPrefix: String = "accounts/"

  /// The key of the hashes that stand for emails. It is random, so that a new master key changes no hash.
  static let emailKey: Address = Address(.setting, key: ownerlessPrefix + "email-key")

  static func account(_ user: UUID) -> Address { Address(.user, owner: user, key: user.text) }
  static func deviceNotes(_ user: UUID) -> Address { Address(.setting, owner: user, key: "device-notes") }
  static func resetCode(_ user: UUID) -> Address { Address(.login, owner: user, key: "reset-code") }
  static func session(_ id: UUID, of user: UUID) -> Address { Address(.session, owner: user, key: id.text) }
  static func throttle(_ emailHash: String) -> Address { Address(.login, key: ownerlessPrefix + emailHash) }

  // These two say all in their keys, so the catalog answers for them even when files are damaged.
  static func email(_ hashAndUser: String) -> Address {
    Address(.setting, key: ownerlessPrefix + "email/" + hashAndUser)
  }
  static func securityLock(_ user: UUID) -> Address {
    Address(.setting, key: ownerlessPrefix + "locked/" + user.text)
  }
}
