import Formats
import FoundationEssentials
import Primitives

/// `store.json`: the format and the store's id. Its presence is what makes a directory a store.
struct Manifest: Equatable {
  static let fileName: String = "store.json"
  /// Its name while the store is still being made.
  static let pendingName: String = "store.json.new"
  /// Its name while a repair or an upgrade writes it anew.
  static let repairedName: String = "store.json.repaired"
  static let formats: ClosedRange<Int> = 1...2
  /// Exists from format 2 on, so that a rebuild knows the format even without the manifest and the head.
  static let formatAddress: Address = Address(.setting, key: "format")

  let id: UUID
  let format: Int

  var content: Bytes { (["format": format, "id": id] as JSONFields).line() }

  func install(in store: Directory, purpose: String) throws {
    try store.install(content, as: Self.fileName, via: Self.repairedName, replacing: true, purpose: purpose)
  }

  /// An upgrade changes the manifest before the head, so only then may it be ahead.
  func check(against head: Head, of layout: Layout, mayBeUpgrading: Bool) throws {
    let path = layout.store.path(of: Self.fileName)
    guard id == layout.id else { throw StoreError.catalogDamaged("The id in \(path) was altered.") }
    guard format == head.format || (mayBeUpgrading && format > head.format) else {
      throw Self.altered(path, naming: Int64(format), beside: head.format)
    }
  }
}

extension Manifest {
  init(readingFrom directory: Directory, named name: String = fileName) throws {
    let content = try directory.readOwnFile(name, limit: 4096)
    let document = try? JSONValue(validating: content)
    let format = document?["format"]?.integer ?? 0
    if format > Self.formats.upperBound { throw Self.newer(format, in: directory) }
    guard format >= Self.formats.lowerBound, let id = document?["id"]?.uuid else {
      throw StoreError.catalogDamaged("The file \(directory.path(of: name)) is damaged.")
    }
    self.init(id: id, format: Int(format))
  }

  /// Nil if the file is missing or damaged. One that cannot be read is an error.
  static func readIfIntact(from directory: Directory, named name: String = fileName) throws -> Manifest? {
    do { return try Manifest(readingFrom: directory, named: name) } catch  where error.has(.catalogDamaged) {
      return nil
    }
  }

  /// Throws unless the directory holds nothing of a store, or only the start of an unfinished one.
  static func requireNoRemains(in directory: Directory) throws {
    guard try directory.status(of: pendingName) == nil else { return }
    var hasEntities = false
    try directory.forEachName {
      if $0.hasSuffix(FileID.Kind.entity.suffix.description) { hasEntities = true }
    }
    let catalog = try Directory.ifPresent(directory.path(of: Layout.catalogName), on: directory.system)
    guard try hasEntities || catalog?.status(of: Head.fileName) != nil else { return }
    throw StoreError(
      .catalogDamaged, "\(directory.path) holds encrypted files but no \(fileName).",
      hint: "If it is a store, rebuild its catalog. If it is NeuroGuide's, import it into a store elsewhere.",
      remedies: [.rebuildCatalog, .importNeuroGuide])
  }

  private static func newer(_ found: Int64, in directory: Directory) -> StoreError {
    let path = directory.path(of: fileName)
    let catalog = try? Directory(directory.path(of: Layout.catalogName), on: directory.system)
    guard let head = try? catalog.map(SealedHead.init) else {
      return StoreError(
        .newerFormat, "\(path) names format \(found), which is newer than this version reads.",
        hint: "Upgrade secstore.")
    }
    return altered(path, naming: found, beside: head.format)
  }

  private static func altered(_ path: String, naming found: Int64, beside format: Int) -> StoreError {
    .catalogDamaged("\(path) names format \(found), yet the catalog is of format \(format): it was altered.")
  }
}
