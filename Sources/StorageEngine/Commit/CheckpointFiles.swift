import Formats
import Primitives

/// The pages and audit batches of the next head, while no head names them.
struct CheckpointFiles: Sendable {
  /// That of the head whose journal they take over.
  let epoch: UInt64
  /// They hold what the frames before this offset changed.
  private(set) var journalEnd: Int = Journal.firstFrameOffset

  /// The batch that the head ends with, which the new ones may top up.
  private let lastBatch: Entity?
  private var batches: AuditBatchWriter
  private var tree: Tree
  private var writtenPages: [StoredFile] = []
  private var replacedPages: [StoredFile] = []

  init(after view: View, generation: UInt32, in handle: Handle) throws {
    (epoch, tree, lastBatch) = (view.head.epoch, view.tree, try Self.lastBatch(in: view))
    batches = AuditBatchWriter(
      files: handle.entities, after: view.head.auditEnd, lastBatch: lastBatch, generation: generation,
      batchBytes: handle.tuning.auditBatchBytes)
  }

  /// Not known to be durable.
  var written: [StoredFile] { batches.written + writtenPages }
  /// What the next head makes dead.
  var replaced: [StoredFile] { batches.replaced + replacedPages }

  /// Takes in the rest of the view's frames, while more may follow. If it throws, call `discard`.
  mutating func advance(to view: View, in handle: Handle) throws {
    let committed = Catalog(layers: [try changes(until: view, in: handle.journal)])
    // This checkpoint may never be completed, and a rebuild would take its batches for part of the log.
    batches.holdFiles()
    try committed.changes(from: [Keyspace.auditTail.number]).each { try batches.add(AuditLine($0)) }
    try writePages(for: committed, generation: view.ledger.totals.generation, resealing: false, in: handle)
    journalEnd = view.journalEnd
  }

  /// Takes in the last frames and then the draft, and has `head` name the result. If it throws, call `discard`.
  mutating func complete(_ head: inout Head, at view: View, adding draft: Draft?, in handle: Handle) throws {
    let pending = Catalog(layers: (draft?.layers ?? []) + [try changes(until: view, in: handle.journal)])
    try batches.writeHeldFiles()
    let now = handle.configuration.clock.now.milliseconds
    try pending.changes(from: [Keyspace.auditTail.number]).each { item in
      let isDraft = item.key[0] == Keyspace.auditDraft.number
      try batches.add(AuditLine(isDraft ? AuditLine.stamp(item, in: &head.ledger, at: now) : item))
    }
    head.auditEnd = try batches.finish()
    head.ledger.sealedBytes &+= UInt64(batches.sealedBytes)
    try writePages(
      for: Catalog(layers: [batches.changes] + pending.layers), generation: head.ledger.totals.generation,
      resealing: draft?.resealsPages ?? false, in: handle)
    head.root = tree.root
  }

  /// Since they were begun, there may have been a checkpoint, a sweep, or a change to the last batch.
  func stillApply(to view: View, in layout: Layout) throws -> Bool {
    try epoch == view.head.epoch && lastBatch?.entry == Self.lastBatch(in: view)?.entry
      && writtenPages.allSatisfy { try layout.catalog.status(of: $0.id.name(.page)) != nil }
  }

  /// For files that no longer apply. As dead files they can serve as spares.
  func abandon(in handle: Handle) {
    handle.pages.forget(written)
    handle.deadFiles.add(written)
  }

  /// After a failure, which may be for want of space. What cannot be removed now is dead.
  func discard(in handle: Handle) {
    handle.pages.forget(written)
    handle.deadFiles.add(written.filter { (try? handle.layout.remove($0.id, $0.kind)) == nil })
  }

  private static func lastBatch(in view: View) throws -> Entity? {
    try view.catalog.entity(at: Address(.audit, key: view.head.auditEnd.lastBatchKey))
  }

  private func changes(until view: View, in journal: Journal) throws -> ChangeSet {
    guard journalEnd > Journal.firstFrameOffset else { return view.overlay }
    var changes = ChangeSet()
    try journal.forEachFrame(from: journalEnd, in: view) { frame in
      for change in frame.changes { changes.set(change) }
    }
    return changes
  }

  private mutating func writePages(
    for pending: Catalog, generation: UInt32, resealing: Bool, in handle: Handle
  ) throws {
    var writer = TreeWriter(pages: handle.pages, generation: generation, pageBytes: handle.tuning.pageBytes)
    writer.reseals = resealing
    defer { writtenPages += writer.written }
    tree = try writer.apply(pending.changes().prefix { $0.key[0] < Keyspace.auditTail.number }, to: tree)
    replacedPages += writer.replaced
  }
}
