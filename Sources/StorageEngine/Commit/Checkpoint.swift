import Primitives

extension JournalWriter {
  /// Moves all that the journal holds into pages and audit batches, and replaces the head. With a draft,
  /// replacing the head is also what commits it. Call it inside `writing`.
  ///
  /// The order is what makes it safe: new files, their fsyncs, the head, and only then the removals.
  mutating func checkpoint(committing draft: Draft? = nil, format: Int? = nil) throws {
    var head = Head(
      format: format ?? view.head.format, epoch: view.head.epoch &+ 1,
      ledger: draft.map(advancedLedger) ?? view.ledger)
    if draft != nil { head.ledger.extendChain(with: head.journalID) }
    var batches = AuditBatchWriter(
      files: handle.entities, after: view.head.auditEnd,
      lastBatch: try view.catalog.entity(at: Address(.audit, key: view.head.auditEnd.lastBatchKey)),
      generation: head.ledger.totals.generation, batchBytes: handle.tuning.auditBatchBytes)
    var writer = TreeWriter(
      pages: handle.pages, generation: head.ledger.totals.generation, pageBytes: handle.tuning.pageBytes)
    writer.reseals = draft?.resealsPages ?? false
    do {
      let pending = Catalog(layers: (draft?.layers ?? []) + [view.overlay])
      try foldAuditEntries(of: pending, into: &batches, head: &head)
      let changes = Catalog(layers: [batches.changes] + pending.layers).changes()
      head.root = try writer.apply(changes.prefix { $0.key[0] < Keyspace.auditTail.number }, to: view.tree)
        .root
      try handle.layout.fsync(
        entities: view.journalEntities().map(\.entry.file) + batches.written, pages: writer.written.map(\.id),
        oneByOneUpTo: handle.tuning.fsyncOneByOneLimit, purpose: "checkpoint")
      try handle.layout.catalog.remove(Head.temporaryName)
      try handle.layout.catalog.create(
        Head.temporaryName, holding: head.sealed(storeID: handle.layout.id, keys: handle.keys)
      )
      .fsync("head content")
    } catch {
      for file in batches.written { try? handle.layout.remove(file, .entity) }
      for file in writer.written { try? handle.layout.remove(file.id, .page) }
      try? handle.layout.catalog.remove(Head.temporaryName)
      throw error
    }
    try replaceHead(with: head)
    handle.pages.forget(writer.replaced)
    handle.deadFiles.add(batches.replaced + writer.replaced)
  }

  /// A failed checkpoint fails no commit: the journal just grows until one succeeds.
  mutating func checkpointIfFull() {
    let limit = handle.tuning.journalLimitBytes
    let isFull = view.journalEnd >= limit || view.overlay.byteCount >= handle.tuning.overlayLimitBytes
    guard isFull, !isUnrecovered, view.journalEnd >= handle.state.withLock({ $0.nextCheckpointAttempt })
    else { return }
    handle.state.withLock { $0.nextCheckpointAttempt = view.journalEnd + limit / 4 }
    handle.warnIfFails("A checkpoint failed, so committed changes stay in the journal for now.") {
      try writing { try $0.checkpoint() }
    }
  }

  private func foldAuditEntries(of pending: Catalog, into batches: inout AuditBatchWriter, head: inout Head)
    throws
  {
    let now = handle.configuration.clock.now.milliseconds
    try pending.changes(from: [Keyspace.auditTail.number]).each { item in
      let isDraft = item.key[0] == Keyspace.auditDraft.number
      try batches.add(AuditLine(isDraft ? AuditLine.stamp(item, in: &head.ledger, at: now) : item))
    }
    head.auditEnd = try batches.finish()
    head.ledger.sealedBytes &+= UInt64(batches.sealedBytes)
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
