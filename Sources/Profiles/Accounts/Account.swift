import FoundationEssentials

/// The document of a `user` entity. It is the same on every device, so a login never rewrites it.
struct Account: Codable, Equatable, Sendable {
  let id: UUID
  var email: String
  var fullName: String
  let createdAt: Date
  var passwordHash: String
  var passcodeHash: String?
  var authMethod: User.AuthMethod = .password
  var biometricEnabled: Bool = false
  /// Set once the account is deleted.
  var retainedUntil: Date?

  var isDeleted: Bool { retainedUntil != nil }

  /// Whoever knew the old password may have set the passcode and the presence check.
  mutating func reset(passwordHash: String) {
    (self.passwordHash, passcodeHash) = (passwordHash, nil)
    (biometricEnabled, authMethod) = (false, .password)
  }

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
