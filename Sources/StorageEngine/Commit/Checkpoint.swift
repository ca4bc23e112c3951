import Primitives

extension JournalWriter {
  /// Moves all that the journal holds into pages and audit batches, and replaces the head. With a draft,
  /// replacing the head is also what commits it.
  ///
  /// The order is what makes it safe: new files, their fsyncs, the head, and only then the removals.
  mutating func checkpoint(committing draft: Draft? = nil, format: Int? = nil) throws {
    assertBusy()
    var head = Head(
      format: format ?? view.head.format, epoch: view.head.epoch &+ 1,
      ledger: draft.map(advancedLedger) ?? view.ledger)
    if draft != nil { head.ledger.extendChain(with: head.journalID) }
    // A draft may change the very batch or key that prepared files build on.
    let prepared = draft == nil ? handle.checkpointPreparer.takeFiles(for: self) : nil
    var files =
      try prepared ?? CheckpointFiles(after: view, generation: head.ledger.totals.generation, in: handle)
    do {
      try files.complete(&head, at: view, adding: draft, in: handle)
      try fsyncJournalFiles(and: files.written)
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

  /// Has a full journal's checkpoint prepared, and completes it once that is done or the journal is twice as
  /// full. A failed checkpoint fails no commit: the journal just grows until one succeeds.
  mutating func checkpointIfFull() {
    let preparer = handle.checkpointPreparer
    preparer.abandonIfOvertaken(for: self)
    guard isJournalFull(times: 1), !isUnrecovered,
      view.journalEnd >= handle.state.withLock({ $0.nextCheckpointAttempt })
    else { return }
    let isDue = preparer.hasEnded || isJournalFull(times: 2)
    guard isDue || !preparer.isUnderWay else { return }
    let nextAttempt = view.journalEnd + handle.tuning.journalLimitBytes / 4
    if isDue { handle.state.withLock { $0.nextCheckpointAttempt = nextAttempt } }
    handle.warnIfFails("A checkpoint failed, so committed changes stay in the journal for now.") {
      try writing { isDue ? try $0.checkpoint() : try preparer.start(with: $0) }
    }
  }

  private func isJournalFull(times factor: Int) -> Bool {
    view.journalEnd >= factor * handle.tuning.journalLimitBytes
      || view.overlay.byteCount >= factor * handle.tuning.overlayLimitBytes
  }

  private func fsyncJournalFiles(and written: [StoredFile]) throws {
    func ids(_ kind: FileID.Kind) -> [FileID] { written.filter { $0.kind == kind }.map(\.id) }
    let wasInBulk = try handle.layout.fsync(
      entities: view.journalEntities().map(\.entry.file) + ids(.entity), pages: ids(.page),
      oneByOneUpTo: handle.tuning.fsyncOneByOneLimit, purpose: "checkpoint")
    // An fsync in bulk is silent about an error that anyone heard of before this handle opened the store, so
    // files of that age are asked one by one. A recovery has written them all anew.
    guard wasInBulk, !isUnrecovered, let joined = handle.state.withLock({ $0.viewOnJoining }),
      joined.head.epoch == view.head.epoch
    else { return }
    for entity in try joined.journalEntities() {
      try handle.layout.store.openIfPresent(entity.entry.file.entityName, for: .reading)?
        .fsync("inherited entity", extent: .earlierErrors)
    }
  }

  private mutating func replaceHead(with head: Head) throws {
    do {
      try handle.layout.catalog.rename(Head.temporaryName, to: Head.fileName, replacing: true)
    } catch {
      throw StoreError.uncertain(error)
    }
    try handle.layout.catalog.fsync("head name")
    view = View(head: head, pages: handle.pages)
    handle.state.withLock { ($0.nextCheckpointAttempt, $0.viewOnJoining) = (0, nil) }
    // The header only helps to notice an older head, so nothing depends on this write.
    try? handle.journal.write(Journal.Header(epoch: head.epoch))
    handle.warnIfFails("The anchor may lag behind.") {
      try handle.anchor.write(view, fsyncing: true, holding: lock)
    }
  }
}
