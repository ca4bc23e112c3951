import Foundation

extension Engine {
  /// Runs `body` as the store's one transaction, and commits what it did.
  package func transact<Result>(waiting wait: Duration? = nil, _ body: (Workspace) throws -> Result) throws
    -> Result
  {
    try requireWritable()
    let deadline = wait.map(Deadline.init) ?? deadline
    return try locks.transaction.withLock(until: deadline) { try transactHoldingLock(body) }
  }

  /// Afterwards it finishes an earlier erasure whose clean-up is still owed.
  func transactHoldingLock<Result>(_ body: (Workspace) throws -> Result) throws -> Result {
    let (result, owesCleanUp) = try runTransaction { workspace in
      let owesCleanUp = try workspace.view.catalog.owesCleanUp()
      return (try body(workspace), owesCleanUp)
    }
    if owesCleanUp {
      warnIfFails("Copies of what was erased earlier remain in the store.") {
        _ = try finishErasureHoldingLock()
      }
    }
    return result
  }

  func runTransaction<Result>(_ body: (Workspace) throws -> Result) throws -> Result {
    let workspace = Workspace(engine: self, view: try viewForTransaction())
    locks.setInTransaction(true)
    defer { locks.setInTransaction(false) }
    let result: Result
    do {
      result = try body(workspace)
      if let failure = workspace.failure { throw failure }
    } catch {
      discard(workspace.draft)
      throw error
    }
    try commit(&workspace.draft)
    return result
  }

  private func viewForTransaction() throws -> View {
    let marks = try locks.marks()
    if let marks, marks.activity == .idle, !marks.isStreaming { return try currentView(given: marks) }
    // A dead writer may have left a frame that nobody has seen yet, or a transaction's files.
    return try withJournal { writer in
      if writer.marks.isStreaming, !writer.isUnrecovered, try !locks.hasReaders() {
        warnIfFails("The files of an unfinished transaction remain.") {
          try writer.writing { try $0.remove($0.unnamedFiles()) }
        }
      }
      if writer.marks.isStreaming {
        writer.marks.isStreaming = false
        writer.marks.debtors &+= 1
        try writer.publish()
      }
      return writer.view
    }
  }

  /// Commits audit entries by themselves. It does not wait for another transaction.
  func log(_ events: [AuditEvent], until deadline: Deadline? = nil) throws {
    try requireWritable()
    let draft = try Draft(logging: events, in: self)
    guard !draft.isEmpty else { return }
    try withJournal(until: deadline) { writer in
      try writer.writing(makesFiles: false) { try $0.append(draft) }
      writer.tidy()
    }
  }

  private func commit(_ draft: inout Draft) throws {
    guard !draft.isEmpty else { return discard(draft) }
    let isLarge =
      draft.needsCheckpoint || draft.spilled != nil || draft.changes.byteCount > tuning.largeCommitBytes
    var mayHaveCommitted = false
    do {
      if isLarge || draft.stream != nil {
        try draft.streamFiles(in: self)
        try draft.stream?.finish()
        try syncStreamedFiles(of: draft)
      }
      try Cancellation.check()
      try withJournal { [draft] writer in
        let before = writer.view.ledger.commit
        do { try writer.commit(draft, isLarge: isLarge) } catch {
          mayHaveCommitted = error.has(.syncFailed) || writer.view.ledger.commit != before
          throw error
        }
      }
    } catch {
      if !mayHaveCommitted { discard(draft) }
      throw error
    }
  }

  /// Outside the journal lock, so that readers' audit entries do not wait for it.
  private func syncStreamedFiles(of draft: Draft) throws {
    do {
      try layout.sync(
        entities: draft.stream?.files ?? [], pages: [], oneByOneUpTo: tuning.syncOneByOneLimit,
        purpose: "streamed")
    } catch  where error.has(.syncFailed) {
      // The failure may belong to files that earlier commits wrote, which a recovery writes anew.
      try? withJournal { try $0.writing { _ in throw error } }
      throw error
    }
  }

  /// If this fails the streaming mark stays, and the next transaction sweeps.
  private func discard(_ draft: Draft) {
    guard let stream = draft.stream else { return }
    try? stream.finish()
    warnIfFails("The files of an unfinished transaction remain.") {
      for file in stream.files { try layout.remove(file, .entity) }
      for file in draft.spillPages { try layout.remove(file.id, .page) }
      try withJournal { writer in
        writer.marks.isStreaming = false
        try writer.publish()
      }
    }
  }
}

extension JournalWriter {
  fileprivate mutating func commit(_ draft: Draft, isLarge: Bool) throws {
    try writing { writer in
      if !isLarge {
        try writer.append(draft)
      } else if writer.isUnrecovered {
        throw StoreError(
          .diskFull, "The store could not finish a recovery, so it takes only small changes.",
          hint: "Free some disk space and try again.")
      } else {
        try writer.checkpoint(committing: draft)
      }
      if draft.stream != nil { writer.marks.isStreaming = false }
    }
    engine.locks.setInTransaction(false)
    engine.pages.forget(draft.spillPages)
    engine.deadFiles.add(draft.deadFiles + draft.spillPages)
    tidy()
  }

  fileprivate mutating func tidy() {
    checkpointIfFull()
    engine.warnIfFails("Replaced files remain for now.") { try releaseDeadFiles() }
  }
}
