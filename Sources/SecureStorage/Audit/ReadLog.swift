import FoundationEssentials

/// The one path by which reads reach the audit log.
///
/// A read is either written or noted here before its content is handed over. What is noted is written when
/// its block ends, within a second, or when the store is closed, whatever becomes of any commit.
final class ReadLog: Sendable {
  private static let delay: Duration = .milliseconds(500)
  private static let capacity: Int = 1024

  private struct State {
    /// Notes stay here until they are durable.
    var pending: [AuditEvent] = []
    var isWriting: Bool = false
    /// The block whose reads the last pending event holds, and may take more of.
    var lastBlock: UUID?
    var timer: ClockTimer?
    /// After a failure, reads are written at once, and so fail, until the log works again.
    var hasFailed: Bool = false
    /// Set on closing, after which nothing would write a note.
    var refusal: StoreError?
  }

  private let state: Locked<State> = Locked(State())
  /// Where callers wait while another is writing.
  private let turn: ConditionLock = ConditionLock()

  var hasNotes: Bool { state.withLock { !$0.pending.isEmpty } }

  /// Notes reads. Those of one `block` share an entry.
  func note(_ event: AuditEvent, of block: UUID? = nil, in database: Database) throws {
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
    try takeTurn(until: deadline)
    defer {
      turn.withLock {
        state.withLock { $0.isWriting = false }
        turn.broadcast()
      }
    }
    let noted: [AuditEvent] = state.withLock { state in
      state.lastBlock = nil
      return state.pending
    }
    guard !noted.isEmpty || !events.isEmpty else { return }
    do { try database.log(noted + events, until: deadline) } catch {
      state.withLock { $0.hasFailed = !noted.isEmpty }
      throw error
    }
    state.withLock { state in
      state.pending.removeFirst(noted.count)
      state.hasFailed = false
    }
  }

  /// Refuses further reads, and writes those that are noted.
  func close(refusing refusal: StoreError, in database: Database, until deadline: Deadline) throws {
    state.withLock { ($0.refusal, $0.timer) = (refusal, nil) }
    if hasNotes { try write(to: database, until: deadline) }
  }

  /// The deadline keeps `lock()` from waiting behind a read that is itself waiting for another process.
  private func takeTurn(until deadline: Deadline?) throws {
    func tryToTake() -> Bool {
      state.withLock { state in
        defer { state.isWriting = true }
        return !state.isWriting
      }
    }
    try turn.withLock {
      guard let deadline else {
        while !tryToTake() { turn.wait() }
        return
      }
      guard try deadline.wait(on: turn, until: tryToTake) else {
        throw StoreError(
          .busy, "Reads are not in the audit log yet, since it is busy.",
          hint: "After a lock, they are written when the store is unlocked.")
      }
    }
  }
}
