import FoundationEssentials
import Glibc
import Primitives

/// A store's two directories, and how its files are named.
struct Layout: Sendable {
  static let catalogName: String = "catalog"

  let id: UUID
  let store: Directory
  let catalog: Directory
  let idBytes: Bytes
  let checksum: Checksum

  init(id: UUID, store: Directory, catalog: Directory) {
    self.id = id
    self.store = store
    self.catalog = catalog
    idBytes = id.bytes
    checksum = Checksum(salt: idBytes)
  }

  /// Twelve random bytes and four that mark the name as this store's, so that clearing away leftovers
  /// never touches a file that came from elsewhere.
  func newFileID() -> FileID {
    var random: (UInt64, UInt64) = (0, 0)
    withUnsafeMutableBytes(of: &random, Random.fill)
    return marked(FileID(high: random.0, low: random.1))
  }

  /// Nil for a name that this store cannot have made.
  func ownFile(named name: String, _ kind: FileID.Kind) -> FileID? {
    FileID(name: name, kind).flatMap { marked($0) == $0 ? $0 : nil }
  }

  /// The associated data that ties a sealed file to its name in this store.
  func binding(_ file: FileID) -> Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(32)
    bytes.append(contentsOf: idBytes)
    bytes.append(file)
    return bytes
  }

  func directory(of kind: FileID.Kind) -> Directory { kind == .entity ? store : catalog }

  func remove(_ file: FileID, _ kind: FileID.Kind) throws { try directory(of: kind).remove(file.name(kind)) }

  /// Makes new files durable, with their names. Many are far cheaper to fsync all at once, where that works,
  /// and then it returns true.
  @discardableResult
  func fsync(entities: [FileID], pages: [FileID], oneByOneUpTo limit: Int, purpose: String) throws -> Bool {
    if entities.count + pages.count > limit, store.canFsyncInBulk {
      try store.fsync("\(purpose) in bulk", extent: .fileSystem)
      return true
    }
    for (kind, files) in [(FileID.Kind.entity, entities), (.page, pages)] where !files.isEmpty {
      for file in files {
        // A missing file is damage for its readers to report; it must not stop every checkpoint.
        try directory(of: kind).openIfPresent(file.name(kind), for: .reading)?.fsync("\(purpose) \(kind)")
      }
      try directory(of: kind).fsync("\(purpose) \(kind) names")
    }
    return false
  }

  private func marked(_ file: FileID) -> FileID {
    let random = file.low & ~0xFFFF_FFFF
    let mark = withUnsafeBytes(of: (file.high.bigEndian, random.bigEndian), checksum.of)
    return FileID(high: file.high, low: random | mark >> 32)
  }
}

extension Directory {
  /// Opens a file that the store must have: its absence, or anything else in its place, is damage.
  func openOwnFile(_ name: String, for access: FileAccess) throws -> (file: File, size: Int) {
    do {
      let file = try open(name, for: access)
      let status = try file.status()
      if status.kind == .file { return (file, status.size) }
    } catch  where error.isErrno(ENOENT) {
      throw StoreError.catalogDamaged("The file \(path(of: name)) is missing.")
    } catch  where error.meansNotARegularFile {}
    throw StoreError.catalogDamaged("\(path(of: name)) is not a regular file.")
  }

  func readOwnFile(_ name: String, limit: Int) throws -> Bytes {
    let (file, size) = try openOwnFile(name, for: .reading)
    guard size <= limit else {
      throw StoreError.catalogDamaged("The file \(path(of: name)) is too large to be intact.")
    }
    return try file.read(count: size)
  }
}

extension Error {
  /// How opening or reading fails on a symbolic link, a directory, a FIFO or a socket.
  var meansNotARegularFile: Bool { isErrno(ELOOP, EISDIR, ESPIPE, ENXIO) }
}
