import Foundation

extension Site {
  /// Opens a store's key without relying on its manifest or its catalog, for repairing or destroying it.
  /// The head comes too if it is sound. Only a missing catalog directory is made, once the key is known.
  static func openDamaged(_ location: Location) throws -> (site: Site, head: Head?) {
    guard !location.options.isReadOnly else { throw StoreError.storeReadOnly }
    let store = try location.possiblyDamagedStore()
    let manifestID = try Manifest.readIDIfIntact(from: store)
    let catalog = try catalogDirectory(of: store)
    var sealed: SealedHead?
    do { sealed = try catalog.map(SealedHead.init) } catch  where error.has(.catalogDamaged) {}

    let ids = try [manifestID, sealed?.storeID, idByFileNames(in: store, location)]
    if ids.allSatisfy({ $0 == nil }), let keyFile = location.keyFile {
      throw wrongKey(keyFile.path)
    }
    let masterKeys = try openKeys(location, forAnyOf: ids)
    let site = try Site(
      location, store: store,
      catalog: catalog ?? Directory.creating(store.path(of: Layout.catalogName), on: store.system),
      masterKeys: masterKeys)
    return (site, try sealed.flatMap { $0.storeID == site.layout.id ? try site.open($0) : nil })
  }

  /// Runs `body` while no other handle has the store open, or can open it.
  func alone<Result>(_ body: () throws -> Result) throws -> Result {
    if let lock = try layout.catalog.status(of: LockFile.fileName), lock.kind != .file {
      try layout.setAside(LockFile.fileName, in: layout.catalog)
    }
    let locks = try LockFile(layout: layout, isReadOnly: false)
    return try locks.journal.withLock(until: Deadline(after: options.wait)) {
      guard try locks.isAlone(), try !locks.isOpenReadOnlyElsewhere() else {
        throw StoreError(
          .busy, "The store is open elsewhere, and this needs it alone.",
          hint: "Close it everywhere, then try again.")
      }
      return try body()
    }
  }

  /// The named key file's store id, if most of the directory's files bear that store's mark in their names.
  private static func idByFileNames(in store: Directory, _ location: Location) throws -> UUID? {
    guard location.keyFile != nil else { return nil }
    let id = try MasterKeys.storeID(location.keyContext(for: UUID()))
    let layout = Layout(id: id, store: store, catalog: store)
    var counts = (own: 0, other: 0)
    try store.forEachName { name in
      guard FileID(name: name, .entity) != nil else { return }
      if layout.ownFile(named: name, .entity) == nil { counts.other += 1 } else { counts.own += 1 }
    }
    return counts.own > counts.other ? id : nil
  }
}
