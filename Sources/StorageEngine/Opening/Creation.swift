import FoundationEssentials
import Glibc
import KeyFile
import Primitives

/// Makes a new store and its key.
///
/// The manifest is written first under a pending name and renamed last. So a crash leaves either a whole
/// store, or one that is known to be unfinished, which the next attempt starts again with the same key.
struct Creation {
  let configuration: Configuration
  let slot: NewSlot
  let masterKey: Secret?
  /// Where revisions and the audit log go on from, which a restore sets.
  let position: StorePosition

  /// `populate` is the first transaction. If anything fails, no store and no key is left behind.
  func run(populate: (WriteTransaction) throws -> Void) throws -> Handle {
    guard !configuration.isReadOnly else { throw StoreError.storeReadOnly }
    try configuration.checkPlaces(configuration.keyContext(for: UUID()))
    try configuration.requireVacant()
    let wasMissing = try Directory.ifPresent(configuration.storePath, on: configuration.fileSystem) == nil
    let store = try Directory.creating(configuration.storePath, on: configuration.fileSystem)
    let catalog = try Directory.creating(store.path(of: Layout.catalogName), on: configuration.fileSystem)
    let lock = try LockFile.openOrCreate(in: catalog)
    let deadline = Deadline(after: configuration.wait)
    guard try lock.lock(byte: LockFile.Byte.maintenance.rawValue, .exclusive, until: deadline) else {
      throw StoreError.busy("another creation of it")
    }
    defer { lock.unlock(byte: LockFile.Byte.maintenance.rawValue) }
    // A rival that failed has taken its directories away again.
    guard try lock.status().linkCount > 0 else { return try run(populate: populate) }
    try configuration.requireVacant()

    let isResumed = try unfinishedID(in: store) != nil
    var files: StoreFiles?
    do {
      try makePrivate(store)
      let made = try StoreFiles(configuration, store: store, catalog: catalog, masterKeys: keys(in: store))
      files = made
      return try fill(made, populate: populate)
    } catch {
      // What an earlier attempt left stays until its key has opened, since the pending manifest explains it.
      if files != nil || !isResumed {
        try? undo(files, store: store, catalog: catalog, removingDirectory: wasMissing)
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
      configuration.onWarning(
        StoreError(
          .permissionDenied, "Every user can remove files from \(store.path), which belongs to another user.",
          hint: "Have its owner restrict it, or keep the store in a directory inside it."))
    }
  }

  private func keys(in store: Directory) throws -> MasterKeys {
    let earlierID = try unfinishedID(in: store)
    if let earlierID, try hasKey(for: earlierID) {
      let context = try configuration.keyContext(for: earlierID)
      let keys = try MasterKeys.open(context, credentials: slot.credentials)
      let isAsAsked = masterKey.map { keys.key(generation: 1)?.secret.matches($0) == true } ?? true
      guard isAsAsked, keys.slots.map(slot.describes) == [true] else {
        throw StoreError(
          .alreadyExists,
          "An interrupted init left another kind of key at \(context.path), and a key is never replaced.",
          hint: "Run init as before, or remove that file, which no data depends on.")
      }
      try keys.fsyncDirectory()
      return keys
    }
    let id = earlierID ?? UUID()
    let manifest = Manifest(id: id, format: position.format)
    if earlierID == nil {
      try store.remove(Manifest.pendingName)
      try store.create(Manifest.pendingName, holding: manifest.content)
      try store.open(Manifest.pendingName, for: .reading).fsync("pending manifest content")
      try store.fsync("pending manifest name")
    } else {
      // If its fsync failed, Linux has forgotten to write it, and another fsync would not.
      try replacePendingManifest(by: manifest, in: store)
    }
    return try MasterKeys.create(
      configuration.keyContext(for: id), storeID: id, slot: slot, masterKey: masterKey)
  }

  /// Throws if the system will not let the key file be read, since it may be this store's all the same.
  private func hasKey(for id: UUID) throws -> Bool {
    do { return try MasterKeys.storeID(configuration.keyContext(for: id)) == id } catch let error
      as StoreError
      where error.systemCode == nil
    {
      return false
    }
  }

  private func replacePendingManifest(by manifest: Manifest, in store: Directory) throws {
    try store.install(
      manifest.content, as: Manifest.pendingName, via: Manifest.repairedName, replacing: true,
      purpose: "replaced pending manifest")
  }

  private func unfinishedID(in store: Directory) throws -> UUID? {
    try Manifest.readIfIntact(from: store, named: Manifest.pendingName)?.id
  }

  private func fill(_ files: StoreFiles, populate: (WriteTransaction) throws -> Void) throws -> Handle {
    try files.layout.removeContents()
    try files.anchor.remove()
    let manifest = Manifest(id: files.layout.id, format: position.format)
    if try Manifest(readingFrom: files.layout.store, named: Manifest.pendingName) != manifest {
      // An earlier attempt was to make a store of another format.
      try replacePendingManifest(by: manifest, in: files.layout.store)
    }
    let totals = Totals(generation: 1, oldestGeneration: 1, keySerial: files.keys.masterKeys.serial)
    let head = position.firstHead(totals: totals)
    try files.writeCatalog(head)
    let handle = try Opening.join(files, head: head)
    try Database(handle: handle).write(populate)
    try files.layout.store.rename(Manifest.pendingName, to: Manifest.fileName, replacing: false)
    try files.layout.store.fsync("manifest name")
    return handle
  }

  /// Once the manifest is in place others may be using the store, so then it stays. The pending manifest
  /// goes only when all that it explains is durably gone: files or a key without it would block another try.
  private func undo(_ files: StoreFiles?, store: Directory, catalog: Directory, removingDirectory: Bool)
    throws
  {
    guard try store.status(of: Manifest.fileName) == nil else { return }
    if let files {
      try files.layout.removeContents()
      try? files.anchor.remove()
      try files.keys.masterKeys.destroy()
      try store.fsync("abandoned entities")
      try catalog.fsync("abandoned catalog")
    } else if let id = try unfinishedID(in: store) {
      do {
        guard try !hasKey(for: id) else { return }
        try Directory(configuration.keyContext(for: id).path.parentPath, on: store.system).fsync(
          "abandoned key")
      } catch  where error.isErrno(ENOENT, ENOTDIR, EACCES, EROFS, EINVAL, ELOOP, ENAMETOOLONG) {
        // No key can have been written there.
      }
    }
    try store.remove(Manifest.pendingName)
    try catalog.remove(LockFile.fileName)
    try configuration.fileSystem.removeDirectory(catalog.path)
    if removingDirectory { try configuration.fileSystem.removeDirectory(store.path) }
  }
}
