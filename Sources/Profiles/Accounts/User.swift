import FoundationEssentials

/// An account, without its secrets.
public struct User: Sendable, Equatable, Identifiable {
  /// Whether an account can be used.
  public struct Status: Hashable, Sendable, CustomStringConvertible {
    /// The stable name, such as `security_locked`.
    public let description: String

    /// The user can log in.
    public static let active: Self = Self(description: "active")
    /// Damage to the user's files was found. Nobody can log in until an operator unlocks the account.
    public static let securityLocked: Self = Self(description: "security_locked")
    /// Closed, and kept until ``User/retainedUntil``.
    public static let deleted: Self = Self(description: "deleted")
  }

  /// A way to log in or unlock.
  public struct AuthMethod: RawRepresentable, Codable, Hashable, Sendable {
    /// The stable name, such as `passcode`.
    public let rawValue: String

    /// Makes a method from its name.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// The password.
    public static let password: Self = Self(rawValue: "password")
    /// The six-digit passcode.
    public static let passcode: Self = Self(rawValue: "passcode")
    /// The presence check.
    public static let biometric: Self = Self(rawValue: "biometric")
  }

  /// Also the owner of the user's records, and the salt of their key.
  public let id: UUID
  /// In lower case.
  public let email: String
  /// As given, without blanks around it.
  public let fullName: String
  /// Whether the account can be used.
  public let status: Status
  /// When the user registered.
  public let createdAt: Date
  /// When the user last logged in on this device.
  public let lastLoginAt: Date?
  /// The method that the user chose last, and so the one to offer first. The password always works.
  public let authMethod: AuthMethod
  /// Whether a password login asks for presence too, and presence alone unlocks.
  public let biometricEnabled: Bool
  /// Whether a passcode is set.
  public let hasPasscode: Bool
  /// When a deleted account becomes due for purging.
  public let retainedUntil: Date?
}

/// Every account of a store.
public struct UserList: Sendable, Equatable {
  /// Those that can be read, by email.
  public internal(set) var users: [User] = []
  /// The ids of those whose files are damaged, and which are therefore `security_locked`.
  public internal(set) var damaged: [UUID] = []
}
