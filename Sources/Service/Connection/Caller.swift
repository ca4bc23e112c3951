import Profiles

/// Whom a connection acts for, and what it has begun. Every decision on its rights is made here.
final class Caller {
  /// Nothing leads back to `storeOperator`: a session that ends must not leave its holder with more rights.
  private enum Role {
    case storeOperator
    case user(Session)
    case nobody
  }

  let service: Service
  let watches: Watches = Watches()
  let uploads: OpenUploads = OpenUploads()
  /// Nil on stdin and stdout.
  private let peer: Peer?
  private var role: Role

  /// For whoever started the process, and so could open the store anyway.
  init(operatorOf service: Service) { (self.service, peer, role) = (service, nil, .storeOperator) }

  init(_ peer: Peer, of service: Service) { (self.service, self.peer, role) = (service, peer, .nobody) }

  /// Nil for the operator too.
  var session: Session? { if case .user(let session) = role { session } else { nil } }

  // MARK: Rights

  /// Throws unless the caller is the operator or has a live session. That counts as activity.
  func admit() throws {
    switch role {
    case .storeOperator: return
    case .nobody: throw StoreError.loginRequired
    case .user(let session):
      do { try session.touch() } catch  where error.has(category: .authentication) {
        leave()
        throw error
      }
    }
  }

  /// The records that a request means. Their reads are only noted, and `Responder.send` logs them.
  func records(for parameters: Parameters) throws -> StoreAccess {
    let access: StoreAccess =
      switch (role, try parameters.isSet("private")) {
      case (.storeOperator, false): service.store.access
      case (.user(let session), false): session.access
      case (.user(let session), true): try session.privateRecords()
      case (.storeOperator, true), (.nobody, _): throw StoreError.loginRequired
      }
    var scope = access.scope
    scope.readLogging = .deferred
    return StoreAccess(store: access.store, scope: scope)
  }

  /// Call `endSession` first.
  func login(email: String, password: Secret) throws -> Session {
    func attempt() throws -> Session { try service.accounts.login(email: email, with: .password(password)) }
    // What is queued behind a login that fails must not run as the operator.
    role = .nobody
    dropUnfinishedWork()
    let session = try peer?.login(to: service, by: attempt) ?? attempt()
    role = .user(session)
    return session
  }

  /// A user has no rights afterwards, even if this throws. The operator has no session, and stays the operator.
  func endSession() throws {
    guard let session else { return }
    role = .nobody
    dropUnfinishedWork()
    try session.logout()
  }

  /// Clears up after a connection or a session that is over, even if the process was interrupted.
  func leave() {
    dropUnfinishedWork()
    do { try Cancellation.ignoringAll(endSession) } catch { service.warn(error) }
  }

  private func dropUnfinishedWork() {
    watches.endAll()
    uploads.cancelAll()
  }

  // MARK: Limits

  var messageLimit: Int {
    guard peer != nil else { return service.limits.operatorMessageBytes }
    return session == nil ? service.limits.strangerMessageBytes : service.limits.sessionMessageBytes
  }

  var messageTooLong: Fault {
    .tooLarge(
      "A message may have at most \(messageLimit) bytes.",
      hint: peer != nil && session == nil ? "Log in first." : "Send less at once, or store it as a file.")
  }

  /// Nil if the connection may idle for ever.
  var idleLimit: Duration? {
    guard peer != nil else { return nil }
    return session == nil ? service.limits.strangerIdleTime : service.limits.sessionIdleTime
  }

  // MARK: Errors

  /// A failure of the server itself names its files. A client of the socket gets only the code, and the
  /// operator the rest.
  func fault(for error: any Error) -> Fault {
    let fault = Fault(error)
    let code = fault.cause.code
    guard peer != nil, [.system, .key, .integrity].contains(code.category), code != .privateRecordsLocked
    else { return fault }
    service.warn(fault.cause)
    return Fault(
      StoreError(
        code, "The server could not complete the request.",
        hint: "Its operator finds the cause in the server's messages."))
  }
}
