import Formats
import Primitives

// A commit, from top to bottom. Each step is a function below, in the order in which it runs:
//
//   1. Find the current view, and run the block on it. Its changes gather in a `Draft`.
//   2. If the draft is too large for the journal, write its files and fsync them.
//   3. Take the journal lock, and mark the store as being written to.
//   4. Append one frame with the changes and a copy of the new files, write those files, and fsync the
//      journal. This is the commit. A very large draft replaces the head instead: see `Checkpoint.swift`.
//   5. Publish the new end of the journal to readers, and record it in the anchor.
//   6. Let the replaced files go, and start or complete a checkpoint if the journal is full.

/// The right to run write transactions. It exists only under the transaction lock.
struct Committer {
  private let handle: Handle

  init(_ handle: Handle) {
    handle.locks.transaction.assertHeld()
    self.handle = handle
  }

  /// Runs `body` and commits what it did. Then it finishes an earlier erasure whose clean-up is still owed.
  func write<Result>(_ body: (WriteTransaction) throws -> Result) throws -> Result {
    let (result, owesCleanUp) = try handle.deadFiles.givingUpSparesIfFull {
      try run { transaction in
        let owesCleanUp = try transaction.base.catalog.owesCleanUp()
        return (try body(transaction), owesCleanUp)
      }
    }
    if owesCleanUp {
      handle.warnIfFails("Copies of what was erased earlier remain in the store.") {
        _ = try Cleanup(handle).tryToFinishErasure(self)
      }
    }
    return result
  }

  // MARK: 1. The block

  func run<Result>(_ body: (WriteTransaction) throws -> Result) throws -> Result {
    let transaction = WriteTransaction(handle, view: try startingView())
    handle.locks.setInTransaction(true)
    defer { handle.locks.setInTransaction(false) }
    let result: Result
    do {
      result = try body(transaction)
      if let failure = transaction.failure { throw failure }
      try transaction.runLastSteps()
    } catch {
      discard(transaction.draft)
      throw error
    }
    try commit(&transaction.draft)
    return result
  }

  private func startingView() throws -> View {
    let shared = try handle.locks.sharedState()
    if let shared, shared.activity == .idle, !shared.isStreaming {
      return try handle.currentView(given: shared)
    }
    // A dead writer may have left a frame that nobody has seen yet, or a transaction's files.
    return try handle.withJournal { writer in
      try Cleanup(handle).removeAbandonedFiles(with: &writer)
      return writer.view
    }
  }

  private func commit(_ draft: inout Draft) throws {
    guard !draft.isEmpty else { return discard(draft) }
    let isLarge =
      draft.needsCheckpoint || draft.spilled != nil
      || draft.changes.byteCount > handle.tuning.largeCommitBytes
    var mayHaveCommitted = false
    do {
      if isLarge || draft.stream != nil { try makeFilesDurable(of: &draft) }
      try Cancellation.check()
      try handle.withJournal { [draft] writer in
        try writer.upgrade(toFormat: draft.format)
        let before = writer.view.ledger.commit
        do { try writer.commit(draft, isLarge: isLarge) } catch {
          mayHaveCommitted = error.has(.syncFailed) || writer.view.ledger.commit != before
          throw error
        }
      }
    } catch {
      if !mayHaveCommitted { discard(draft) }
      guard error.has(.diskFull), draft.sealedBytes == 0, draft.deadFiles.latest.count > 1 else {
        throw error
      }
      let failure = StoreError(error)
      throw failure.advising("Deleting fewer records at a time may still work. " + failure.hint)
    }
  }

  // MARK: 2. Files that the journal gets no copy of

  /// Outside the journal lock, so that readers' audit entries do not wait for it.
  private func makeFilesDurable(of draft: inout Draft) throws {
    try draft.streamFiles(in: handle)
    try draft.stream?.finish()
    do {
      let batches = draft.streamedFiles.batches(readingFrom: handle.pages)
      while let files = try batches.next() {
        let wasInBulk = try handle.layout.fsync(
          entities: files.map(\.id), pages: [], oneByOneUpTo: handle.tuning.fsyncOneByOneLimit,
          purpose: "streamed")
        if wasInBulk { break }
      }
    } catch  where error.has(.syncFailed) {
      handle.reportFailedFsync(error, until: handle.deadline)
      throw error
    }
  }

  /// If this fails the store stays marked as streaming, and the next transaction removes the files.
  private func discard(_ draft: Draft) {
    guard let stream = draft.stream else { return }
    try? stream.finish()
    handle.warnIfFails("The files of an unfinished transaction remain.") {
      try draft.streamedFiles.batches(readingFrom: handle.pages).each { files in
        for file in files { try handle.layout.remove(file.id, .entity) }
      }
      for file in draft.ownPages { try handle.layout.remove(file.id, .page) }
      try handle.withJournal { writer in
        writer.shared.isStreaming = false
        try writer.publish()
      }
    }
  }

  /// Audit entries alone start at step 3, and so do not wait for the transaction lock.
  static func log(_ events: [some LoggedEvent], in handle: Handle, until deadline: Deadline?) throws {
    try handle.requireWritable()
    var draft = Draft(totals: nil)
    for event in events { try draft.log(event, in: handle) }
    guard !draft.isEmpty else { return }
    try handle.withJournal(until: deadline) { writer in
      try writer.writing(makesFiles: false) { try $0.append(draft) }
      writer.tidy()
    }
  }
}

/// The right to change the journal, the head and the shared state. It exists only under the journal lock.
struct JournalWriter {
  let handle: Handle
  let lock: JournalLock
  var view: View
  var shared: SharedState
  /// A recovery is due, and this handle could not complete it.
  var isUnrecovered: Bool = false

  init(_ handle: Handle, view: View, shared: SharedState) {
    lock = JournalLock(handle.locks)
    self.handle = handle
    self.view = view
    self.shared = shared
  }

  fileprivate mutating func commit(_ draft: Draft, isLarge: Bool) throws {
    try writing { writer in
      if isLarge {
        try writer.requireRecovered(or: "it takes only small changes")
        try writer.checkpoint(committing: draft)
      } else {
        try writer.append(draft)
      }
      if draft.stream != nil { writer.shared.isStreaming = false }
    }
    handle.locks.setInTransaction(false)
    takeDeadFiles(of: draft)
    tidy()
  }

  // MARK: 3. The busy mark

  /// Runs `body` under the busy mark, then shows its result to every reader. If an fsync fails the mark
  /// stays, and this handle writes no more. Audit entries alone leave nothing for a recovery to clear away,
  /// so without `makesFiles` the closed mark stays.
  mutating func writing(makesFiles: Bool = true, _ body: (inout JournalWriter) throws -> Void) throws {
    try handle.requireWritable()
    guard shared.activity != .fsyncFailed else {
      throw StoreError(
        .syncFailed, "The store takes no changes until it has recovered from a failed write to the disk.",
        hint: "Check the disk, free some space, and open the store again.")
    }
    try withBusyMark(makesFiles: makesFiles, body)
  }

  mutating func withBusyMark(makesFiles: Bool = true, _ body: (inout JournalWriter) throws -> Void) throws {
    guard try handle.locks.isStillInPlace(), try handle.journal.isStillInPlace() else {
      throw StoreError(
        .catalogDamaged, "The store's files were removed or replaced while it was open.",
        hint: "Close it everywhere, then open it again.")
    }
    let commitBefore = view.ledger.commit
    let outcome = Result {
      try raiseBusyMark(makesFiles: makesFiles)
      try body(&self)
    }
    try lowerBusyMark(after: outcome, hasCommitted: view.ledger.commit != commitBefore)
    try handle.deadFiles.givingUpSparesIfFull(outcome.get)
  }

  private mutating func raiseBusyMark(makesFiles: Bool) throws {
    let isFirstWrite = makesFiles && !handle.state.withLock { $0.hasWritten }
    var raised = shared
    if raised.activity == .idle { raised.activity = .writing }
    if isFirstWrite { raised.untidyHandles &+= 1 }
    try handle.locks.write(raised)
    guard isFirstWrite else { return shared = raised }
    shared.activity = raised.activity
    if try handle.journal.header()?.closedEnd != nil { try markJournalOpen("clearing the closed mark") }
    shared = raised
    handle.state.withLock { $0.hasWritten = true }
  }

  /// For code that makes or removes files, which a recovery must clear up after if it dies.
  func assertBusy() { assert(shared.activity != .idle, "This code needs the busy mark.") }

  /// Durable before any file is written, so that after a crash the journal calls for a recovery.
  func markJournalOpen(_ purpose: String) throws {
    try handle.journal.write(Journal.Header(epoch: view.head.epoch))
    try handle.journal.fsync(purpose)
  }

  /// `consequence` completes "The store could not finish a recovery, so …".
  func requireRecovered(or consequence: String) throws {
    guard isUnrecovered else { return }
    throw StoreError(
      .diskFull, "The store could not finish a recovery, so \(consequence).",
      hint: "Free some disk space and try again.")
  }

  // MARK: 4. The frame

  fileprivate mutating func append(_ draft: Draft) throws {
    var frame = Frame(ledger: advancedLedger(for: draft), copies: draft.liveFiles)
    let now = handle.configuration.clock.now.milliseconds
    frame.changes = try draft.changes.items(from: []).take().map { item in
      item.key[0] == Keyspace.auditDraft.number ? AuditLine.stamp(item, in: &frame.ledger, at: now) : item
    }
    let files = FileBatch.start(frame.copies, in: handle)
    do { try commit(frame, beside: files, mayUseReserve: draft.sealedBytes == 0) } catch {
      try? files?.finish()
      if !error.has(.syncFailed) { for file in frame.copies { try? handle.layout.remove(file.id, .entity) } }
      throw error
    }
  }

  /// A second thread writes larger files during the fsync. This one writes small ones while the disk takes the frame.
  private mutating func commit(_ frame: Frame, beside files: FileBatch?, mayUseReserve: Bool) throws {
    let position = try handle.journal.append(
      frame, at: view.journalEnd, after: view.head, mayUseReserve: mayUseReserve)
    let next: View
    do {
      next = try view.applying(frame, at: position)
      if let files {
        try handle.journal.fsync("commit")
        try files.finish()
      } else {
        for file in frame.copies { try handle.fileWriter.write(file) }
      }
    } catch  where !error.has(.syncFailed) {
      try withdrawFrame(endingAt: position.end)
      throw error
    }
    if files == nil { try handle.journal.fsync("commit") }
    view = next
  }

  /// Nobody has seen the frame, but it may be on the disk already.
  private func withdrawFrame(endingAt end: Int) throws {
    do {
      try handle.journal.blank(view.journalEnd..<end)
      try handle.journal.fsync("withdrawn frame")
    } catch {
      throw StoreError.uncertain(error)
    }
  }

  func advancedLedger(for draft: Draft) -> Ledger {
    var ledger = view.ledger
    ledger.advance(
      to: draft.totals ?? ledger.totals, sealing: draft.sealedBytes, beside: handle.anchor.witnessID)
    return ledger
  }

  // MARK: 5. Telling readers and the anchor

  private mutating func lowerBusyMark(after outcome: Result<Void, any Error>, hasCommitted: Bool) throws {
    if case .failure(let error) = outcome, error.has(.syncFailed) {
      shared.activity = .fsyncFailed
      handle.state.withLock { $0.failure = StoreError(error) }
    } else if !isUnrecovered {
      shared.activity = .idle
    }
    do { try publish() } catch  where hasCommitted {
      throw StoreError.uncertain(error)
    } catch {
      // The busy mark stays, so the next holder of the lock recovers.
    }
    if hasCommitted {
      handle.warnIfFails("The anchor lags behind.") { try handle.anchor.write(view, holding: lock) }
    }
  }

  mutating func publish() throws {
    (shared.epoch, shared.journalEnd) = (view.head.epoch, UInt64(view.journalEnd))
    handle.install(view, seeing: shared)
    try handle.locks.write(shared)
  }

  // MARK: 6. Tidying

  /// A long list is let go piece by piece, so that it is in memory only if a reader still needs the files.
  private mutating func takeDeadFiles(of draft: Draft) {
    // Whoever only deletes may be doing so to free space.
    let mayBeSpares = draft.sealedBytes > 0
    guard draft.spilled != nil else {
      return handle.deadFiles.add(draft.deadFiles.latest, mayBeSpares: mayBeSpares)
    }
    handle.warnIfFails("Replaced files remain for now.") {
      do {
        try draft.deadFiles.batches(readingFrom: handle.pages).each { files in
          handle.deadFiles.add(files, mayBeSpares: mayBeSpares)
          try releaseDeadFiles()
        }
      } catch {
        // Counting one more handle makes the next purge sweep.
        shared.untidyHandles &+= 1
        try publish()
        throw error
      }
    }
    handle.deadFiles.add(draft.ownPages, mayBeSpares: mayBeSpares)
  }

  fileprivate mutating func tidy() {
    checkpointIfFull()
    handle.warnIfFails("Replaced files remain for now.") { try releaseDeadFiles() }
  }

  /// Removes, or keeps as spares, what this handle's commits replaced, unless someone may still read it.
  func releaseDeadFiles() throws {
    guard handle.deadFiles.isWaiting, try !handle.locks.hasReaders(countingOwnCheckpoint: false) else {
      return
    }
    try handle.deadFiles.release(keepingSpares: true, holding: lock)
  }
}
