// Made by scripts/generate_async.py. Do not edit: change the blocking call, and run it again.
// Each call runs its blocking twin, which has the full description, on a thread of the library.

import FoundationEssentials

extension Accounts {
  /// Changes a password, and ends all the user's sessions but `session`. A wrong `current` counts as a
  /// failed login. The private records open with the new password from the same commit on.
  public func changePassword(
    of user: UUID, from current: Secret, to new: Secret, keeping session: Session? = nil
  ) async throws {
    try await offload { try self.changePassword(of: user, from: current, to: new, keeping: session) }
  }

  /// Records that a user declines the presence check, and turns it off if it was on.
  public func declineBiometric(for user: UUID) async throws {
    try await offload { try self.declineBiometric(for: user) }
  }

  /// Closes an account: its sessions end and nobody can log in to it. Its data and its email are kept
  /// for `days`, and from then on until `purge(dryRun:)`. Deleting it again sets a new period.
  @discardableResult
  public func delete(_ user: UUID, retainingForDays days: Int) async throws -> User {
    try await offload { try self.delete(user, retainingForDays: days) }
  }

  /// Turns the presence check on for a user, who must pass it once.
  public func enableBiometric(for user: UUID) async throws {
    try await offload { try self.enableBiometric(for: user) }
  }

  /// Turns on a user's private records, and returns their recovery code, which is stored nowhere. Without the
  /// password or that code nobody can read them, not even with the key file. It moves the store to format 2.
  public func enablePrivateRecords(for user: UUID, password: Secret) async throws -> Secret {
    try await offload { try self.enablePrivateRecords(for: user, password: password) }
  }

  /// Ends all of a user's sessions but `session`, in every process, and returns how many were live.
  @discardableResult
  public func endSessions(of user: UUID, keeping session: Session? = nil) async throws -> Int {
    try await offload { try self.endSessions(of: user, keeping: session) }
  }

  /// Removes a user's account, sessions and records now, with their index entries and journal copies,
  /// and returns the number of records. Damaged files go too.
  @discardableResult
  public func erase(_ user: UUID) async throws -> Int {
    try await offload { try self.erase(user) }
  }

  /// Erases a user's private records and their keys, for when password and code are both lost. The user's sessions
  /// end, and they can then turn private records on afresh. Returns how many records there were.
  @discardableResult
  public func erasePrivateRecords(of user: UUID) async throws -> Int {
    try await offload { try self.erasePrivateRecords(of: user) }
  }

  /// Erases a user as `erase(_:)` does, and gives a receipt. `reason` goes into that and into the audit log.
  public func eraseWithReceipt(_ user: UUID, reason: String? = nil) async throws -> ErasureReceipt {
    try await offload { try self.eraseWithReceipt(user, reason: reason) }
  }

  /// Writes all that is held on a user as one JSON object, in plain text: `user`, `sessions`, `records`, `oldVersions`, `grants`
  /// and `audit`. Hashes of secrets are left out. So are private records and the bytes of stored files, with a warning.
  public func export(_ user: UUID, to destination: OutputDestination) async throws {
    try await offload { try self.export(user, to: destination) }
  }

  /// Writes all that is held on a user as an age file, in a backup's form. It restores into a store of its
  /// own, where the user can log in. Damage does not stop it, so look at `omitted` and `fallbackFile`.
  public func export(_ user: UUID, to destination: OutputDestination, for protection: BackupProtection)
    async throws -> BackupSummary
  {
    try await offload { try self.export(user, to: destination, for: protection) }
  }

  /// Lets a user read or write the shared records under `prefix`: those that have no owner. In every session of
  /// theirs, in any process and from now on, keys with that prefix mean the shared records. A second grant of the
  /// same prefix replaces the first. The first grant moves the store to format 2.
  public func grant(_ access: Grant.Access, on prefix: String, to user: UUID) async throws {
    try await offload { try self.grant(access, on: prefix, to: user) }
  }

  /// A user's grants, by prefix.
  public func grants(of user: UUID) async throws -> [Grant] {
    try await offload { try self.grants(of: user) }
  }

  /// The id of the user with this email, or this id as text. It works for a damaged account too.
  public func id(of emailOrID: String) async throws -> UUID {
    try await offload { try self.id(of: emailOrID) }
  }

  /// Creates accounts from another system's list, all or none, and returns them. People keep their passwords.
  @discardableResult
  public func importAccounts(from source: InputSource, dryRun: Bool = false) async throws -> [User] {
    try await offload { try self.importAccounts(from: source, dryRun: dryRun) }
  }

  /// Issues a code with which the user can set a new password, once, within 15 minutes and before the
  /// machine restarts. It replaces any earlier code, and ends the login delay.
  public func issueResetCode(for user: UUID) async throws -> Secret {
    try await offload { try self.issueResetCode(for: user) }
  }

  /// Every account, deleted ones included. A damaged one is locked, and does not hide the others.
  public func list() async throws -> UserList {
    try await offload { try self.list() }
  }

  /// Starts a session. After five failures on one email, known or not, a growing delay applies.
  public func login(email: String, with proof: Proof) async throws -> Session {
    try await offload { try self.login(email: email, with: proof) }
  }

  /// How long the next attempt on this email must wait, for a countdown; nil if it need not.
  public func loginDelay(email: String) async throws -> Duration? {
    try await offload { try self.loginDelay(email: email) }
  }

  /// How many private records a user has; nil if they are not turned on. It reads none.
  public func privateRecordCount(of user: UUID) async throws -> Int? {
    try await offload { try self.privateRecordCount(of: user) }
  }

  /// Erases every deleted account whose retention has ended, and returns them as they were. One that a legal hold
  /// covers stays, with a warning.
  @discardableResult
  public func purge(dryRun: Bool = false) async throws -> [User] {
    try await offload { try self.purge(dryRun: dryRun) }
  }

  /// Sets a new password with the recovery code, and keeps the private records. Every session ends, and the
  /// passcode and the presence check are turned off. The code goes on working.
  public func recover(email: String, code: Secret, newPassword: Secret) async throws {
    try await offload { try self.recover(email: email, code: code, newPassword: newPassword) }
  }

  /// After a password reset, lets the new password open the private records again. It takes both passwords.
  public func recoverPrivateRecords(of user: UUID, oldPassword: Secret, password: Secret) async throws {
    try await offload {
      try self.recoverPrivateRecords(of: user, oldPassword: oldPassword, password: password)
    }
  }

  /// Creates an account together with its audit entry, or nothing at all. Only a hash of the password is
  /// stored.
  @discardableResult
  public func register(email: String, password: Secret, fullName: String) async throws -> User {
    try await offload { try self.register(email: email, password: password, fullName: fullName) }
  }

  /// Replaces the recovery code of all the private records that the password opens, and returns the new one.
  public func renewRecoveryCode(for user: UUID, password: Secret) async throws -> Secret {
    try await offload { try self.renewRecoveryCode(for: user, password: password) }
  }

  /// Sets a new password with a reset code. Every session ends, and the passcode and the presence check
  /// are turned off, since whoever knew the old password may have set them. Private records wait for the
  /// recovery code or the old password.
  public func resetPassword(email: String, code: Secret, to new: Secret) async throws {
    try await offload { try self.resetPassword(email: email, code: code, to: new) }
  }

  /// Brings one account from a backup into this store, with its records, private ones too, in one logged
  /// transaction. An intact account stays as it is, unless the options replace it, which puts back the
  /// password of that time. Records that were made since stay, and those that were erased since are left out.
  @discardableResult
  public func restore(
    _ emailOrID: String, from source: InputSource, secret: BackupSecret,
    options: RestoreOptions = RestoreOptions(), progress: ProgressHandler? = nil
  ) async throws -> RestoredRecords {
    try await offload {
      try self.restore(emailOrID, from: source, secret: secret, options: options, progress: progress)
    }
  }

  /// Resumes an active session, from `token` or else from the one in ``AccountOptions/tokenPlace``. That
  /// counts as activity, so its timeout starts again.
  public func resume(token: Secret? = nil) async throws -> Session {
    try await offload { try self.resume(token: token) }
  }

  /// Takes back the grant of exactly this prefix, at once and in every process.
  public func revokeGrant(on prefix: String, from user: UUID) async throws {
    try await offload { try self.revokeGrant(on: prefix, from: user) }
  }

  /// A user's live sessions, oldest first.
  public func sessions(of user: UUID) async throws -> [SessionInfo] {
    try await offload { try self.sessions(of: user) }
  }

  /// Sets a passcode, which then logs in and unlocks as the password does. Nil removes it.
  public func setPasscode(_ passcode: Secret?, for user: UUID, password: Secret) async throws {
    try await offload { try self.setPasscode(passcode, for: user, password: password) }
  }

  /// Deletes every expired session, logging each, and returns their number. Each login does so too.
  @discardableResult
  public func sweepSessions() async throws -> Int {
    try await offload { try self.sweepSessions() }
  }

  /// Lifts an account's security lock and its login delay.
  public func unlock(_ user: UUID) async throws {
    try await offload { try self.unlock(user) }
  }

  /// Changes a user's name, email or both. Their records, sessions and password stay as they are.
  @discardableResult
  public func update(_ user: UUID, email: String? = nil, fullName: String? = nil) async throws -> User {
    try await offload { try self.update(user, email: email, fullName: fullName) }
  }

  /// One account. If its file is damaged this throws, and locks the account.
  public func user(_ id: UUID) async throws -> User {
    try await offload { try self.user(id) }
  }
}

extension AppLock {
  /// Issues a reset code, also while the store is locked, as it then stays.
  public func issueResetCode(email: String, credentials: Credentials = Credentials()) async throws -> Secret {
    try await offload { try self.issueResetCode(email: email, credentials: credentials) }
  }

  /// Logs a user in, also at the lock screen, and ends the session before. `credentials` open the key
  /// file if the store is locked, as it stays if the login fails.
  @discardableResult
  public func login(email: String, with proof: Proof, credentials: Credentials = Credentials()) async throws
    -> Session
  {
    try await offload { try self.login(email: email, with: proof, credentials: credentials) }
  }

  /// Opens the key file again where no user's proof is due: after a short suspension, or after a lock
  /// with nobody logged in. Otherwise it fails as `locked`, even once the session has run out.
  public func reopen(credentials: Credentials = Credentials()) async throws {
    try await offload { try self.reopen(credentials: credentials) }
  }

  /// Sets a new password with a reset code, and ends the user's sessions. A locked store stays locked
  /// until the next login.
  public func resetPassword(
    email: String, code: Secret, to new: Secret, credentials: Credentials = Credentials()
  ) async throws {
    try await offload { try self.resetPassword(email: email, code: code, to: new, credentials: credentials) }
  }

  /// Call at launch. It takes up the last session if that is live: locked, if relock is on.
  @discardableResult
  public func resume(token: Secret? = nil) async throws -> State {
    try await offload { try self.resume(token: token) }
  }

  /// Opens the key file again and checks the session's user. Until that passes nothing else can use the
  /// keys, and after any failure, error or cancel they are wiped again.
  public func unlock(with proof: Proof, credentials: Credentials = Credentials()) async throws {
    try await offload { try self.unlock(with: proof, credentials: credentials) }
  }
}

extension Session {
  /// Has the user show again who they are. A wrong secret counts as a failed login.
  public func confirm(with proof: Proof) async throws {
    try await offload { try self.confirm(with: proof) }
  }

  /// The user's private records: a second set, with its own keys and the usual calls. They have no indexes, so
  /// queries read them all.
  public func privateRecords() async throws -> StoreAccess {
    try await offload { try self.privateRecords() }
  }

  /// Throws `freshProofRequired` unless the user has logged in, unlocked or confirmed within `age`, in this
  /// process. Call it before a sensitive step.
  public func requireFreshProof(within age: Duration) async throws {
    try await offload { try self.requireFreshProof(within: age) }
  }

  /// Counts as activity, for a tap or a key press that touches no record.
  public func touch() async throws {
    try await offload { try self.touch() }
  }

  /// Opens the private records until logout, expiry or relock. After a reset, the password from before does too.
  public func unlockPrivateRecords(password: Secret) async throws {
    try await offload { try self.unlockPrivateRecords(password: password) }
  }

  /// The account of the session's user.
  public func user() async throws -> User {
    try await offload { try self.user() }
  }
}
