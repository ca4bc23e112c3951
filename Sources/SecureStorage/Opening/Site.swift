import Foundation

/// A store's directories together with its opened key file: all that exists before the catalog is read.
struct Site: Sendable {
  let options: StoreOptions
  let layout: Layout
  let keys: KeyCache
  let keyFilePath: String
  let stateDirectoryPath: String
  let anchor: Anchor
  let deadFiles: DeadFiles
  let pages: PageFiles

  init(_ location: Location, store: Directory, catalog: Directory, masterKeys: MasterKeys) throws {
    options = location.options
    layout = Layout(id: masterKeys.storeID, store: store, catalog: catalog)
    keys = KeyCache(masterKeys)
    keyFilePath = try location.keyContext(for: layout.id).path
    stateDirectoryPath = options.stateDirectory?.absolutePath ?? keyFilePath.parentPath
    anchor = Anchor(directoryPath: stateDirectoryPath, layout: layout, keys: keys)
    deadFiles = DeadFiles(layout: layout, spareLimit: options.tuning.spareBytes)
    pages = PageFiles(
      layout: layout, keys: keys, deadFiles: deadFiles, cacheBytes: options.tuning.pageCacheBytes)
  }

  /// Finds the store and proves that the key is its own. It writes nothing.
  static func open(_ location: Location) throws -> (site: Site, head: Head) {
    let store = try location.existingStore()
    let id = try Manifest.readID(from: store)
    let catalog = try catalogDirectory(of: store)
    let sealed = Result { try SealedHead(readingFrom: catalog.orDamaged(in: store)) }
    let masterKeys = try openKeys(location, forAnyOf: [id, try? sealed.get().storeID])
    let site = try Site(location, store: store, catalog: catalog.orDamaged(in: store), masterKeys: masterKeys)
    guard try sealed.get().storeID == masterKeys.storeID else { throw SealedHead.damaged }
    let head = try site.open(sealed.get())
    guard id == masterKeys.storeID else {
      throw StoreError.catalogDamaged("The id in \(store.path(of: Manifest.fileName)) was altered.")
    }
    return (site, head)
  }

  static func catalogDirectory(of store: Directory) throws -> Directory? {
    do { return try Directory(store.path(of: Layout.catalogName), on: store.system) } catch
      where error.isErrno(ENOENT, ENOTDIR)
    { return nil }
  }

  /// The manifest and the head both hold the id, so that an altered one is not taken for a wrong key.
  static func openKeys(_ location: Location, forAnyOf candidates: [UUID?]) throws -> MasterKeys {
    let ids = candidates.compactMap { $0 }
    var firstFailure: (any Error)?
    for id in ids {
      let context = try location.keyContext(for: id)
      do {
        try location.checkPlaces(context)
        guard ids.contains(try MasterKeys.storeID(context)) else { throw wrongKey(context.path) }
        return try MasterKeys.open(context, credentials: location.options.credentials)
      } catch  where error.has(.keyMissing) {
        firstFailure = firstFailure ?? error
      }
    }
    throw firstFailure
      ?? StoreError(
        .keyMissing, "Nothing in \(location.storePath) tells which key is its own.",
        hint: "Name the key file with --key-file.")
  }

  func open(_ sealed: SealedHead) throws -> Head {
    guard let head = try sealed.open(with: keys.master(sealed.generation)) else {
      throw Self.wrongKey(keyFilePath)
    }
    return head
  }

  static func wrongKey(_ path: String) -> StoreError {
    StoreError(
      .wrongKey, "The key file \(path) is the wrong key: it belongs to another store.",
      hint: "Name this store's own key file with --key-file.")
  }

  /// Writes a catalog around pages that are synced already. Until its head is in place there is none.
  func writeCatalog(_ head: Head) throws {
    try Journal.create(in: layout, epoch: head.epoch, restingSize: options.tuning.journalRestingBytes)
    try layout.catalog.install(
      head.sealed(storeID: layout.id, keys: keys), as: Head.fileName, via: Head.temporaryName,
      replacing: true,
      purpose: "first head")
  }
}

extension Directory? {
  fileprivate func orDamaged(in store: Directory) throws -> Directory {
    guard let self else {
      throw StoreError.catalogDamaged("The directory \(store.path(of: Layout.catalogName)) is missing.")
    }
    return self
  }
}
