/// The one path by which reads reach the audit log.
///
/// A read is either written or noted here before its content is handed over. What is noted is written when
/// its block ends, within a second, or when the store is closed, whatever becomes of any commit.
final class ReadLog: Sendable {
  private static let delay: Duration = .milliseconds(500)
  private static let capacity: Int = 1024

  private struct State {
    var pending: [AuditEvent] = []
    /// The block whose reads the last pending event holds, and may take more of.
    var lastBlock: ObjectIdentifier?
    var timer: ClockTimer?
    /// After a failure, reads are written at once, and so fail, until the log works again.
    var hasFailed: Bool = false
    /// Set on closing, after which nothing would write a note.
    var refusal: StoreError?
  }

  private let state: Locked<State> = Locked(State())
  /// Held while writing, so that a caller who finds nothing pending knows that its notes are durable.
  private let writing: Locked<Void> = Locked(())

  /// Notes reads. Those of one `block` share an entry.
  func note(_ event: AuditEvent, of block: ObjectIdentifier? = nil, in database: Database) throws {
    try database.requireWritable()
    let mustWrite: Bool = state.withLock { state in
      state.hasFailed || state.pending.count >= Self.capacity
        || state.pending.last?.keys.count ?? 0 >= AuditEvent.maximumKeys
    }
    if mustWrite { try write(to: database) }
    try state.withLock { state in
      if let refusal = state.refusal { throw refusal }
      if let block, block == state.lastBlock, let last = state.pending.indices.last {
        state.pending[last].keys += event.keys
      } else {
        state.pending.append(event)
      }
      state.lastBlock = block
    }
  }

  /// Keeps a later block at the same address from adding to this one's entry.
  func endBlock(_ block: ObjectIdentifier) {
    state.withLock { if $0.lastBlock == block { $0.lastBlock = nil } }
  }

  func writeSoon(for opened: OpenStore) {
    let isArmed: Bool = state.withLock { state in
      guard state.timer == nil else { return true }
      state.timer = SystemClock().schedule(after: Self.delay) { [weak opened] in
        self.state.withLock { $0.timer = nil }
        guard let opened else { return }
        opened.database.warnIfFails("Reads are not in the audit log yet.") {
          try self.write(to: opened.database)
        }
      }
      if state.timer?.isArmed == false { state.timer = nil }
      return state.timer != nil
    }
    // Without a thread for the timer, nothing else would write them in time.
    if !isArmed {
      opened.database.warnIfFails("Reads are not in the audit log yet.") { try write(to: opened.database) }
    }
  }

  /// Writes what is noted, and then `events`. On a failure the notes are kept for the next attempt, and
  /// `events` are not, since their content is then withheld.
  func write(_ events: [AuditEvent] = [], to database: Database, until deadline: Deadline? = nil) throws {
    try writing.withLock { _ in
      let noted: [AuditEvent] = state.withLock { state in
        defer { (state.pending, state.lastBlock) = ([], nil) }
        return state.pending
      }
      guard !noted.isEmpty || !events.isEmpty else { return }
      do { try database.log(noted + events, until: deadline) } catch {
        state.withLock { ($0.pending, $0.hasFailed) = (noted + $0.pending, !noted.isEmpty) }
        throw error
      }
      state.withLock { $0.hasFailed = false }
    }
  }

  /// Refuses further reads, and writes those that are noted.
  func close(refusing refusal: StoreError, in database: Database, until deadline: Deadline) throws {
    state.withLock { ($0.refusal, $0.timer) = (refusal, nil) }
    try write(to: database, until: deadline)
  }
}
