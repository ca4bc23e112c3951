import Foundation

extension SecureStore {
  /// Removes a store, its key file and its anchors for good, even if the store is damaged. Returns the
  /// files that it left because the store did not write them.
  ///
  /// It needs the right key, and the store closed everywhere. It throws ``StoreError/Code/keyInUse`` if
  /// another anchored copy of the store needs the key.
  @discardableResult
  public static func destroy(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    throws -> [String]
  {
    let (site, _) = try Site.openDamaged(Location(directory, keyFile: keyFile, options: options))
    defer { site.keys.wipe() }
    let (store, catalog) = (site.layout.store, site.layout.catalog)
    return try site.alone {
      try site.anchor.requireNoCopy(needingGenerationBelow: .max)
      try site.keys.masterKeys.requireWritable()
      // The key and the manifest go last, so that an interrupted call can be repeated.
      try site.layout.removeContents()
      try site.anchor.removeAll()
      try site.keys.masterKeys.destroy()
      try store.remove(Manifest.fileName)
      try catalog.remove(LockFile.fileName)
      let leftInCatalog = try catalog.names().map { "\(Layout.catalogName)/\($0)" }
      if leftInCatalog.isEmpty { try removeEmptied(catalog) }
      let left = try store.names().filter { $0 != Layout.catalogName } + leftInCatalog
      if left.isEmpty { try removeEmptied(store) }
      return left
    }
  }

  /// A mount point, a directory reached by a link, or one whose parent is not ours stays behind empty.
  private static func removeEmptied(_ directory: Directory) throws {
    do { try directory.system.removeDirectory(directory.path) } catch {
      guard ![EBUSY, ENOTDIR, EINVAL, EACCES, EPERM, EROFS, ENOTEMPTY, ENOENT].contains(error.code) else {
        return
      }
      throw StoreError(
        .systemFailure,
        "The store and its key are destroyed, but the empty directory \(directory.path) remains: \(error.text).",
        hint: "Check the disk, then remove the directory.", systemCode: error.code)
    }
  }
}
