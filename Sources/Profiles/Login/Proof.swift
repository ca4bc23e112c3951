/// What a user offers to show who they are.
public struct Proof: Sendable {
  enum Kind: Sendable {
    case password(Secret, skipsPresence: Bool)
    case passcode(Secret)
    case presence
  }

  let kind: Kind

  /// The password. At a login, the presence check follows if the user has turned it on.
  public static func password(_ password: Secret) -> Proof {
    Proof(kind: .password(password, skipsPresence: false))
  }

  /// The password alone: the fallback to offer after a presence check has failed. The log tells of it.
  public static func passwordOnly(_ password: Secret) -> Proof {
    Proof(kind: .password(password, skipsPresence: true))
  }

  /// The six-digit passcode.
  public static func passcode(_ passcode: Secret) -> Proof { Proof(kind: .passcode(passcode)) }

  /// The presence check alone. It unlocks a session, but never starts one.
  public static let biometric: Proof = Proof(kind: .presence)

  var method: User.AuthMethod {
    switch kind {
    case .password: .password
    case .passcode: .passcode
    case .presence: .biometric
    }
  }
}
