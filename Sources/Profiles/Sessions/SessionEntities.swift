import FoundationEssentials

/// The document of a `session` entity.
struct SessionDocument: Codable, Sendable {
  let tokenHash: String
  let createdAt: Date
  let timeoutMilliseconds: Int64
  var lastActivity: Moment

  var timeout: Duration { .milliseconds(timeoutMilliseconds) }

  func timeLeft(at now: Moment) -> Duration? { now.timeLeft(of: timeout, since: lastActivity) }
}

/// A session's document as of one revision.
struct StoredSession: Sendable {
  let document: SessionDocument
  let revision: UInt64
}

/// A live session, as a list shows it.
public struct SessionInfo: Sendable, Equatable, Identifiable {
  /// The session's id, which is no secret.
  public let id: UUID
  /// When the user logged in.
  public let createdAt: Date
  /// When it was last used, to within a second.
  public let lastActivityAt: Date
  /// When it ends unless it is used.
  public let expiresAt: Date
}

extension EntitySource {
  func sessionEntities(of user: UUID) -> Cursor<Entity> {
    catalog.entities(under: Address(Keyspaces.session, owner: user, key: ""))
  }

  func liveSessions(of user: UUID, at now: Moment) throws -> [SessionInfo] {
    try sessionEntities(of: user).compactMap { entity -> SessionInfo? in
      let document = try load(SessionDocument.self, from: entity)
      guard let left = document.timeLeft(at: now), let id = UUID(uuidString: entity.address.key) else {
        return nil
      }
      return SessionInfo(
        id: id, createdAt: document.createdAt, lastActivityAt: document.lastActivity.date,
        expiresAt: now.date + left / .seconds(1))
    }.take().sorted { $0.createdAt < $1.createdAt }
  }
}

extension AccountTables {
  func startSession(_ token: SessionToken, timeout: Duration) throws -> StoredSession {
    let document = SessionDocument(
      tokenHash: token.text.digest, createdAt: now.date,
      timeoutMilliseconds: Int64(timeout.withinTimerRange / .milliseconds(1)), lastActivity: now)
    try log(AuditEvent(.sessionCreated, by: token.user, details: ["sessionId": token.session.text]))
    return try saveSession(document, at: token.address)
  }

  func saveSession(_ document: SessionDocument, at address: AccountAddress) throws -> StoredSession {
    StoredSession(document: document, revision: try save(document, at: address))
  }

  /// It reads no file, so it ends damaged sessions too.
  @discardableResult
  func endSession(at address: AccountAddress, reason: String) throws -> Bool {
    guard try delete(address) else { return false }
    try log(
      AuditEvent(
        .sessionInvalidated, userID: address.owner, details: ["sessionId": address.key, "reason": reason]))
    return true
  }

  @discardableResult
  func endSessions(of user: UUID, except kept: UUID? = nil, reason: String) throws -> Int {
    let ended = try sessionEntities(of: user).filter { $0.address.key != kept?.text }.take()
    for entity in ended { try endSession(at: AccountAddress(entity.address), reason: reason) }
    return ended.count
  }

  /// Ends the user's sessions that were used longest ago, until there are at most so many.
  func limitSessions(beside new: SessionToken, to count: Int) throws {
    let others = try liveSessions(of: new.user, at: now).filter { $0.id != new.session }
    for session in others.sorted(by: { $0.lastActivityAt < $1.lastActivityAt }).dropLast(max(count, 1) - 1) {
      try endSession(at: .session(session.id, of: new.user), reason: "session_limit")
    }
  }

  /// Deletes the session, and logs that, if it has run out.
  @discardableResult
  func expireSession(at address: AccountAddress) throws -> Bool {
    guard let document = try load(SessionDocument.self, at: address), document.timeLeft(at: now) == nil
    else { return false }
    let idle = now.longestTime(since: document.lastActivity)
    var details = ["sessionId": address.key, "lastActivity": document.lastActivity.date.timestamp]
    details["reason"] = idle == nil ? "restart" : "inactivity"
    details["inactiveSeconds"] = idle.map { "\($0.components.seconds)" }
    try delete(address)
    try log(AuditEvent(.sessionTimeout, userID: address.owner, details: details))
    if let user = address.owner { transaction.database.wipeKeys(of: user) }
    return true
  }

  /// Deletes the sessions that have run out and the login counts that no longer count, and returns the
  /// number of those sessions. To spare reading every file, it passes over sessions written within `age`.
  @discardableResult
  func sweep(olderThan age: Duration?) throws -> Int {
    let now = now
    func isOlder(_ entity: Entity, than age: Duration?) -> Bool {
      age.map {
        abs(now.date.timeIntervalSince(Date(milliseconds: entity.entry.modified))) > $0 / .seconds(1)
      } ?? true
    }
    var count = 0
    // One user's damaged file must not fail another's login. It is reported when it is used.
    try catalog.entities(of: Keyspaces.session).filter { isOlder($0, than: age) }.each { entity in
      do { if try expireSession(at: AccountAddress(entity.address)) { count += 1 } } catch
        where error.concernsOneFile
      {}
    }
    try entities(under: .throttle("")).filter { isOlder($0, than: Throttle.memory) }.each { entity in
      if (try? load(Throttle.self, from: entity))?.isForgotten(at: now) == true {
        try delete(AccountAddress(entity.address))
      }
    }
    return count
  }
}
