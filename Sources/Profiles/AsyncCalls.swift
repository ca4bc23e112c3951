import Foundation

// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension Accounts {
  /// Creates an account, wholly or not at all.
  @discardableResult
  public func register(email: String, password: Secret, fullName: String) async throws -> User {
    try await offload { try register(email: email, password: password, fullName: fullName) }
  }

  /// The id of the user with this email, or this id as text.
  public func id(of emailOrID: String) async throws -> UUID {
    try await offload { try id(of: emailOrID) }
  }

  /// One account.
  public func user(_ id: UUID) async throws -> User {
    try await offload { try user(id) }
  }

  /// Every account, deleted ones included.
  public func list() async throws -> UserList {
    try await offload { try list() }
  }

  /// Starts a session.
  public func login(email: String, with proof: Proof) async throws -> Session {
    try await offload { try login(email: email, with: proof) }
  }

  /// How long the next attempt on this email must wait; nil if it need not.
  public func loginDelay(email: String) async throws -> Duration? {
    try await offload { try loginDelay(email: email) }
  }

  /// Takes up a live session, from `token` or else from the stored one.
  public func resume(token: Secret? = nil) async throws -> Session {
    try await offload { try resume(token: token) }
  }

  /// A user's live sessions, oldest first.
  public func sessions(of user: UUID) async throws -> [SessionInfo] {
    try await offload { try sessions(of: user) }
  }

  /// Ends all of a user's sessions but `session`, and returns how many were live.
  @discardableResult
  public func endSessions(of user: UUID, keeping session: Session? = nil) async throws -> Int {
    try await offload { try endSessions(of: user, keeping: session) }
  }

  /// Deletes every expired session, and returns their number.
  @discardableResult
  public func sweepSessions() async throws -> Int {
    try await offload { try sweepSessions() }
  }

  /// Changes a password, and ends all the user's sessions but `session`.
  public func changePassword(
    of user: UUID, from current: Secret, to new: Secret, keeping session: Session? = nil
  ) async throws {
    try await offload { try changePassword(of: user, from: current, to: new, keeping: session) }
  }

  /// Sets a passcode. Nil removes it.
  public func setPasscode(_ passcode: Secret?, for user: UUID, password: Secret) async throws {
    try await offload { try setPasscode(passcode, for: user, password: password) }
  }

  /// Issues a code with which the user can set a new password, once, within 15 minutes.
  public func issueResetCode(for user: UUID) async throws -> Secret {
    try await offload { try issueResetCode(for: user) }
  }

  /// Sets a new password with a reset code.
  public func resetPassword(email: String, code: Secret, to new: Secret) async throws {
    try await offload { try resetPassword(email: email, code: code, to: new) }
  }

  /// Turns the presence check on for a user, who must pass it once.
  public func enableBiometric(for user: UUID) async throws {
    try await offload { try enableBiometric(for: user) }
  }

  /// Records that a user declines the presence check, and turns it off if it was on.
  public func declineBiometric(for user: UUID) async throws {
    try await offload { try declineBiometric(for: user) }
  }

  /// Lifts an account's security lock and its login delay.
  public func unlock(_ user: UUID) async throws {
    try await offload { try unlock(user) }
  }

  /// Writes all that is held on a user, as one JSON object in plain text.
  public func export(_ user: UUID, to destination: OutputDestination) async throws {
    try await offload { try export(user, to: destination) }
  }

  /// Writes all that is held on a user as an age file, which restores into a store of its own.
  public func export(_ user: UUID, to destination: OutputDestination, for protection: BackupProtection)
    async throws -> BackupSummary
  {
    try await offload { try export(user, to: destination, for: protection) }
  }

  /// Closes an account, and keeps it for `days`.
  @discardableResult
  public func delete(_ user: UUID, retainingForDays days: Int) async throws -> User {
    try await offload { try delete(user, retainingForDays: days) }
  }

  /// Erases every deleted account whose retention has ended.
  @discardableResult
  public func purge(dryRun: Bool = false) async throws -> [User] {
    try await offload { try purge(dryRun: dryRun) }
  }

  /// Removes a user's account, sessions and records now, and returns the number of records.
  @discardableResult
  public func erase(_ user: UUID) async throws -> Int {
    try await offload { try erase(user) }
  }
}

extension Session {
  /// Counts as activity.
  public func touch() async throws {
    try await offload { try self.touch() }
  }

  /// The account of the session's user.
  public func user() async throws -> User {
    try await offload { try self.user() }
  }

  /// Ends the session.
  public func logout() async throws {
    try await offloadUrgently { try self.logout() }
  }
}

extension AppLock {
  /// Takes up the last session if that is live: locked, if relock is on.
  @discardableResult
  public func resume(token: Secret? = nil) async throws -> State {
    try await offload { try self.resume(token: token) }
  }

  /// Logs a user in, also at the lock screen.
  @discardableResult
  public func login(email: String, with proof: Proof, credentials: Credentials = Credentials()) async throws
    -> Session
  {
    try await offload { try self.login(email: email, with: proof, credentials: credentials) }
  }

  /// Opens the key file again and checks the session's user.
  public func unlock(with proof: Proof, credentials: Credentials = Credentials()) async throws {
    try await offload { try self.unlock(with: proof, credentials: credentials) }
  }

  /// Issues a reset code, also while the store is locked.
  public func issueResetCode(email: String, credentials: Credentials = Credentials()) async throws -> Secret {
    try await offload { try self.issueResetCode(email: email, credentials: credentials) }
  }

  /// Sets a new password with a reset code, also while the store is locked.
  public func resetPassword(
    email: String, code: Secret, to new: Secret, credentials: Credentials = Credentials()
  ) async throws {
    try await offload { try self.resetPassword(email: email, code: code, to: new, credentials: credentials) }
  }

  /// Wipes the keys now.
  public func lock() async throws {
    try await offloadUrgently { try self.lock() }
  }

  /// Ends the session.
  public func logout() async throws {
    try await offloadUrgently { try self.logout() }
  }

  /// Call when the app leaves the screen.
  public func didEnterBackground() async {
    try? await offloadUrgently { self.didEnterBackground() }
  }

  /// Call when the app returns.
  public func willEnterForeground() async throws {
    try await offloadUrgently { try self.willEnterForeground() }
  }

  /// Opens the key file again where no user's proof is due.
  public func reopen(credentials: Credentials = Credentials()) async throws {
    try await offload { try self.reopen(credentials: credentials) }
  }
}
