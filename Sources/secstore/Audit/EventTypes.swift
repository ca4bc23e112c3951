import Profiles
import Service
import Sync

extension AuditEventType {
  /// Every type that the library and the command write. A test compares it with the declarations.
  static let builtIn: Set<AuditEventType> = [
    .accessGranted, .accessRevoked, .accountAccessed, .accountCreated, .accountDeleted, .accountErased,
    .accountExported, .accountUnlocked, .accountUpdated, .appBackgrounded, .appLocked, .appUnlocked,
    .auditExported, .auditGapsAccepted, .auditPruned, .auditRead, .backupCompleted, .backupStarted,
    .biometricAuthFailure, .biometricAuthSuccess, .biometricDeclined, .biometricEnrolled,
    .biometricUnavailable, .changeRefused, .conflictResolved, .dataAccessed, .dataDeleted, .dataErased,
    .dataModified,
    .dataSearched, .deviceRevoked, .deviceTrusted, .encryptionFailure, .erasuresExported, .historyChanged,
    .historyExpired, .holdAdded, .holdRemoved, .identityCreated, .indexAdded, .indexRemoved, .keysForgotten,
    .loginAttempt, .loginFailure, .loginSuccess, .logoutSuccess, .passcodeChanged, .passphraseChanged,
    .passwordChanged, .passwordResetRequested, .privateRecordsChanged, .proofConfirmed, .recordsRestored,
    .registrationFailure, .rotationCompleted, .rotationStarted, .securityAlertTampering, .serviceLogin,
    .sessionCreated,
    .sessionInvalidated, .sessionResumed, .sessionTimeout, .shareChanged, .slotAdded, .slotRemoved,
    .storeCreated, .storeMigrated, .storeRecovered, .storeRepaired, .storeRestored, .syncReceived,
    .syncRefused, .syncSent, .unauthorizedAccess,
  ]
}

extension Context {
  /// A mistyped type matches nothing, which would read as "it never happened".
  func warnOfUnknownEventTypes(in types: Set<AuditEventType>) throws {
    let custom = types.subtracting(AuditEventType.builtIn)
    guard !custom.isEmpty else { return }
    let known = try store().auditEventTypes(lookingFor: custom).union(AuditEventType.builtIn)
    let names = known.map(\.rawValue).sorted()
    for name in custom.subtracting(known).map(\.rawValue).sorted() {
      let nearest = name.closest(among: names)
      messages.warn(
        StoreError(
          StoreError.Code("unknown_event_type", .input),
          "The event type \"\(name)\" is not built in, and no entry in the log has it.",
          hint: nearest.isEmpty
            ? "The known types are: \(names.joined(separator: ", "))."
            : "Did you mean \(nearest.alternatives)?"))
    }
  }
}
