import Primitives

extension JournalWriter {
  /// Moves all that the journal holds into pages and audit batches, and replaces the head. With a draft,
  /// replacing the head is also what commits it. Call it inside `writing`.
  ///
  /// The order is what makes it safe: new files, their fsyncs, the head, and only then the removals.
  mutating func checkpoint(committing draft: Draft? = nil, format: Int? = nil) throws {
    var files = try handle.backgroundCheckpoint.finish(with: self)
    var head = Head(
      format: format ?? view.head.format, epoch: view.head.epoch &+ 1,
      ledger: draft.map(advancedLedger) ?? view.ledger)
    if draft != nil { head.ledger.extendChain(with: head.journalID) }
    do {
      try files.advance(to: view, adding: draft, ledger: &head.ledger, in: handle)
      (head.root, head.auditEnd) = (files.tree.root, files.auditEnd)
      head.ledger.sealedBytes &+= UInt64(files.sealedBytes)
      try handle.layout.catalog.remove(Head.temporaryName)
      try handle.layout.catalog.create(
        Head.temporaryName, holding: head.sealed(storeID: handle.layout.id, keys: handle.keys)
      )
      .fsync("head content")
    } catch {
      files.discard(in: handle)
      try? handle.layout.catalog.remove(Head.temporaryName)
      throw error
    }
    try replaceHead(with: head)
    handle.pages.forget(files.replaced)
    handle.deadFiles.add(files.replaced)
  }

  /// Hands a full journal to the background, and waits for that only once the journal is twice as full.
  /// A failed checkpoint fails no commit: the journal just grows until one succeeds.
  mutating func checkpointIfFull() {
    guard isJournalFull(times: 1), !isUnrecovered,
      view.journalEnd >= handle.state.withLock({ $0.nextCheckpointAttempt })
    else { return }
    let mayDefer = !isJournalFull(times: 2)
    if mayDefer, handle.backgroundCheckpoint.isRunning { return }
    handle.warnIfFails(BackgroundCheckpoint.failureConsequence) {
      try writing { writer in
        if mayDefer, try writer.handle.backgroundCheckpoint.startRound(with: writer) { return }
        let nextAttempt = writer.view.journalEnd + writer.handle.tuning.journalLimitBytes / 4
        writer.handle.state.withLock { $0.nextCheckpointAttempt = nextAttempt }
        try writer.checkpoint()
      }
    }
  }

  private func isJournalFull(times factor: Int) -> Bool {
    view.journalEnd >= factor * handle.tuning.journalLimitBytes
      || view.overlay.byteCount >= factor * handle.tuning.overlayLimitBytes
  }

  private mutating func replaceHead(with head: Head) throws {
    do {
      try handle.layout.catalog.rename(Head.temporaryName, to: Head.fileName, replacing: true)
    } catch {
      throw StoreError.uncertain(error)
    }
    try handle.layout.catalog.fsync("head name")
    view = View(head: head, pages: handle.pages)
    handle.state.withLock { $0.nextCheckpointAttempt = 0 }
    // The header only helps to notice an older head, so nothing depends on this write.
    try? handle.journal.write(Journal.Header(epoch: head.epoch))
    handle.warnIfFails("The anchor may lag behind.") { try handle.anchor.write(view, fsyncing: true) }
  }
}
