/// A text for the person at the screen, under a code that never changes.
///
/// An app that translates looks its own text up by ``code``, and falls back to ``text``.
public struct UserMessage: Hashable, Sendable, CustomStringConvertible {
  /// The stable name, such as `password_too_short`.
  public let code: String
  /// The English text.
  public let text: String

  init(_ code: String, _ text: String) {
    self.code = code
    self.text = text
  }

  /// The message with this code; nil if ``all`` has none.
  public init?(code: String) {
    guard let message = Self.all.first(where: { $0.code == code }) else { return nil }
    self = message
  }

  /// The same as ``text``.
  public var description: String { text }

  /// Every message, for a translator.
  public static let all: [UserMessage] = [
    .invalidEmail, .nameMissing, .nameTooLong, .nameHasControlCharacter, .passwordTooShort, .passwordTooLong,
    .passwordNeedsUppercase, .passwordNeedsLowercase, .passwordNeedsNumber, .passwordNeedsSpecialCharacter,
    .passwordMismatch, .passcodeNotSixDigits, .passcodeSequential, .passcodeRepeated, .passcodeMismatch,
    .emailTaken, .registrationFailed, .invalidCredentials, .incorrectPasscode, .invalidResetCode,
    .tooManyAttempts, .accountLocked, .integrityCheckFailed, .welcome, .loginRequired, .sessionExpired,
    .biometricFailed, .biometricNotAvailable, .biometricTemporarilyUnavailable, .biometricChanged,
    .continueWithPassword, .usePasscodeInstead, .tryAgain, .usePasswordOnly, .unlockToContinue,
    .securitySetupFailed, .secretNotStored, .keyAccessDenied, .keyCorrupted,
  ]
}

// Rules that a form's field does not meet.
extension UserMessage {
  /// The email is no address.
  public static let invalidEmail: Self = Self("invalid_email", "Please enter a valid email address")
  /// The name is empty.
  public static let nameMissing: Self = Self("name_missing", "Please enter your name")
  /// The name is past the limit.
  public static let nameTooLong: Self = Self("name_too_long", "Name must be at most 1,024 bytes")
  /// The name holds a line break, an escape or the like.
  public static let nameHasControlCharacter: Self = Self(
    "name_has_control_character", "Name cannot contain control characters")
  /// The password is too short.
  public static let passwordTooShort: Self = Self(
    "password_too_short", "Password must be at least 12 characters")
  /// The password is past the limit.
  public static let passwordTooLong: Self = Self("password_too_long", "Password must be at most 1,024 bytes")
  /// The password has no uppercase letter.
  public static let passwordNeedsUppercase: Self = Self(
    "password_needs_uppercase", "Password must contain at least one uppercase letter")
  /// The password has no lowercase letter.
  public static let passwordNeedsLowercase: Self = Self(
    "password_needs_lowercase", "Password must contain at least one lowercase letter")
  /// The password has no digit.
  public static let passwordNeedsNumber: Self = Self(
    "password_needs_number", "Password must contain at least one number")
  /// The password has no special character.
  public static let passwordNeedsSpecialCharacter: Self = Self(
    "password_needs_special_character",
    "Password must contain at least one special character (\(Validator.specialCharacters))")
  /// The password and its confirmation differ.
  public static let passwordMismatch: Self = Self("password_mismatch", "Passwords do not match")
  /// The passcode is not six ASCII digits.
  public static let passcodeNotSixDigits: Self = Self(
    "passcode_not_six_digits", "Passcode must be exactly 6 digits")
  /// The passcode is a run, up or down.
  public static let passcodeSequential: Self = Self(
    "passcode_sequential", "Passcode cannot be sequential digits")
  /// The passcode is one digit six times.
  public static let passcodeRepeated: Self = Self(
    "passcode_repeated", "Passcode cannot be all the same digit")
  /// The passcode and its confirmation differ.
  public static let passcodeMismatch: Self = Self("passcode_mismatch", "Passcodes do not match")
}

// Registration, login and sessions.
extension UserMessage {
  /// Another account has this email.
  public static let emailTaken: Self = Self("email_taken", "An account with this email already exists")
  /// The account could not be saved.
  public static let registrationFailed: Self = Self(
    "registration_failed", "Unable to create account. Please try again.")
  /// The email is unknown or the password is wrong.
  public static let invalidCredentials: Self = Self("invalid_credentials", "Invalid email or password")
  /// The email is unknown or the passcode is wrong.
  public static let incorrectPasscode: Self = Self("incorrect_passcode", "Incorrect passcode")
  /// The email is unknown, or the reset code is wrong, used or too old.
  public static let invalidResetCode: Self = Self("invalid_reset_code", "Invalid or expired reset code")
  /// Attempts are being delayed.
  public static let tooManyAttempts: Self = Self(
    "too_many_attempts", "Too many failed attempts. Please try again later.")
  /// The account is `security_locked`.
  public static let accountLocked: Self = Self(
    "account_locked", "Account security verification failed. Please contact support.")
  /// A file was changed, swapped or removed.
  public static let integrityCheckFailed: Self = Self(
    "integrity_check_failed", "Data integrity check failed. Please contact support.")
  /// The store has no account yet.
  public static let welcome: Self = Self("welcome", "Welcome! Create an account to get started.")
  /// There is no live session.
  public static let loginRequired: Self = Self("login_required", "Please log in to continue")
  /// The session in use ran out.
  public static let sessionExpired: Self = Self(
    "session_expired", "Your session has expired for security. Please log in again.")
}

// The presence check, and the choices to offer around it.
extension UserMessage {
  /// The reader did not confirm the user, or the user cancelled.
  public static let biometricFailed: Self = Self("biometric_failed", "Biometric authentication failed")
  /// There is no reader, or nothing is enrolled in it.
  public static let biometricNotAvailable: Self = Self(
    "biometric_not_available", "Biometric authentication not available on this device")
  /// The reader gave an error.
  public static let biometricTemporarilyUnavailable: Self = Self(
    "biometric_temporarily_unavailable", "Biometric authentication temporarily unavailable")
  /// Other fingers are enrolled than when the user last gave the password.
  public static let biometricChanged: Self = Self(
    "biometric_changed", "The enrolled fingerprints have changed, so your password is needed")
  /// The choice to offer where there is no reader.
  public static let continueWithPassword: Self = Self("continue_with_password", "Continue with Password Only")
  /// The choice to offer a user who declines.
  public static let usePasscodeInstead: Self = Self("use_passcode_instead", "Use 6-Digit Passcode Instead")
  /// The first choice to offer after a failed check.
  public static let tryAgain: Self = Self("try_again", "Try Again")
  /// The second choice to offer after a failed check.
  public static let usePasswordOnly: Self = Self("use_password_only", "Use Password Only")
}

// Keys and tokens.
extension UserMessage {
  /// The store is locked, or the key file's slot is.
  public static let unlockToContinue: Self = Self("unlock_to_continue", "Please unlock to continue")
  /// Hashing or encryption failed.
  public static let securitySetupFailed: Self = Self(
    "security_setup_failed", "Security setup failed. Please try again.")
  /// The session's token could not be written.
  public static let secretNotStored: Self = Self(
    "secret_not_stored", "Security setup failed. Please ensure device is unlocked and try again.")
  /// The key file is missing or may not be read.
  public static let keyAccessDenied: Self = Self(
    "key_access_denied", "The encryption key cannot be read. Please check the key file and its permissions.")
  /// The key file is damaged, or is not this store's.
  public static let keyCorrupted: Self = Self(
    "key_corrupted", "Encryption key corrupted. App data may be inaccessible. Contact support.")
}
