// Made by scripts/generate_async.py. Do not edit: change the blocking call, and run it again.
// Each call runs its blocking twin, which has the full description, on a thread of the library.

import FoundationEssentials

extension Accounts {
  /// Changes a password, and ends all the user's sessions but `session`. A wrong `current` counts as a
  /// failed login.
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

  /// Writes all that is held on a user as one JSON object, in plain text: `user`, `sessions`, `records`
  /// and `audit`. Hashes of secrets are left out.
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

  /// The id of the user with this email, or this id as text. It works for a damaged account too.
  public func id(of emailOrID: String) async throws -> UUID {
    try await offload { try self.id(of: emailOrID) }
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

  /// Erases every deleted account whose retention has ended, and returns them as they were.
  @discardableResult
  public func purge(dryRun: Bool = false) async throws -> [User] {
    try await offload { try self.purge(dryRun: dryRun) }
  }

  /// Creates an account together with its audit entry, or nothing at all. Only a hash of the password is
  /// stored.
  @discardableResult
  public func register(email: String, password: Secret, fullName: String) async throws -> User {
    try await offload { try self.register(email: email, password: password, fullName: fullName) }
  }

  /// Sets a new password with a reset code. Every session ends, and the passcode and the presence check
  /// are turned off, since whoever knew the old password may have set them.
  public func resetPassword(email: String, code: Secret, to new: Secret) async throws {
    try await offload { try self.resetPassword(email: email, code: code, to: new) }
  }

  /// Resumes an active session, from `token` or else from the one in ``AccountOptions/tokenPlace``. That
  /// counts as activity, so its timeout starts again.
  public func resume(token: Secret? = nil) async throws -> Session {
    try await offload { try self.resume(token: token) }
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
  /// Counts as activity, for a tap or a key press that touches no record.
  public func touch() async throws {
    try await offload { try self.touch() }
  }

  /// The account of the session's user.
  public func user() async throws -> User {
    try await offload { try self.user() }
  }
}
