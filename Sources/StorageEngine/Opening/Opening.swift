import Primitives

/// Turns a store's files into a handle.
enum Opening {
  static func open(_ configuration: Configuration) throws -> Handle {
    let (files, head) = try StoreFiles.open(configuration)
    return try join(files, head: head)
  }

  /// Joins the other handles: checks the store against its anchor, and recovers it if it was not closed.
  static func join(_ files: StoreFiles, head: Head) throws -> Handle {
    let deadline = Deadline(after: files.configuration.wait)
    repeat {
      if !files.configuration.isReadOnly { try files.unshareFiles(until: deadline) }
      let handle = try Handle(files, head: head)
      let hasJoined = try handle.locks.journal.withLock(until: deadline) {
        // Another opener may have replaced them while this one waited.
        guard try handle.locks.hasItsName(), try handle.journal.hasItsName() else { return false }
        try join(handle, opened: files)
        return true
      }
      if hasJoined { return handle }
    } while !deadline.hasPassed
    throw StoreError.busy("another opening of it")
  }

  private static func join(_ handle: Handle, opened files: StoreFiles) throws {
    let (recovery, layout, lock) = (Recovery(handle), handle.layout, JournalLock(handle.locks))
    let loaded = try recovery.load(after: handle.state.withLock { $0.view })
    let view = loaded.view
    if let format = files.manifestFormat, format != view.head.format {
      // Read again, since an upgrade may have run since the first look.
      try Manifest(readingFrom: layout.store).check(
        against: view.head, of: layout, mayBeUpgrading: !loaded.isClosed)
    }
    let isAnchorCurrent = try handle.anchor.check(view.ledger, holding: lock)
    let (seen, isAlone) = (try handle.locks.sharedState(), try handle.locks.isAlone())
    var shared = try seen ?? handle.locks.assumedState()
    if isAlone { shared = SharedState(activity: shared.activity == .fsyncFailed ? .fsyncFailed : .idle) }
    try handle.locks.setPresent(true)
    handle.state.withLock { $0.viewOnJoining = view }
    if !handle.configuration.isReadOnly {
      handle.warnIfFails("Rollback protection is off until the store is opened again.") {
        try handle.anchor.keepIfPossible(totals: view.head.ledger.totals, holding: lock)
      }
      handle.warnIfFails("Other users may be able to read the store's encrypted files.") {
        try tightenIfLoosened(layout)
      }
    }
    let writer = try recovery.adopt(loaded, seen: seen, shared: shared, isFirstToOpen: isAlone)
    // Only now is every frame known to be durable, and the anchor must never be newer than the store.
    if !isAnchorCurrent && !writer.isUnrecovered {
      handle.warnIfFails("The rollback anchor could not be updated.") {
        try handle.anchor.write(writer.view, holding: lock)
      }
    }
  }

  /// Copying a store often loosens its modes. The directories go last, as the sign that the rest is done.
  /// A volume that belongs to root keeps its mode, which is what lets this user write to it.
  private static func tightenIfLoosened(_ layout: Layout) throws {
    let directories = try [layout.catalog] + (layout.store.status().isOursToChange ? [layout.store] : [])
    let modes = try directories.map { try $0.status() } + [layout.store.status(of: Manifest.fileName)]
    guard modes.contains(where: { ($0?.permissions ?? 0) & 0o077 != 0 }) else { return }
    for directory in [layout.catalog, layout.store] { try tightenFiles(in: directory, of: layout) }
    for directory in directories {
      let permissions = try directory.status().permissions
      if permissions & 0o077 != 0 { try directory.setPermissions(permissions & 0o700) }
    }
  }

  private static func tightenFiles(in directory: Directory, of layout: Layout) throws {
    var names: [String] = []
    try directory.forEachName { if layout.isOwn($0, in: directory) { names.append($0) } }
    for name in names {
      guard let status = try directory.status(of: name), status.kind == .file, status.permissions & 0o077 != 0
      else { continue }
      try directory.openIfPresent(name, for: .reading)?.setPermissions(status.permissions & 0o600)
    }
  }
}
