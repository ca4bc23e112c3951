import Foundation

/// The right to change the journal, the head and the marks. It exists only under the journal lock.
struct JournalWriter {
  let engine: Engine
  var view: View
  var marks: Marks
  /// A recovery is due, and this handle could not complete it.
  var isUnrecovered: Bool = false

  /// Appends a draft as one frame and syncs it. Only then may readers see it.
  mutating func append(_ draft: Draft) throws {
    var frame = Frame(ledger: advancedLedger(for: draft), copies: draft.liveFiles)
    let now = engine.options.clock.now.milliseconds
    frame.changes = try draft.changes.items(from: []).take().map { item in
      item.key[0] == Space.auditDraft.rawValue ? AuditLine.stamp(item, in: &frame.ledger, at: now) : item
    }
    let position: Journal.Position
    do {
      for file in frame.copies { try engine.deadFiles.write(file) }
      position = try engine.journal.append(
        frame, at: view.journalEnd, after: view.head, mayUseReserve: draft.sealedBytes == 0)
    } catch {
      for file in frame.copies { try? engine.layout.store.remove(file.id.entityName) }
      throw error
    }
    try engine.journal.sync("commit")
    try view.apply(frame, at: position)
  }

  func advancedLedger(for draft: Draft) -> Ledger {
    var ledger = view.ledger
    ledger.advance(
      to: draft.totals ?? ledger.totals, sealing: draft.sealedBytes, beside: engine.anchor.witnessID)
    return ledger
  }

  /// Runs `body` under the busy mark, then shows its result to every reader. If a sync fails the mark
  /// stays, and this handle writes no more. Audit entries alone leave nothing for a recovery to clear away,
  /// so without `makesFiles` the closed mark stays.
  mutating func writing(makesFiles: Bool = true, _ body: (inout JournalWriter) throws -> Void) throws {
    try engine.requireWritable()
    guard marks.activity != .syncFailed else {
      throw StoreError(
        .syncFailed, "The store takes no changes until it has recovered from a failed sync.",
        hint: "Check the disk, free some space, and open the store again.")
    }
    try withBusyMark(makesFiles: makesFiles, body)
  }

  mutating func withBusyMark(makesFiles: Bool = true, _ body: (inout JournalWriter) throws -> Void) throws {
    guard try engine.locks.isStillInPlace(), try engine.journal.isStillInPlace() else {
      throw StoreError(
        .catalogDamaged, "The store's files were removed or replaced while it was open.",
        hint: "Close it everywhere, then open it again.")
    }
    let commitBefore = view.ledger.commit
    let outcome = Result {
      try raiseBusyMark(makesFiles: makesFiles)
      try body(&self)
    }
    if case .failure(let error) = outcome, error.has(.syncFailed) {
      marks.activity = .syncFailed
      engine.state.withLock { $0.failure = StoreError(error) }
    } else if !isUnrecovered {
      marks.activity = .idle
    }
    let hasCommitted = view.ledger.commit != commitBefore
    do { try publish() } catch  where hasCommitted {
      throw StoreError.uncertain(error)
    } catch {
      // The busy mark stays, so the next holder of the lock recovers.
    }
    if hasCommitted { engine.warnIfFails("The anchor lags behind.") { try engine.anchor.write(view) } }
    try outcome.get()
  }

  mutating func publish() throws {
    (marks.epoch, marks.journalEnd) = (view.head.epoch, UInt64(view.journalEnd))
    engine.install(view, seeing: marks)
    try engine.locks.write(marks)
  }

  private mutating func raiseBusyMark(makesFiles: Bool) throws {
    let isFirstWrite = makesFiles && !engine.state.withLock { $0.hasWritten }
    var raised = marks
    if raised.activity == .idle { raised.activity = .writing }
    if isFirstWrite { raised.debtors &+= 1 }
    try engine.locks.write(raised)
    guard isFirstWrite else { return marks = raised }
    marks.activity = raised.activity
    if try engine.journal.header()?.closedEnd != nil { try markJournalOpen("clearing the closed mark") }
    marks = raised
    engine.state.withLock { $0.hasWritten = true }
  }

  /// Durable before any file is written, so that after a crash the journal calls for a recovery.
  func markJournalOpen(_ purpose: String) throws {
    try engine.journal.write(Journal.Header(epoch: view.head.epoch))
    try engine.journal.sync(purpose)
  }
}

extension StoreError {
  /// For a failure past the point where the commit may have taken effect.
  static func uncertain(_ error: any Error) -> StoreError {
    let cause = StoreError(error)
    guard cause.code != .syncFailed else { return cause }
    return StoreError(
      .syncFailed, "\(cause.message) The change is either whole or absent, never partial.",
      hint: "Check the disk, open the store again, and read the value to see which it holds.",
      systemCode: cause.systemCode)
  }
}
