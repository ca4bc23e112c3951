import FoundationEssentials
import KeyFile
import Primitives

extension StoreFiles {
  /// Opens a store's key without relying on its manifest or its catalog, for repairing or destroying it.
  /// The head comes too if it is intact. Only a missing catalog directory is made, once the key is known.
  static func openDamaged(_ configuration: Configuration) throws -> (files: StoreFiles, head: Head?) {
    guard !configuration.isReadOnly else { throw StoreError.storeReadOnly }
    let store = try configuration.possiblyDamagedStore()
    let manifestID = try Manifest.readIfIntact(from: store)?.id
    let catalog = try catalogDirectory(of: store)
    var sealed: SealedHead?
    do { sealed = try catalog.map(SealedHead.init) } catch  where error.has(.catalogDamaged) {}

    let ids = try [manifestID, sealed?.storeID, idByFileNames(in: store, configuration)]
    if ids.allSatisfy({ $0 == nil }), let keyFile = configuration.keyFilePath {
      throw wrongKey(keyFile)
    }
    let masterKeys = try openKeys(configuration, forAnyOf: ids)
    let files = try StoreFiles(
      configuration, store: store,
      catalog: catalog ?? Directory.creating(store.path(of: Layout.catalogName), on: store.system),
      masterKeys: masterKeys)
    return (files, try sealed.flatMap { $0.storeID == files.layout.id ? try files.open($0) : nil })
  }

  /// Runs `body` while no other handle has the store open, or can open it.
  func alone<Result>(_ body: (JournalLock) throws -> Result) throws -> Result {
    if let lock = try layout.catalog.status(of: LockFile.fileName), lock.kind != .file {
      try layout.setAside(LockFile.fileName, in: layout.catalog)
    }
    let locks = try LockFile(layout: layout, isReadOnly: false)
    return try locks.journal.withLock(until: Deadline(after: configuration.wait)) {
      guard try locks.isAlone(), try !locks.isOpenReadOnlyElsewhere() else {
        throw StoreError(
          .busy, "The store is open elsewhere, and this needs exclusive access.",
          hint: "Close it everywhere, then try again.")
      }
      return try body(JournalLock(locks))
    }
  }

  /// The named key file's store id, if most of the directory's files bear that store's mark in their names.
  private static func idByFileNames(in store: Directory, _ configuration: Configuration) throws -> UUID? {
    guard configuration.keyFilePath != nil else { return nil }
    let id = try MasterKeys.storeID(configuration.keyContext(for: UUID()))
    let layout = Layout(id: id, store: store, catalog: store)
    var counts = (own: 0, other: 0)
    try store.forEachName { name in
      guard FileID(name: name, .entity) != nil else { return }
      if layout.ownFile(named: name, .entity) == nil { counts.other += 1 } else { counts.own += 1 }
    }
    return counts.own > counts.other ? id : nil
  }
}
