import Foundation

extension Engine {
  static func open(_ location: Location) throws -> Engine {
    let (site, head) = try Site.open(location)
    let engine = try start(site, head: head)
    do {
      if engine.options.schemaVersion != nil { try engine.read(engine.requireKnownSchema) }
    } catch {
      try? engine.close(wait: engine.options.wait)
      throw error
    }
    return engine
  }

  /// Joins the store: checks it against the anchor, and recovers it if it was not closed.
  static func start(_ site: Site, head: Head) throws -> Engine {
    let deadline = Deadline(after: site.options.wait)
    repeat {
      if !site.options.isReadOnly { try site.unshareFiles(until: deadline) }
      let engine = try Engine(site, head: head)
      let hasJoined = try engine.locks.journal.withLock(until: deadline) {
        // Another opener may have replaced them while this one waited.
        guard try engine.locks.hasItsName(), try engine.journal.hasItsName() else { return false }
        try engine.join()
        return true
      }
      if hasJoined { return engine }
    } while !deadline.hasPassed
    throw StoreError.busy("another opening of it")
  }

  private func join() throws {
    let (view, header) = try load()
    let isAnchorCurrent = try anchor.check(view.ledger)
    let seen = try locks.marks()
    let isAlone = try locks.isAlone()
    let isClean = header?.closedEnd == view.journalEnd
    var marks = try seen ?? locks.assumedMarks()
    if isAlone { marks = Marks(activity: marks.activity == .syncFailed ? .syncFailed : .idle) }
    try locks.setPresent(true)
    if !options.isReadOnly {
      warnIfFails("Rollback protection is off until the store is opened again.") {
        try anchor.keepIfPossible(totals: view.head.ledger.totals)
      }
      warnIfFails("Other users may be able to read the store's sealed files.") { try tightenIfLoosened() }
    }
    var writer = JournalWriter(engine: self, view: view, marks: marks)
    try writer.settle(
      needsRecovery: !isClean && (isAlone || marks.activity != .idle || !marks.isAt(view)), seen: seen)
    // Only now is every frame known to be durable, and an anchor must never lead.
    if !isAnchorCurrent && !writer.isUnrecovered {
      warnIfFails("The anchor lags behind.") { try anchor.write(writer.view) }
    }
  }

  /// Copying a store often loosens its modes. The directories go last, as the sign that the rest is done.
  /// A volume that belongs to root keeps its mode, which is what lets this user write to it.
  private func tightenIfLoosened() throws {
    let directories = try [layout.catalog] + (layout.store.status().isOursToChange ? [layout.store] : [])
    let modes = try directories.map { try $0.status() } + [layout.store.status(of: Manifest.fileName)]
    guard modes.contains(where: { ($0?.permissions ?? 0) & 0o077 != 0 }) else { return }
    for directory in [layout.catalog, layout.store] { try tightenFiles(in: directory) }
    for directory in directories {
      let permissions = try directory.status().permissions
      if permissions & 0o077 != 0 { try directory.setPermissions(permissions & 0o700) }
    }
  }

  private func tightenFiles(in directory: Directory) throws {
    var names: [String] = []
    try directory.forEachName { if layout.isOwn($0, in: directory) { names.append($0) } }
    for name in names {
      guard let status = try directory.status(of: name), status.kind == .file, status.permissions & 0o077 != 0
      else { continue }
      try directory.openIfPresent(name, for: .reading)?.setPermissions(status.permissions & 0o600)
    }
  }
}
