import Glibc
import KeyFile
import Primitives

enum Destruction {
  /// Returns the foreign files that it left.
  static func run(_ configuration: Configuration, after check: (any EntityReader) throws -> Void) throws
    -> [String]
  {
    let (files, head) = try StoreFiles.openDamaged(configuration)
    defer { files.keys.wipe() }
    let (store, catalog) = (files.layout.store, files.layout.catalog)
    return try files.alone { lock in
      do { try head.map { try check(contents(of: files, head: $0, holding: lock)) } } catch
        where error.has(.catalogDamaged)
      {}
      try files.anchor.requireNoCopy(needingGenerationBelow: .max)
      try files.keys.masterKeys.requireWritable()
      // The key and the manifest go last, so that an interrupted call can be repeated.
      try files.layout.removeContents()
      try files.anchor.removeAll()
      try files.keys.masterKeys.destroy()
      try store.remove(Manifest.fileName)
      try catalog.remove(LockFile.fileName)
      let leftInCatalog = try catalog.names().map { "\(Layout.catalogName)/\($0)" }
      if leftInCatalog.isEmpty { try removeEmptied(catalog) }
      let left = try store.names().filter { $0 != Layout.catalogName } + leftInCatalog
      if left.isEmpty { try removeEmptied(store) }
      return left
    }
  }

  private static func contents(of files: StoreFiles, head: Head, holding lock: JournalLock) throws
    -> FoundEntities
  {
    let journal = try Journal(layout: files.layout, keys: files.keys, access: .reading, restingSize: 0)
    let (view, _) = try Recovery.load(
      after: View(head: head, pages: files.pages), journal: journal, keys: files.keys, layout: files.layout,
      holding: lock)
    return FoundEntities(catalog: view.catalog, totals: view.ledger.totals, files: files.entities)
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
