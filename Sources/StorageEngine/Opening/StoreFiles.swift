import FoundationEssentials
import Glibc
import KeyFile
import Primitives

/// A store's directories together with its opened key file: all that exists before the catalog is read.
struct StoreFiles: Sendable {
  let configuration: Configuration
  let layout: Layout
  let paths: StorePaths
  let keys: KeyCache
  let anchor: Anchor
  let deadFiles: DeadFiles
  let fileWriter: FileWriter
  let entities: EntityFiles
  let pages: PageFiles
  /// What the manifest said, if it was read.
  private(set) var manifestFormat: Int?

  init(_ configuration: Configuration, store: Directory, catalog: Directory, masterKeys: MasterKeys) throws {
    self.configuration = configuration
    layout = Layout(id: masterKeys.storeID, store: store, catalog: catalog)
    keys = KeyCache(masterKeys)
    let keyFile = try configuration.keyContext(for: layout.id).path
    paths = StorePaths(
      store: store.path, keyFile: keyFile,
      stateDirectory: configuration.stateDirectoryPath ?? keyFile.parentPath)
    anchor = Anchor(directoryPath: paths.stateDirectory, layout: layout, keys: keys)
    deadFiles = DeadFiles(layout: layout, spareLimit: configuration.tuning.spareBytes)
    fileWriter = FileWriter(layout: layout, deadFiles: deadFiles)
    entities = EntityFiles(layout: layout, keys: keys, kinds: configuration.layers.kinds)
    pages = PageFiles(
      layout: layout, keys: keys, fileWriter: fileWriter, cacheBytes: configuration.tuning.pageCacheBytes)
  }

  /// Finds the store and proves that the key is its own. It writes nothing.
  static func open(_ configuration: Configuration) throws -> (files: StoreFiles, head: Head) {
    let store = try configuration.existingStore()
    let manifest = try Manifest(readingFrom: store)
    let catalog = try catalogDirectory(of: store)
    let sealed = Result { try SealedHead(readingFrom: catalog.orDamaged(in: store)) }
    let masterKeys = try openKeys(configuration, forAnyOf: [manifest.id, try? sealed.get().storeID])
    var files = try StoreFiles(
      configuration, store: store, catalog: catalog.orDamaged(in: store), masterKeys: masterKeys)
    guard try sealed.get().storeID == masterKeys.storeID else { throw SealedHead.damaged }
    let head = try files.open(sealed.get())
    if manifest.id != masterKeys.storeID {
      try manifest.check(against: head, of: files.layout, mayBeUpgrading: true)
    }
    files.manifestFormat = manifest.format
    return (files, head)
  }

  static func catalogDirectory(of store: Directory) throws -> Directory? {
    do { return try Directory(store.path(of: Layout.catalogName), on: store.system) } catch
      where error.isErrno(ENOENT, ENOTDIR)
    { return nil }
  }

  /// The manifest and the head both hold the id, so that an altered one is not taken for a wrong key.
  static func openKeys(_ configuration: Configuration, forAnyOf candidates: [UUID?]) throws -> MasterKeys {
    let ids = candidates.compactMap { $0 }
    var firstFailure: (any Error)?
    for id in ids {
      let context = try configuration.keyContext(for: id)
      do {
        try configuration.checkPlaces(context)
        guard ids.contains(try MasterKeys.storeID(context)) else { throw wrongKey(context.path) }
        return try MasterKeys.open(context, credentials: configuration.credentials)
      } catch  where error.has(.keyMissing) {
        firstFailure = firstFailure ?? error
      }
    }
    throw firstFailure
      ?? StoreError(
        .keyMissing, "Nothing in \(configuration.storePath) tells which key is its own.",
        hint: "Say where the key file is.", remedies: [.nameKeyFile])
  }

  func open(_ sealed: SealedHead) throws -> Head {
    guard let head = try sealed.open(with: keys.master(sealed.generation)) else {
      throw Self.wrongKey(paths.keyFile)
    }
    return head
  }

  static func wrongKey(_ path: String) -> StoreError {
    StoreError(
      .wrongKey, "The key file \(path) is the wrong key: it belongs to another store.",
      hint: "Use this store's own key file.", remedies: [.nameKeyFile])
  }

  /// Writes a catalog around pages that are fsynced already. Until its head is in place there is none.
  func writeCatalog(_ head: Head) throws {
    try Journal.create(in: layout, epoch: head.epoch, restingSize: configuration.tuning.journalRestingBytes)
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
