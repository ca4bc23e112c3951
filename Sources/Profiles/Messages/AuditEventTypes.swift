extension AuditEventType {
  /// A user registered.
  public static let accountCreated: Self = "account_created"
  /// A registration was refused as a duplicate, or failed.
  public static let registrationFailure: Self = "registration_failure"
  /// A user was given the right to shared records.
  public static let accessGranted: Self = "access_granted"
  /// That right was taken back.
  public static let accessRevoked: Self = "access_revoked"
  /// A user turned private records on, renewed their recovery code, or recovered them.
  public static let privateRecordsChanged: Self = "private_records_changed"
  /// A session's user showed again who they are.
  public static let proofConfirmed: Self = "proof_confirmed"
  /// An account's name, email or hash changed, or it arrived from another device or a backup.
  public static let accountUpdated: Self = "account_updated"
  /// An operator or its user looked at an account, or an operator listed them all.
  public static let accountAccessed: Self = "account_accessed"
  /// All that is held on a user was exported.
  public static let accountExported: Self = "account_exported"
  /// An account was closed, to be purged later.
  public static let accountDeleted: Self = "account_deleted"
  /// An account and its records were removed, with every copy that the store held.
  public static let accountErased: Self = "account_erased"
  /// An operator lifted an account's security lock and login delay.
  public static let accountUnlocked: Self = "account_unlocked"
  /// A password, passcode or reset code is about to be checked. Its outcome follows, unless the process dies.
  public static let loginAttempt: Self = "login_attempt"
  /// A user logged in.
  public static let loginSuccess: Self = "login_success"
  /// A password, passcode or reset code was refused.
  public static let loginFailure: Self = "login_failure"
  /// A user logged out.
  public static let logoutSuccess: Self = "logout_success"
  /// A password was changed or reset.
  public static let passwordChanged: Self = "password_changed"
  /// An operator issued a reset code.
  public static let passwordResetRequested: Self = "password_reset_requested"
  /// A passcode was set or removed.
  public static let passcodeChanged: Self = "passcode_changed"
  /// A user turned the presence check on, or accepted other fingers.
  public static let biometricEnrolled: Self = "biometric_enrolled"
  /// A user declined the presence check, or turned it off.
  public static let biometricDeclined: Self = "biometric_declined"
  /// A presence check was wanted and could not be made.
  public static let biometricUnavailable: Self = "biometric_unavailable"
  /// A presence check passed.
  public static let biometricAuthSuccess: Self = "biometric_auth_success"
  /// A presence check did not pass.
  public static let biometricAuthFailure: Self = "biometric_auth_failure"
  /// A session began.
  public static let sessionCreated: Self = "session_created"
  /// A session was taken up again from its token.
  public static let sessionResumed: Self = "session_resumed"
  /// A session ran out.
  public static let sessionTimeout: Self = "session_timeout"
  /// A session was ended before its time.
  public static let sessionInvalidated: Self = "session_invalidated"
  /// The app went into the background during a session.
  public static let appBackgrounded: Self = "app_backgrounded"
  /// The app locked, wiping the keys.
  public static let appLocked: Self = "app_locked"
  /// The session's user unlocked the app.
  public static let appUnlocked: Self = "app_unlocked"
  /// A token named a live session, with the wrong secret. Flagged.
  public static let unauthorizedAccess: Self = "unauthorized_access"
  /// A password or passcode could not be hashed.
  public static let encryptionFailure: Self = "encryption_failure"
}
