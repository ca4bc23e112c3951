import Primitives

/// The pages and audit batches of the next head. No head names them yet, so writing them needs no lock.
struct CheckpointFiles: Sendable {
  /// That of the head whose journal they take over.
  let epoch: UInt64
  /// They hold what the frames before this offset changed.
  private(set) var journalEnd: Int = Journal.firstFrameOffset
  private(set) var tree: Tree
  private(set) var auditEnd: AuditEnd
  private(set) var sealedBytes: Int = 0
  /// Not known to be durable.
  private(set) var written: [StoredFile] = []
  /// What the next head makes dead.
  private(set) var replaced: [StoredFile] = []

  init(after view: View) { (epoch, tree, auditEnd) = (view.head.epoch, view.tree, view.head.auditEnd) }

  /// Takes in the rest of the view's frames, while others may still follow. If it throws, call `discard`.
  mutating func advance(to view: View, in handle: Handle) throws {
    var ledger = view.ledger
    // A later commit may still change or prune the batch that the head ends with.
    let ownsLastBatch = auditEnd.lastBatchKey != view.head.auditEnd.lastBatchKey
    try write(view, draft: nil, ledger: &ledger, toppingUpLastBatch: ownsLastBatch, in: handle)
  }

  /// Takes in the last frames, and then a draft whose audit entries advance `ledger`. If it throws, call `discard`.
  mutating func complete(at view: View, adding draft: Draft?, ledger: inout Ledger, in handle: Handle) throws
  {
    try write(view, draft: draft, ledger: &ledger, toppingUpLastBatch: true, in: handle)
  }

  /// Another handle may have checkpointed since they were written, or swept them away as leftovers.
  func stillApply(to view: View, in layout: Layout) throws -> Bool {
    try epoch == view.head.epoch
      && written.allSatisfy { try layout.directory(of: $0.kind).status(of: $0.id.name($0.kind)) != nil }
  }

  /// For files that came too late or do not fit. As dead files they can serve as spares.
  func abandon(in handle: Handle) {
    handle.pages.forget(written)
    handle.deadFiles.add(written)
  }

  /// After a failure, which may be for want of space. What cannot be removed now is dead.
  func discard(in handle: Handle) {
    handle.pages.forget(written)
    handle.deadFiles.add(written.filter { (try? handle.layout.remove($0.id, $0.kind)) == nil })
  }

  private mutating func write(
    _ view: View, draft: Draft?, ledger: inout Ledger, toppingUpLastBatch: Bool, in handle: Handle
  ) throws {
    let committed = try changes(until: view, in: handle.journal)
    let pending = Catalog(layers: (draft?.layers ?? []) + [committed])
    let lastBatch = Address(.audit, key: auditEnd.lastBatchKey)
    var batches = AuditBatchWriter(
      files: handle.entities, after: auditEnd,
      lastBatch: toppingUpLastBatch ? try Catalog(layers: [committed, tree]).entity(at: lastBatch) : nil,
      generation: ledger.totals.generation, batchBytes: handle.tuning.auditBatchBytes)
    var writer = TreeWriter(
      pages: handle.pages, generation: ledger.totals.generation, pageBytes: handle.tuning.pageBytes)
    writer.reseals = draft?.resealsPages ?? false
    defer { written += batches.written + writer.written }

    let now = handle.configuration.clock.now.milliseconds
    try pending.changes(from: [Keyspace.auditTail.number]).each { item in
      let isDraft = item.key[0] == Keyspace.auditDraft.number
      try batches.add(AuditLine(isDraft ? AuditLine.stamp(item, in: &ledger, at: now) : item))
    }
    auditEnd = try batches.finish()
    let changes = Catalog(layers: [batches.changes] + pending.layers).changes()
    tree = try writer.apply(changes.prefix { $0.key[0] < Keyspace.auditTail.number }, to: tree)
    journalEnd = view.journalEnd
    sealedBytes += batches.sealedBytes
    replaced += batches.replaced + writer.replaced
  }

  private func changes(until view: View, in journal: Journal) throws -> ChangeSet {
    guard journalEnd > Journal.firstFrameOffset else { return view.overlay }
    var (changes, offset) = (ChangeSet(), journalEnd)
    while offset < view.journalEnd {
      let (frame, position) = try journal.committedFrame(at: offset, after: view.head)
      for change in frame.changes { changes.set(change) }
      offset = position.end
    }
    return changes
  }
}
