import Foundation

/// Makes a new store and its key.
///
/// The manifest is written first under a pending name and renamed last. So a crash leaves either a whole
/// store, or one that is known to be unfinished, which the next attempt starts again with the same key.
struct Creation {
  let location: Location
  let slot: NewSlot
  let masterKey: Secret?
  /// Where revisions and the audit log go on from, which a restore sets.
  let history: History

  /// `populate` is the first transaction. If anything fails, no store and no key is left behind.
  func run(populate: (Workspace) throws -> Void) throws -> Engine {
    guard !location.options.isReadOnly else { throw StoreError.storeReadOnly }
    try location.checkPlaces(location.keyContext(for: UUID()))
    try location.requireVacant()
    let wasMissing = try Directory.ifPresent(location.storePath, on: location.fileSystem) == nil
    let store = try Directory.creating(location.storePath, on: location.fileSystem)
    let catalog = try Directory.creating(store.path(of: Layout.catalogName), on: location.fileSystem)
    let lock = try LockFile.openOrCreate(in: catalog)
    let deadline = Deadline(after: location.options.wait)
    guard try lock.lock(byte: LockFile.Byte.maintenance.rawValue, .exclusive, until: deadline) else {
      throw StoreError.busy("another creation of it")
    }
    defer { lock.unlock(byte: LockFile.Byte.maintenance.rawValue) }
    // A rival that failed has taken its directories away again.
    guard try lock.status().linkCount > 0 else { return try run(populate: populate) }
    try location.requireVacant()

    let isResumed = try unfinishedID(in: store) != nil
    var site: Site?
    do {
      try makePrivate(store)
      let made = try Site(location, store: store, catalog: catalog, masterKeys: keys(in: store))
      site = made
      return try fill(made, populate: populate)
    } catch {
      // What an earlier attempt left stays until its key has opened, since the pending manifest explains it.
      if site != nil || !isResumed {
        try? undo(site, store: store, catalog: catalog, removingDirectory: wasMissing)
      }
      throw error
    }
  }

  /// A volume that belongs to root keeps its mode, which is what lets this user write to it.
  private func makePrivate(_ store: Directory) throws {
    let status = try store.status()
    if status.isOursToChange {
      if status.permissions != 0o700 { try store.setPermissions(0o700) }
    } else if status.permissions & 0o002 != 0 {
      location.options.onWarning(
        StoreError(
          .permissionDenied, "Every user can remove files from \(store.path), which belongs to another user.",
          hint: "Have its owner restrict it, or keep the store in a directory inside it."))
    }
  }

  private func keys(in store: Directory) throws -> MasterKeys {
    let earlierID = try unfinishedID(in: store)
    if let earlierID, try hasKey(for: earlierID) {
      let context = try location.keyContext(for: earlierID)
      let keys = try MasterKeys.open(context, credentials: slot.credentials)
      let isAsAsked = masterKey.map { keys.key(generation: 1)?.secret.matches($0) == true } ?? true
      guard isAsAsked, keys.slots.map(slot.describes) == [true] else {
        throw StoreError(
          .alreadyExists,
          "An interrupted init left another kind of key at \(context.path), and a key is never replaced.",
          hint: "Run init as before, or remove that file, which no data depends on.")
      }
      try keys.syncDirectory()
      return keys
    }
    let id = earlierID ?? UUID()
    if earlierID == nil {
      try store.remove(Manifest.pendingName)
      try store.create(Manifest.pendingName, holding: Manifest.content(id: id))
    }
    try store.open(Manifest.pendingName, for: .reading).sync("pending manifest content")
    try store.sync("pending manifest name")
    return try MasterKeys.create(location.keyContext(for: id), storeID: id, slot: slot, masterKey: masterKey)
  }

  /// Throws if the system will not let the key file be read, since it may be this store's all the same.
  private func hasKey(for id: UUID) throws -> Bool {
    do { return try MasterKeys.storeID(location.keyContext(for: id)) == id } catch let error as StoreError
      where error.systemCode == nil
    {
      return false
    }
  }

  private func unfinishedID(in store: Directory) throws -> UUID? {
    try Manifest.readIDIfIntact(from: store, named: Manifest.pendingName)
  }

  private func fill(_ site: Site, populate: (Workspace) throws -> Void) throws -> Engine {
    try site.layout.removeContents()
    try site.anchor.remove()
    let totals = Totals(generation: 1, oldestGeneration: 1, keySerial: site.keys.masterKeys.serial)
    let head = history.continued(in: Head(epoch: 1, ledger: Ledger(totals: totals)))
    try site.writeCatalog(head)
    let engine = try Engine.start(site, head: head)
    try engine.transact { workspace in
      try populate(workspace)
      try workspace.log(
        AuditEvent(.storeCreated, details: ["slot": slot.kind.name, "keyImported": "\(masterKey != nil)"]))
    }
    try site.layout.store.rename(Manifest.pendingName, to: Manifest.fileName, replacing: false)
    try site.layout.store.sync("manifest name")
    return engine
  }

  /// Once the manifest is in place others may be using the store, so then it stays. The pending manifest
  /// goes only when all that it explains is durably gone: files or a key without it would block another try.
  private func undo(_ site: Site?, store: Directory, catalog: Directory, removingDirectory: Bool) throws {
    guard try store.status(of: Manifest.fileName) == nil else { return }
    if let site {
      try site.layout.removeContents()
      try? site.anchor.remove()
      try site.keys.masterKeys.destroy()
      try store.sync("abandoned entities")
      try catalog.sync("abandoned catalog")
    } else if let id = try unfinishedID(in: store) {
      do {
        guard try !hasKey(for: id) else { return }
        try Directory(location.keyContext(for: id).path.parentPath, on: store.system).sync("abandoned key")
      } catch  where error.isErrno(ENOENT, ENOTDIR, EACCES, EROFS, EINVAL, ELOOP, ENAMETOOLONG) {
        // No key can have been written there.
      }
    }
    try store.remove(Manifest.pendingName)
    try catalog.remove(LockFile.fileName)
    try location.fileSystem.removeDirectory(catalog.path)
    if removingDirectory { try location.fileSystem.removeDirectory(store.path) }
  }
}
