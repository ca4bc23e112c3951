import Primitives

/// Removes what the store no longer needs: after an erasure or a rotation, after a transaction that died, and
/// when a handle closes.
struct Cleanup {
  private let handle: Handle

  init(_ handle: Handle) { self.handle = handle }

  // MARK: Purging

  /// Removes every dead file and journal copy now, waiting for readers that still hold some. A sweep reads
  /// the whole catalog while writers wait, so without `alwaysSweeping` it is made only if another handle may
  /// have left files.
  func purge(alwaysSweeping: Bool) throws {
    try whenReadersHaveLeft { try tryToPurge($0, alwaysSweeping: alwaysSweeping) }
  }

  private func whenReadersHaveLeft(_ attempt: (Committer) throws -> Bool) throws {
    guard try handle.deadline.poll({ try handle.withWriteLock(attempt) }) else {
      throw StoreError(
        .busy, "A long read still uses the files that were replaced.",
        hint: "Wait until it has ended.")
    }
  }

  /// False if a reader still holds dead files.
  private func tryToPurge(_: Committer, alwaysSweeping: Bool) throws -> Bool {
    handle.checkpointPreparer.wait()
    return try handle.withJournal { writer in
      guard try !handle.locks.hasReaders() else { return false }
      var isPurged = false
      try writer.writing { isPurged = try purge(with: &$0, alwaysSweeping: alwaysSweeping) }
      return isPurged
    }
  }

  /// Leaves nothing in the store but its live entities and its catalog, durably. False if a reader still
  /// holds dead files. Under the busy mark, this handle counts as one of the untidy ones.
  private func purge(with writer: inout JournalWriter, alwaysSweeping: Bool) throws -> Bool {
    writer.assertBusy()
    let sweeps = alwaysSweeping || writer.shared.untidyHandles != 1 || writer.shared.isStreaming
    try writer.requireRecovered(or: "its journal cannot be emptied")
    handle.checkpointPreparer.abandonIfOvertaken(for: writer)
    if writer.view.hasFrames { try writer.checkpoint() }
    // Readers must learn of the new head before the frames and pages of the old one go.
    try writer.publish()
    guard try !handle.locks.hasReaders() else { return false }
    if sweeps {
      try remove(Leftovers(in: handle.layout, of: writer.view, holding: writer.lock), with: &writer)
    } else {
      try handle.deadFiles.release(keepingSpares: false, holding: writer.lock)
    }
    try handle.layout.store.fsync("removed entities")
    try handle.layout.catalog.fsync("removed pages")
    try handle.journal.wipe()
    try handle.journal.fsync("wiped journal")
    return true
  }

  func remove(_ leftovers: Leftovers, with writer: inout JournalWriter) throws {
    for file in leftovers.entities { try handle.layout.remove(file, .entity) }
    for file in leftovers.pages { try handle.layout.remove(file, .page) }
    try handle.layout.catalog.remove(Head.temporaryName)
    handle.deadFiles.forgetAll()
    writer.shared.isStreaming = false
    if try handle.locks.isAlone() { writer.shared.untidyHandles = 1 }
  }

  /// For the next holder of the transaction lock, after a transaction died while it was writing files.
  func removeAbandonedFiles(with writer: inout JournalWriter) throws {
    handle.locks.transaction.assertHeld()
    if writer.shared.isStreaming, !writer.isUnrecovered, try !handle.locks.hasReaders() {
      handle.warnIfFails("The files of an unfinished transaction remain.") {
        try writer.writing {
          try remove(Leftovers(in: handle.layout, of: $0.view, holding: $0.lock), with: &$0)
        }
      }
    }
    guard writer.shared.isStreaming else { return }
    // Counting the dead handle makes the last one to close sweep.
    writer.shared.isStreaming = false
    writer.shared.untidyHandles &+= 1
    try writer.publish()
  }

  // MARK: Erasure

  // An erasure commits a note that its clean-up is owed. The note goes only when that is done, so a failure
  // or a crash leaves the work to the next writer.

  func finishErasure() throws {
    do { try whenReadersHaveLeft(tryToFinishErasure) } catch {
      throw StoreError(error).preceded(
        by:
          "The erasure is committed, but copies of what it erased remain in the store until it is repeated or "
          + "the store is next changed.")
    }
    warnOfDroppedFiles()
  }

  /// False if a reader still holds the files.
  func tryToFinishErasure(_ committer: Committer) throws -> Bool {
    guard try handle.currentView().catalog.owesCleanUp() else { return true }
    guard try tryToPurge(committer, alwaysSweeping: true) else { return false }
    handle.warnIfFails("The erasure is complete, but the next change will repeat its clean-up.") {
      try Cancellation.ignoringAll {
        try committer.run { transaction in
          // Keeps the journal empty.
          transaction.draft.needsCheckpoint = true
          try transaction.catalog.items(withPrefix: Catalog.owedCleanUpKey).each {
            try transaction.setValue(nil, for: $0.key)
          }
        }
      }
    }
    return true
  }

  /// An erasure cannot tell what a file that a repair set aside holds.
  private func warnOfDroppedFiles() {
    handle.warnIfFails("Files that a repair set aside may remain, and hold what was erased.") {
      var hasAny = false
      try handle.layout.store.forEachName { if $0.hasSuffix(Layout.setAsideSuffix) { hasAny = true } }
      guard hasAny else { return }
      handle.configuration.onWarning(
        StoreError(
          .droppedFilesRemain,
          "Files that a repair set aside remain in the store, and may hold what was erased.",
          hint: "Delete the files that end in \(Layout.setAsideSuffix).", remedies: [.verify]))
    }
  }

  // MARK: Closing

  func close(until deadline: Deadline, refusing refusal: StoreError) {
    // A caller who would wait for no other process still gives this handle's own thread a moment.
    let grace = Deadline(after: .milliseconds(500))
    func awaitPreparer() -> Bool { [deadline, grace].contains(where: handle.checkpointPreparer.wait) }
    func withdraw() {
      handle.state.withLock { $0.failure = $0.failure ?? refusal }
      try? handle.locks.setPresent(false)
    }
    defer {
      withdraw()
      _ = awaitPreparer()
      handle.keys.wipe()
      handle.pages.emptyCache()
      handle.commitSignal.send()
    }
    guard handle.isWritable else { return }
    handle.warnIfFails("The store could not be cleaned up on closing. Its next use will do that.") {
      try handle.locks.transaction.amongThreads(until: deadline) {
        guard awaitPreparer() else { throw StoreError.busy("a checkpoint") }
        try handle.withJournal(until: deadline) { writer in
          // Under the lock, or two handles closing at once would each leave the work to the other.
          defer { withdraw() }
          try handle.locks.isAlone() ? leaveAsLast(&writer) : leave(&writer)
        }
      }
    }
  }

  private func leave(_ writer: inout JournalWriter) throws {
    handle.checkpointPreparer.abandonIfOvertaken(for: writer)
    // Or else short-lived handles would each prepare a checkpoint, and none complete it.
    if handle.checkpointPreparer.isUnderWay, !writer.isUnrecovered {
      try writer.writing { try $0.checkpoint() }
    }
    guard handle.state.withLock({ $0.hasWritten }),
      try handle.deadFiles.all.isEmpty || !handle.locks.hasReaders()
    else { return }
    try handle.deadFiles.release(keepingSpares: false, holding: writer.lock)
    writer.shared.untidyHandles = max(writer.shared.untidyHandles, 1) - 1
    try writer.publish()
  }

  private func leaveAsLast(_ writer: inout JournalWriter) throws {
    let hasWritten = handle.state.withLock { $0.hasWritten }
    let closedEnd = try handle.journal.header()?.closedEnd
    guard !writer.isUnrecovered, hasWritten || closedEnd != writer.view.journalEnd else { return }
    if !hasWritten, closedEnd != nil, writer.view.journalEnd <= handle.tuning.closedJournalBytes,
      handle.anchor.isKept
    {
      // A command that only read skips the checkpoint. The durable anchor vouches for its audit entries.
      try handle.anchor.write(writer.view, fsyncing: true, holding: writer.lock)
      return try markJournalClosed(with: writer)
    }
    try writer.writing { writer in
      guard try purge(with: &writer, alwaysSweeping: false) else { return }
      try markJournalClosed(with: writer)
      writer.shared.untidyHandles = 0
    }
  }

  /// Without an fsync: a lost mark costs only a recovery.
  private func markJournalClosed(with writer: JournalWriter) throws {
    try handle.journal.write(Journal.Header(epoch: writer.view.head.epoch, closedEnd: writer.view.journalEnd))
  }
}
