import Profiles

/// One client, from its first byte to its last, on one thread.
struct Connection {
  private static let readBytes: Int = 64 << 10
  /// How often watches look for commits.
  private static let watchInterval: Duration = .milliseconds(50)

  private let channel: Channel
  private let caller: Caller
  private let responder: Responder

  init(_ channel: Channel, caller: Caller) {
    self.channel = channel
    self.caller = caller
    responder = Responder(caller, sink: channel)
  }

  /// Returns at the end of the input, when the client has been idle too long, or when the work is cancelled.
  /// However it ends, so does the client's session.
  func run() throws {
    defer { caller.leave() }
    do {
      try converse()
      try responder.send()
      try channel.flush()
    } catch  where error.has(.cancelled) {
      // What was done is still reported, as far as the client takes it without a wait.
      try? responder.send()
    }
  }

  private func converse() throws {
    let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: Self.readBytes, alignment: 1)
    defer { buffer.deallocate() }
    var idleEnd = caller.idleLimit.map(Deadline.init(after:))
    var hasMoreChanges = false
    while idleEnd?.hasPassed != true {
      let wait = hasMoreChanges ? .zero : caller.watches.isEmpty ? .seconds(1) : Self.watchInterval
      if let count = try channel.read(into: buffer, waitingAtMost: wait) {
        guard count > 0 else { return try responder.receiveEnd() }
        let input = UnsafeMutableRawBufferPointer(rebasing: buffer[..<count])
        defer { input.wipe() }
        // Only a whole line counts, so a client cannot stay by sending a byte now and then.
        if try responder.receive(UnsafeRawBufferPointer(input)) {
          idleEnd = caller.idleLimit.map(Deadline.init(after:))
        }
      }
      hasMoreChanges = try responder.reportChanges()
    }
    responder.refuse(
      Fault(StoreError(.idleTimeout, "The connection was idle for too long.", hint: "Connect again.")))
  }
}
