import Primitives

/// Reads and writes pages, each a sealed file under a key of its own, and caches the ones in use.
final class PageFiles: Sendable {
  private static let maximumFileSize: Int = 1 << 20

  private struct Cache {
    var pages: [FileID: Page] = [:]
    var byteCount: Int = 0
  }

  private let layout: Layout
  private let keys: KeyCache
  private let fileWriter: FileWriter
  private let cacheBytes: Int
  private let cache: Locked<Cache> = Locked(Cache())

  init(layout: Layout, keys: KeyCache, fileWriter: FileWriter, cacheBytes: Int) {
    self.fileWriter = fileWriter
    self.layout = layout
    self.keys = keys
    self.cacheBytes = cacheBytes
  }

  /// The same files, with a cache of their own.
  func withCache(ofBytes count: Int) -> PageFiles {
    PageFiles(layout: layout, keys: keys, fileWriter: fileWriter, cacheBytes: count)
  }

  /// A scan passes `caching: false`, so that it neither fills memory nor evicts what lookups use.
  func page(_ reference: PageReference, caching: Bool = true) throws -> Page {
    if let page = cache.withLock({ $0.pages[reference.file] }) { return page }
    let page = try readFromDisk(reference)
    if caching || page.level > 0 { remember(page, as: reference.file) }
    return page
  }

  func readFromDisk(_ reference: PageReference) throws -> Page {
    let name = reference.fileName
    let sealed = try layout.catalog.readOwnFile(name, limit: Self.maximumFileSize)
    guard
      let plaintext = try key(for: reference).open(sealed, associatedData: layout.binding(reference.file)),
      let page = try? Page(decoding: plaintext)
    else { throw StoreError.catalogDamaged("The catalog page \(name) is damaged.") }
    return page
  }

  /// Not fsynced.
  func write(_ page: Page, generation: UInt32, caching: Bool) throws -> PageReference {
    let reference = PageReference(file: layout.newFileID(), generation: generation)
    let sealed = try key(for: reference).seal(page.encoded, associatedData: layout.binding(reference.file))
    try fileWriter.write(SealedFile(id: reference.file, bytes: sealed), as: .page)
    if caching || page.level > 0 { remember(page, as: reference.file) }
    return reference
  }

  /// Makes room in the cache. A reader that still needs these pages reads them again.
  func forget(_ pages: [StoredFile]) {
    cache.withLock { cache in
      for page in pages { cache.byteCount -= cache.pages.removeValue(forKey: page.id)?.run.byteCount ?? 0 }
    }
  }

  func emptyCache() { cache.withLock { $0 = Cache() } }

  private func key(for reference: PageReference) throws -> SealingKey {
    try keys.master(reference.generation).sealingKey(salt: reference.file.bytes, info: "secstore/1/page")
  }

  private func remember(_ page: Page, as file: FileID) {
    cache.withLock { cache in
      if cache.byteCount > cacheBytes {
        // Names are random, so this drops a random eighth, and a hit needs no bookkeeping.
        let victims = file.high & 7
        cache.pages = cache.pages.filter { $0.key.high & 7 != victims }
        cache.byteCount = cache.pages.values.reduce(0) { $0 + $1.run.byteCount }
      }
      if cache.pages.updateValue(page, forKey: file) == nil { cache.byteCount += page.run.byteCount }
    }
  }
}
