import Foundation

extension JournalWriter {
  /// Moves all that the journal holds into pages and audit batches, and replaces the head. With a draft,
  /// replacing the head is also what commits it. Call it inside `writing`.
  ///
  /// The order is what makes it safe: new files, their syncs, the head, and only then the removals.
  mutating func checkpoint(committing draft: Draft? = nil) throws {
    var head = Head(epoch: view.head.epoch &+ 1, ledger: draft.map(advancedLedger) ?? view.ledger)
    if draft != nil { head.ledger.extendChain(with: head.journalID) }
    var batches = AuditBatchWriter(
      files: engine.entities, after: view.head.auditEnd,
      lastBatch: try view.catalog.entity(at: Address(.audit, key: view.head.auditEnd.lastBatchKey)),
      generation: head.ledger.totals.generation, batchBytes: engine.tuning.auditBatchBytes)
    var writer = TreeWriter(
      pages: engine.pages, generation: head.ledger.totals.generation, pageBytes: engine.tuning.pageBytes)
    writer.reseals = draft?.resealsPages ?? false
    do {
      let pending = Catalog(layers: (draft?.layers ?? []) + [view.overlay])
      try foldAuditEntries(of: pending, into: &batches, head: &head)
      let changes = Catalog(layers: [batches.changes] + pending.layers).changes()
      head.root = try writer.apply(changes.prefix { $0.key[0] < Space.auditTail.rawValue }, to: view.tree)
        .root
      try engine.layout.sync(
        entities: view.journalEntities().map(\.entry.file) + batches.written, pages: writer.written.map(\.id),
        oneByOneUpTo: engine.tuning.syncOneByOneLimit, purpose: "checkpoint")
      try engine.layout.catalog.remove(Head.temporaryName)
      try engine.layout.catalog.create(
        Head.temporaryName, holding: head.sealed(storeID: engine.layout.id, keys: engine.keys)
      )
      .sync("head content")
    } catch {
      for file in batches.written { try? engine.layout.remove(file, .entity) }
      for file in writer.written { try? engine.layout.remove(file.id, .page) }
      try? engine.layout.catalog.remove(Head.temporaryName)
      throw error
    }
    try replaceHead(with: head)
    engine.pages.forget(writer.replaced)
    engine.deadFiles.add(batches.replaced + writer.replaced)
  }

  /// A failed checkpoint fails no commit: the journal just grows until one succeeds.
  mutating func checkpointIfFull() {
    let limit = engine.tuning.journalLimitBytes
    let isFull = view.journalEnd >= limit || view.overlay.byteCount >= engine.tuning.overlayLimitBytes
    guard isFull, !isUnrecovered, view.journalEnd >= engine.state.withLock({ $0.nextCheckpointAttempt })
    else { return }
    engine.state.withLock { $0.nextCheckpointAttempt = view.journalEnd + limit / 4 }
    engine.warnIfFails("A checkpoint failed, so committed changes stay in the journal for now.") {
      try writing { try $0.checkpoint() }
    }
  }

  private func foldAuditEntries(of pending: Catalog, into batches: inout AuditBatchWriter, head: inout Head)
    throws
  {
    let now = engine.options.clock.now.milliseconds
    try pending.changes(from: [Space.auditTail.rawValue]).each { item in
      let isDraft = item.key[0] == Space.auditDraft.rawValue
      try batches.add(AuditLine(isDraft ? AuditLine.stamp(item, in: &head.ledger, at: now) : item))
    }
    head.auditEnd = try batches.finish()
    head.ledger.sealedBytes &+= UInt64(batches.sealedBytes)
  }

  private mutating func replaceHead(with head: Head) throws {
    do {
      try engine.layout.catalog.rename(Head.temporaryName, to: Head.fileName, replacing: true)
    } catch {
      throw StoreError.uncertain(error)
    }
    try engine.layout.catalog.sync("head name")
    view = View(head: head, pages: engine.pages)
    engine.state.withLock { $0.nextCheckpointAttempt = 0 }
    // The header only helps to notice an older head, so nothing depends on this write.
    try? engine.journal.write(Journal.Header(epoch: head.epoch))
    engine.warnIfFails("The anchor may lag behind.") { try engine.anchor.write(view, syncing: true) }
  }
}
