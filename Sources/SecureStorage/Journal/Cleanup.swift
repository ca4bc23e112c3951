import Foundation

/// Files that this store made and that its catalog does not name.
struct Leftovers {
  var entities: [FileID] = []
  var pages: [FileID] = []
}

extension JournalWriter {
  /// Inside `writing`, where this handle counts as one of the debtors.
  fileprivate var othersMayHaveLeftFiles: Bool { marks.debtors != 1 || marks.isStreaming }

  /// Removes, or keeps as spares, what this handle's commits replaced, unless someone may still read it.
  func releaseDeadFiles() throws {
    guard engine.deadFiles.isWaiting, try !engine.locks.hasReaders() else { return }
    try engine.deadFiles.release(keepingSpares: true)
  }

  /// Reads the whole catalog, and fails if any of it is damaged: a file that a lost page named must
  /// never pass for a leftover. Call it only when `hasReaders` is false, which also rules out a
  /// transaction that has begun to write files.
  func unnamedFiles() throws -> Leftovers {
    var named = Set(try view.journalEntities().map(\.entry.file))
    try view.tree.walk { reference, page in
      named.insert(reference.file)
      let page = try page.get()
      for index in 0..<(page.level == 0 ? page.run.count : 0) {
        let item = page.run[index]
        if view.overlay.value(for: item.key) == nil, let entity = try Entity(item) {
          named.insert(entity.entry.file)
        }
      }
    }
    func unnamed(_ kind: FileID.Kind) throws -> [FileID] {
      var files: [FileID] = []
      try engine.layout.directory(of: kind).forEachName { name in
        if let file = engine.layout.ownFile(named: name, kind), !named.contains(file) { files.append(file) }
      }
      return files
    }
    return Leftovers(entities: try unnamed(.entity), pages: try unnamed(.page))
  }

  mutating func remove(_ leftovers: Leftovers) throws {
    for file in leftovers.entities { try engine.layout.remove(file, .entity) }
    for file in leftovers.pages { try engine.layout.remove(file, .page) }
    try engine.layout.catalog.remove(Head.temporaryName)
    engine.deadFiles.forgetAll()
    marks.isStreaming = false
    if try engine.locks.isAlone() { marks.debtors = 1 }
  }

  /// Leaves nothing in the store but its live entities and its catalog, durably. False if a snapshot
  /// still holds dead files. Call it inside `writing`.
  mutating func purge(sweeping: Bool) throws -> Bool {
    guard !isUnrecovered else {
      throw StoreError(
        .diskFull, "The store could not finish a recovery, so its journal cannot be emptied.",
        hint: "Free some disk space and try again.")
    }
    if view.hasFrames { try checkpoint() }
    // Readers must learn of the new head before the frames and pages of the old one go.
    try publish()
    guard try !engine.locks.hasReaders() else { return false }
    if sweeping { try remove(unnamedFiles()) } else { try engine.deadFiles.release(keepingSpares: false) }
    try engine.layout.store.sync("removed entities")
    try engine.layout.catalog.sync("removed pages")
    try engine.journal.wipe()
    try engine.journal.sync("wiped journal")
    return true
  }

  /// Gives up this handle's part in the store. The last handle also marks the journal closed.
  mutating func leave() throws {
    let hasWritten = engine.state.withLock { $0.hasWritten }
    guard try engine.locks.isAlone() else {
      guard hasWritten, try engine.deadFiles.all.isEmpty || !engine.locks.hasReaders() else { return }
      try engine.deadFiles.release(keepingSpares: false)
      marks.debtors = max(marks.debtors, 1) - 1
      return try publish()
    }
    let closedEnd = try engine.journal.header()?.closedEnd
    guard !isUnrecovered, hasWritten || closedEnd != view.journalEnd else { return }
    if !hasWritten, closedEnd != nil, view.journalEnd <= engine.tuning.closedJournalBytes,
      engine.anchor.isKept
    {
      // A command that only read skips the checkpoint. The synced anchor vouches for its audit entries.
      try engine.anchor.write(view, syncing: true)
      return try markJournalClosed()
    }
    try writing { writer in
      guard try writer.purge(sweeping: writer.othersMayHaveLeftFiles) else { return }
      try writer.markJournalClosed()
      writer.marks.debtors = 0
    }
  }

  /// Unsynced: a lost mark costs only a recovery.
  private func markJournalClosed() throws {
    try engine.journal.write(Journal.Header(epoch: view.head.epoch, closedEnd: view.journalEnd))
  }
}

extension Engine {
  /// Removes every dead file and journal copy now, waiting for snapshots that still hold some. A sweep
  /// reads the whole catalog while writers wait, so without `alwaysSweeping` it is made only if another
  /// handle may have left files.
  package func purge(alwaysSweeping: Bool = true) throws {
    try whenReadersHaveLeft { try purgeHoldingLock(alwaysSweeping: alwaysSweeping) }
  }

  /// Runs `attempt` under the transaction lock until it finds no reader in its way.
  func whenReadersHaveLeft(_ attempt: () throws -> Bool) throws {
    let deadline = deadline
    guard try deadline.poll({ try locks.transaction.withLock(until: deadline, attempt) }) else {
      throw StoreError(
        .busy, "A backup, export or scan is still reading the files that were replaced.",
        hint: "Wait until it has ended.")
    }
  }

  /// False if a reader still holds dead files.
  func purgeHoldingLock(alwaysSweeping: Bool) throws -> Bool {
    try withJournal { writer in
      guard try !locks.hasReaders() else { return false }
      var isPurged = false
      try writer.writing { isPurged = try $0.purge(sweeping: alwaysSweeping || $0.othersMayHaveLeftFiles) }
      return isPurged
    }
  }

  /// Closes the handle and wipes its keys. Every commit is durable already, so only audit entries that
  /// could not be written make it fail; other trouble is a warning, and the next opener recovers.
  /// Calls that are still running get `refusal`.
  func close(wait: Duration, refusal: StoreError = .storeClosed) throws {
    let deadline = Deadline(after: wait)
    defer {
      state.withLock { $0.failure = $0.failure ?? refusal }
      try? locks.setPresent(false)
      keys.wipe()
      pages.emptyCache()
      commitSignal.send()
    }
    let logging = Result { try readLog.close(refusing: refusal, in: self, until: deadline) }
    guard (try? requireWritable()) != nil else { return try logging.get() }
    warnIfFails("The store could not be tidied on closing, which its next use will do.") {
      try locks.transaction.amongThreads(until: deadline) {
        try withJournal(until: deadline) { writer in
          // Both under the lock, or two handles closing at once would each leave the work to the other.
          defer {
            state.withLock { $0.failure = $0.failure ?? refusal }
            try? locks.setPresent(false)
          }
          try writer.leave()
        }
      }
    }
    try logging.get()
  }
}
