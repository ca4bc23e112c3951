import Profiles

extension AuditEventType {
  /// A program tried to log in on the socket. The entry has its Unix user, and the outcome.
  package static let serviceLogin: Self = "service_login"
}

/// One Unix user at the other end of the socket. All its connections share this, and so its limits.
final class Peer: Sendable {
  let unixUser: UInt32
  /// Its logins take turns. So it keeps at most one core busy hashing, and gains no guesses by racing.
  private let turn: Lock = Lock()
  /// When its recent logins failed, by the clock's uptime.
  private let failures: Locked<[Duration]> = Locked([])

  init(unixUser: UInt32) { self.unixUser = unixUser }

  /// Forgets the older ones.
  func recentFailureCount(in service: Service) -> Int {
    let oldest = service.store.options.clock.uptime - service.limits.failedLoginWindow
    return failures.withLock { failures in
      failures.removeAll { $0 <= oldest }
      return failures.count
    }
  }

  /// Makes the attempt, unless too many have failed of late, and logs which Unix user made it.
  func login(to service: Service, by attempt: () throws -> Session) throws -> Session {
    try turn.withLock {
      try Cancellation.check()
      let triesLeft = service.limits.failedLoginsPerUser - recentFailureCount(in: service)
      // This is not logged, or a client could fill the disk at no cost. The failure that led to it is flagged.
      guard triesLeft > 0 else {
        throw StoreError(
          .tooManyAttempts, "Too many logins by this Unix user have failed.", hint: "Try again in a minute.")
      }
      let session: Session
      do { session = try attempt() } catch {
        failures.withLock { $0.append(service.store.options.clock.uptime) }
        var event = event(outcome: StoreError(error).code.name)
        event.isFlagged = triesLeft == 1
        // The log may have failed with the login, and the first failure is the one to report.
        try? service.store.log(event)
        throw error
      }
      var event = event(outcome: "success")
      event.userID = session.userID
      event.details["sessionId"] = session.id.text
      do { try service.store.log(event) } catch {
        try? session.logout()
        throw error
      }
      return session
    }
  }

  private func event(outcome: String) -> AuditEvent {
    AuditEvent(.serviceLogin, details: ["unixUser": String(unixUser), "outcome": outcome])
  }
}
