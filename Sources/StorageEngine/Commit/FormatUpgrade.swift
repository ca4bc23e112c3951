import Primitives

extension JournalWriter {
  /// Moves the store to a later format, rewriting no entity.
  ///
  /// The manifest goes first, so that an older program which opens the store or tries to repair it finds
  /// that it is newer. The head goes next, and stops one that has the store open. The head decides the
  /// format: if it does not follow, the manifest is put back, here or by the recovery.
  mutating func upgrade(toFormat format: Int) throws {
    let old = view.head.format
    guard format > old else { return }
    try writing { writer in
      try writer.requireRecovered(or: "its format cannot change")
      do {
        try Manifest(id: writer.handle.layout.id, format: format).install(
          in: writer.handle.layout.store, purpose: "upgraded manifest")
        try writer.checkpoint(format: format)
      } catch  where !error.has(.syncFailed) {
        do { try writer.matchManifestToHead() } catch { throw StoreError.uncertain(error) }
        throw error
      }
    }
    handle.configuration.onWarning(
      StoreError(
        .formatUpgraded, "The store is now in format \(format), which release 1 of secstore does not open.",
        hint: "Update every program that uses this store."))
  }

  /// Undoes an upgrade that did not reach the head.
  func matchManifestToHead() throws {
    try handle.layout.store.remove(Manifest.repairedName)
    guard let found = try Manifest.readIfIntact(from: handle.layout.store), found.format > view.head.format
    else { return }
    try Manifest(id: found.id, format: view.head.format).install(
      in: handle.layout.store, purpose: "reverted manifest")
  }
}
