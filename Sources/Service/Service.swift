import Profiles

/// A store, offered to other programs by JSON-RPC 2.0. docs/guides/serve.md describes the protocol.
///
/// A request passes through `LineBuffer`, `Message`, `Responder`, its `Method` and `Outbox`. These rules hold:
///
/// - A method reaches records only through `Caller`, and only `login` runs for a caller who is nobody.
/// - A reply with content leaves the `Outbox` only when its read is in the audit log.
/// - Nothing is written to a client while a snapshot or a lock is held.
/// - No session token leaves this process's memory, and no method takes a path.
package struct Service: Sendable {
  let accounts: Accounts
  let limits: ServiceLimits

  package init(
    _ store: SecureStore, limits: ServiceLimits = ServiceLimits(),
    accountOptions: AccountOptions = AccountOptions()
  ) {
    var accountOptions = accountOptions
    accountOptions.tokenPlace = .embedder
    accounts = Accounts(store, options: accountOptions)
    self.limits = limits
  }

  var store: SecureStore { accounts.store }

  /// Answers the operator until the input ends, or the work is cancelled.
  package func serveOperator(on channel: Channel) throws {
    try Connection(channel, caller: Caller(operatorOf: self)).run()
  }

  /// Answers clients, each of whom must log in, until the work is cancelled or the store fails for good.
  package func serveClients(of listener: UnixListener) throws { try SocketServer(self).run(on: listener) }

  /// What the operator would be sent for this input. It is for the fuzzer, which has no streams.
  package func answerOperator(_ input: Bytes) throws -> Bytes {
    var output = Bytes()
    let responder = Responder(Caller(operatorOf: self), sink: ClosureSink { output.append(raw: $0) })
    defer { responder.caller.leave() }
    _ = try input.withUnsafeBytes { try responder.receive($0) }
    try responder.receiveEnd()
    return output
  }

  /// Tells the operator of a failure that no reply does justice to.
  func warn(_ error: any Error) { if !error.has(.cancelled) { store.options.onWarning(StoreError(error)) } }
}
