import FoundationEssentials
import Profiles

extension Flag {
  static let passwordFile: Flag = Flag(
    "--password-file", value: "FILE", "The password. Default: ask on the terminal")
}

extension Context {
  /// Nil outside a shell.
  var appLock: AppLock? { namedStore.appLock.withLock { $0 } }

  func accounts() throws -> Accounts {
    let place = namedStore.arguments.url(.sessionFile).map(TokenPlace.file) ?? .stateDirectory
    return Accounts(try store(), options: AccountOptions(presence: fingerprintReader, tokenPlace: place))
  }

  /// The user whom the first operand names, by email or id.
  func namedUser() throws -> (accounts: Accounts, id: UUID) {
    let accounts = try accounts()
    return (accounts, try accounts.id(of: arguments[0]))
  }

  /// The session of the user who is logged in.
  func session() throws -> Session {
    guard let appLock else { return try accounts().resume() }
    guard let session = appLock.session else { throw StoreError.loginRequired }
    return session
  }

  func password() throws -> Secret { try secret("password", from: .passwordFile) }

  /// A password or passcode that is being set. Typed, it is held to its rules before it is asked for again.
  func newUserSecret(
    _ name: String, from flag: Flag, rules: (_ secret: Secret, _ confirmation: Secret?) -> [UserMessage]
  ) throws -> Secret {
    let first = try secret(name, from: flag)
    guard (arguments.value(flag) ?? "-") == "-", !arguments.has(flag) || StandardStream.input.isTerminal
    else { return first }
    try Validator.require(rules(first, nil))
    try Validator.require(rules(first, secret("\(name) again", from: flag)))
    return first
  }
}

extension User {
  /// All that can be said of an account whose file is damaged.
  static func fields(ofDamaged id: UUID) -> JSONFields {
    var fields: JSONFields = ["id": id, "status": Status.securityLocked.description]
    for name in ["email", "fullName", "createdAt", "lastLoginAt", "authMethod", "biometricEnabled"] {
      fields.add(name, String?.none)
    }
    return fields
  }
}
