import Foundation

extension Engine {
  /// Takes the journal lock, catches up with the store, and recovers it if a writer died.
  func withJournal<Result>(until deadline: Deadline? = nil, _ body: (inout JournalWriter) throws -> Result)
    throws -> Result
  {
    try locks.journal.withLock(until: deadline ?? self.deadline) {
      let marks = try locks.marks()
      var writer = JournalWriter(
        engine: self, view: state.withLock { $0.view }, marks: try marks ?? locks.assumedMarks())
      if marks?.isAt(writer.view) != true || marks?.activity != .idle {
        let (view, header) = try load()
        writer.view = view
        let isClean = header?.closedEnd == view.journalEnd
        try writer.settle(
          needsRecovery: !isClean && (marks?.isAt(view) != true || marks?.activity != .idle), seen: marks)
      }
      return try body(&writer)
    }
  }

  /// Reads the head and every sound frame. Only under the journal lock, where no frame is half written
  /// by a living writer.
  func load() throws -> (view: View, header: Journal.Header?) {
    let known = state.withLock { $0.view }
    var view = known
    let sealed = try SealedHead(readingFrom: layout.catalog)
    if sealed.journalID != known.head.journalID {
      guard let head = try sealed.open(with: keys.master(sealed.generation)) else { throw SealedHead.damaged }
      view = View(head: head, pages: pages)
    }
    while let (frame, position) = try journal.frame(at: view.journalEnd, after: view.head) {
      try view.apply(frame, at: position)
    }
    let header = try journal.header()
    if let header,
      header.epoch > view.head.epoch || (header.closedEnd != nil && header.epoch < view.head.epoch)
    {
      throw StoreError.catalogDamaged("The journal and the catalog's head are not of the same age.")
    }
    let endsAsClosed = try header?.closedEnd == view.journalEnd && journal.isBlank(at: view.journalEnd)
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
    return (view, header)
  }
}

extension JournalWriter {
  /// Makes a freshly loaded view the handle's own, recovering first if that is due.
  mutating func settle(needsRecovery: Bool, seen: Marks?) throws {
    // Checked before anything is written, since a recovery would clear away the evidence.
    if needsRecovery { try engine.anchor.check(view.ledger) }
    let copies = needsRecovery ? try liveCopies() : [:]
    engine.state.withLock { state in
      if needsRecovery || state.view.head.epoch != view.head.epoch { state.copies = copies }
    }
    engine.install(view, seeing: seen)
    isUnrecovered = needsRecovery
    guard (try? engine.requireWritable()) != nil else { return }
    if needsRecovery { return try recover(from: copies) }
    marks.activity = .idle
    if seen != marks || !marks.isAt(view) { try publish() }
  }

  /// Where it cannot write the files, reads go on from the copies, and the next holder
  /// of the lock tries again.
  private mutating func recover(from copies: [FileID: Bytes]) throws {
    let leftovers = try engine.locks.hasReaders() ? nil : try unnamedFiles()
    let isJournalDurable = marks.activity != .syncFailed
    if isJournalDurable { marks.activity = .writing }
    // Without this mark, another handle could take the store for sound and checkpoint its lost files.
    try engine.locks.write(marks)
    engine.warnIfFails("The store was not closed, and its recovery has to wait.") {
      try withBusyMark { writer in
        // The dead writer may have stopped between a change and its sync.
        try writer.engine.layout.catalog.sync("recovered head name")
        try writer.markJournalOpen("recovered journal")
        // Leftovers go first if they safely can, since they may be what fills the disk.
        if isJournalDurable, let leftovers { try writer.remove(leftovers) }
        try writer.rewrite(copies)
        let event = AuditEvent(.storeRecovered, details: ["filesRewritten": String(copies.count)])
        try writer.checkpoint(committing: Draft(logging: [event], in: writer.engine))
        writer.isUnrecovered = false
        writer.engine.state.withLock { $0.copies = [:] }
        if !isJournalDurable || leftovers == nil { writer.marks.debtors &+= 1 }
      }
      try releaseDeadFiles()
    }
  }

  /// Even a file that reads well is written anew, because Linux forgets the pages of a failed sync.
  private func rewrite(_ copies: [FileID: Bytes]) throws {
    for (file, bytes) in copies.sorted(by: { $0.key.high < $1.key.high }) {
      try engine.layout.store.remove(file.entityName)
      try engine.layout.store.create(file.entityName, holding: bytes)
    }
  }

  private func liveCopies() throws -> [FileID: Bytes] {
    let live = Set(try view.journalEntities().map(\.entry.file))
    var copies: [FileID: Bytes] = [:]
    var offset = Journal.firstFrameOffset
    while offset < view.journalEnd {
      guard let (frame, position) = try engine.journal.frame(at: offset, after: view.head) else {
        throw StoreError.catalogDamaged("A frame in the middle of the journal is damaged.")
      }
      for copy in frame.copies where live.contains(copy.id) { copies[copy.id] = copy.bytes }
      offset = position.end
    }
    return copies
  }
}
