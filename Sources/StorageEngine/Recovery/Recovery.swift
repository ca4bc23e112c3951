import Primitives

// Catching up with the store, and recovering it after a writer died. In order:
//
//   1. Read the head and every intact frame, and refuse a store that is damaged or went back in time.
//   2. Decide whether a recovery is due.
//   3. If so, make the head and the journal durable, remove the files that no commit names, write every
//      live file anew from its copy in the journal, and checkpoint.
//
// All of it runs under the journal lock, where no frame is half written by a living writer.
struct Recovery {
  private let handle: Handle
  private let lock: JournalLock

  init(_ handle: Handle) {
    lock = JournalLock(handle.locks)
    self.handle = handle
  }

  /// For a handle that is open. While the shared state describes its view, there is nothing to read.
  func catchUp() throws -> JournalWriter {
    let (seen, known) = (try handle.locks.sharedState(), handle.state.withLock { $0.view })
    if let seen, seen.isIdle(at: known) { return JournalWriter(handle, view: known, shared: seen) }
    let loaded = try load(after: known)
    return try adopt(loaded, seen: seen, shared: seen ?? handle.locks.assumedState(), isFirstToOpen: false)
  }

  // MARK: 1. Reading

  typealias Loaded = (view: View, isClosed: Bool)

  /// Frames up to the end of `known` are not read again, unless the head has been replaced.
  func load(after known: View) throws -> Loaded {
    try Self.load(
      after: known, journal: handle.journal, keys: handle.keys, layout: handle.layout, holding: lock)
  }

  /// For a caller without a handle, or one that must not rely on it.
  static func load(
    after known: View, journal: Journal, keys: KeyCache, layout: Layout, holding _: JournalLock
  ) throws -> Loaded {
    var view = known
    let sealed = try SealedHead(readingFrom: layout.catalog)
    if sealed.journalID != known.head.journalID {
      guard let head = try sealed.open(with: keys.master(sealed.generation)) else { throw SealedHead.damaged }
      view = View(head: head, pages: known.tree.pages)
    }
    while let (frame, position) = try journal.frame(at: view.journalEnd, after: view.head) {
      view = try view.applying(frame, at: position)
    }
    let header = try journal.header()
    if let header,
      header.epoch > view.head.epoch || (header.closedEnd != nil && header.epoch < view.head.epoch)
    {
      throw StoreError.catalogDamaged("The journal and the catalog's head are from different checkpoints.")
    }
    let isClosed = header?.closedEnd == view.journalEnd
    let endsAsClosed = try isClosed && journal.isBlank(at: view.journalEnd)
    if try view.journalEnd < header?.closedEnd ?? 0
      || (!endsAsClosed && journal.hasFrame(beyond: view.journalEnd, after: view.head))
    {
      throw StoreError.catalogDamaged("A frame of the journal is damaged.")
    }
    guard view.ledger.commit >= known.ledger.commit, !known.isLater(than: view) else {
      throw StoreError(
        .rolledBack, "The store went back to an earlier state while it was open.",
        hint: "Put the newer files back.")
    }
    return (view, isClosed)
  }

  // MARK: 2. Deciding

  /// Makes a freshly loaded view the handle's own, recovering first if that is due. `seen` is what the lock
  /// file holds, and `shared` what is believed.
  func adopt(_ loaded: Loaded, seen: SharedState?, shared: SharedState, isFirstToOpen: Bool) throws
    -> JournalWriter
  {
    let view = loaded.view
    // An unclosed journal is normal only while a living handle vouches for it.
    let isDue = !loaded.isClosed && (isFirstToOpen || !shared.isIdle(at: view))
    // Checked before anything is written, since a recovery would clear away the evidence.
    if isDue { try handle.anchor.check(view.ledger, holding: lock) }
    let copies = isDue ? try liveCopies(in: view) : [:]
    handle.state.withLock { state in
      if isDue || state.view.head.epoch != view.head.epoch { state.copies = copies }
    }
    handle.install(view, seeing: seen)
    var writer = JournalWriter(handle, view: view, shared: shared)
    writer.isUnrecovered = isDue
    guard handle.isWritable else { return writer }
    if isDue {
      try recover(&writer, from: copies)
    } else {
      writer.shared.activity = .idle
      if seen != writer.shared || !writer.shared.isAt(view) { try writer.publish() }
    }
    return writer
  }

  private func liveCopies(in view: View) throws -> [FileID: Bytes] {
    let live = Set(try view.journalEntities().map(\.entry.file))
    var copies: [FileID: Bytes] = [:]
    try handle.journal.forEachFrame(from: Journal.firstFrameOffset, in: view) { frame in
      for copy in frame.copies where live.contains(copy.id) { copies[copy.id] = copy.bytes }
    }
    return copies
  }

  // MARK: 3. Recovering

  /// Where it cannot write the files, reads go on from the copies, and the next holder of the lock tries again.
  private func recover(_ writer: inout JournalWriter, from copies: [FileID: Bytes]) throws {
    let leftovers =
      try handle.locks.hasReaders() ? nil : try Leftovers(in: handle.layout, of: writer.view, holding: lock)
    let isJournalDurable = writer.shared.activity != .fsyncFailed
    if isJournalDurable { writer.shared.activity = .writing }
    // Without this mark, another handle could take the store for intact and checkpoint its lost files.
    try handle.locks.write(writer.shared)
    warnOnceIfFails {
      try writer.withBusyMark { writer in
        // The dead writer may have stopped between a change and its fsync.
        try handle.layout.catalog.fsync("recovered head name")
        try writer.markJournalOpen("recovered journal")
        // Leftovers go first if they safely can, since they may be what fills the disk.
        if isJournalDurable, let leftovers { try Cleanup(handle).remove(leftovers, with: &writer) }
        try writer.matchManifestToHead()
        try rewrite(copies)
        var draft = Draft(totals: nil)
        try draft.log(
          handle.configuration.layers.describe(.recovered(filesRewritten: copies.count)), in: handle)
        try writer.checkpoint(committing: draft)
        writer.isUnrecovered = false
        handle.state.withLock { $0.copies = [:] }
        if !isJournalDurable || leftovers == nil { writer.shared.untidyHandles &+= 1 }
      }
      try writer.releaseDeadFiles()
    }
  }

  private func warnOnceIfFails(_ recovery: () throws -> Void) {
    handle.warnIfFails("The store was not closed, and its recovery has to wait.") {
      let hasWarned = handle.state.withLock { $0.hasFailedToRecover }
      do { try recovery() } catch {
        handle.state.withLock { $0.hasFailedToRecover = true }
        // A failed fsync also ends this handle's writing, which is news.
        if hasWarned, !error.has(.syncFailed) { return }
        throw error
      }
      handle.state.withLock { $0.hasFailedToRecover = false }
    }
  }

  /// Even a file that reads well is written anew, because Linux forgets the pages of a failed fsync.
  private func rewrite(_ copies: [FileID: Bytes]) throws {
    for (file, bytes) in copies.sorted(by: { $0.key.high < $1.key.high }) {
      try handle.layout.store.remove(file.entityName)
      try handle.layout.store.create(file.entityName, holding: bytes)
    }
  }
}
