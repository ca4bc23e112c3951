extension StoreError.Code {
  /// An email, name, password or passcode breaks a rule. ``Validator`` gives the rules one by one.
  public static let validationFailed: Self = Self("validation_failed", .input)
  /// Another account has this email.
  public static let emailTaken: Self = Self(.emailTaken, .conflict)
  /// The system failed while an account was being saved. Nothing of it remains.
  public static let registrationFailed: Self = Self(.registrationFailed, .system)
  /// A password or passcode could not be hashed.
  public static let securitySetupFailed: Self = Self(.securitySetupFailed, .system)
  /// The session's token could not be written, so there is no session.
  public static let secretNotStored: Self = Self(.secretNotStored, .system)
  /// No account has this email or id.
  public static let userNotFound: Self = Self("user_not_found", .notFound)
  /// The account is closed, and only waits to be purged.
  public static let accountDeleted: Self = Self("account_deleted", .conflict)
  /// The email is unknown or the password is wrong.
  public static let invalidCredentials: Self = Self(.invalidCredentials, .authentication)
  /// The email is unknown or the passcode is wrong.
  public static let incorrectPasscode: Self = Self(.incorrectPasscode, .authentication)
  /// The email is unknown, or the reset code is wrong, used or too old.
  public static let invalidResetCode: Self = Self(.invalidResetCode, .authentication)
  /// A delay is running, and the attempt was not looked at. `Accounts.loginDelay(email:)` gives its length.
  public static let tooManyAttempts: Self = Self(.tooManyAttempts, .authentication)
  /// The account is `security_locked`.
  public static let accountLocked: Self = Self(.accountLocked, .authentication)
  /// The email is unknown or the recovery code is wrong.
  public static let invalidRecoveryCode: Self = Self("invalid_recovery_code", .authentication)
  /// The session is live, but the user has to show again who they are.
  public static let freshProofRequired: Self = Self("fresh_proof_required", .authentication)
  /// The user has no grant of that prefix.
  public static let grantNotFound: Self = Self("grant_not_found", .notFound)

  /// There is no live session.
  public static let loginRequired: Self = Self(.loginRequired, .authentication)
  /// The session in use ran out.
  public static let sessionExpired: Self = Self(.sessionExpired, .authentication)
  /// The presence check found no match, failed or was cancelled.
  public static let biometricFailed: Self = Self(.biometricFailed, .authentication)
  /// There is no presence check to make.
  public static let biometricNotAvailable: Self = Self(.biometricNotAvailable, .authentication)
  /// Other fingers are enrolled than when the user last gave the password.
  public static let biometricChanged: Self = Self(.biometricChanged, .authentication)

  private init(_ message: UserMessage, _ category: StoreError.Category) { self.init(message.code, category) }
}

extension StoreError {
  /// What to show an end user, who can do nothing with a path; nil where `message` is all there is.
  public var userMessage: UserMessage? {
    switch code {
    case .locked, .passphraseRequired, .slotUnavailable: .unlockToContinue
    case .keyMissing, .keyUnreadable: .keyAccessDenied
    case .keyDamaged, .wrongKey, .keyOutdated: .keyCorrupted
    case .unsupportedProcessor: .securitySetupFailed
    default: code.category == .integrity ? .integrityCheckFailed : UserMessage(code: code.name)
    }
  }

  /// For a code that is named after its message.
  init(_ code: Code, hint: String, remedies: [Remedy] = []) {
    self.init(code, UserMessage(code: code.name)?.text ?? code.name, hint: hint, remedies: remedies)
  }

  /// Says `code`'s message, and keeps the cause for the hint.
  init(_ code: Code, causedBy error: any Error) {
    let cause = StoreError(error)
    let message = UserMessage(code: code.name)?.text ?? cause.message
    self.init(
      code, message, hint: cause.description, remedies: cause.remedies, systemCode: cause.systemCode,
      underlyingError: cause)
  }

  static let emailTaken: StoreError = StoreError(
    .emailTaken, hint: "Log in, or use another email. A deleted account keeps its email until it is erased.")

  static let accountLocked: StoreError = StoreError(
    .accountLocked,
    hint: "An operator can verify the store, repair the damage and unlock the account.",
    remedies: [.unlockUser])

  static let accountDeleted: StoreError = StoreError(
    .accountDeleted, "The account has been deleted.", hint: "It can only be exported or erased.")

  package static let loginRequired: StoreError = StoreError(
    .loginRequired, hint: "Log in.", remedies: [.login])

  static let sessionExpired: StoreError = StoreError(.sessionExpired, hint: "Log in.", remedies: [.login])

  static let userNotFound: StoreError = StoreError(
    .userNotFound, "There is no such user.", hint: "Check the email or id.", remedies: [.listUsers])

  static func tooManyAttempts(wait: Duration) -> StoreError {
    StoreError(.tooManyAttempts, hint: "Try again in \(Int((wait / .seconds(1)).rounded(.up))) s.")
  }
}

extension Validator {
  /// Throws one error that names every problem.
  package static func require(_ problems: [UserMessage]) throws {
    guard !problems.isEmpty else { return }
    throw StoreError(
      .validationFailed, problems.map(\.text).joined(separator: "; "),
      hint: "Nothing was changed. Correct it and try again.")
  }
}
