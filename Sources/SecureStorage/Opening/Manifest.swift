import Formats
import Foundation

/// `store.json`: the format and the store's id. Its presence is what makes a directory a store.
enum Manifest {
  static let fileName: String = "store.json"
  /// Its name while the store is still being made.
  static let pendingName: String = "store.json.new"
  /// Its name while `repair` writes it anew.
  static let repairedName: String = "store.json.repaired"
  static let format: Int64 = 1

  static func content(id: UUID) -> Bytes { Bytes(#"{"format":\#(format),"id":"\#(id.text)"}\#n"#.utf8) }

  static func readID(from directory: Directory, named name: String = fileName) throws -> UUID {
    let content = try directory.readOwnFile(name, limit: 4096)
    let document = try? JSONValue(validating: content)
    if let found = document?["format"]?.integer, found > format { throw newer(found, in: directory) }
    guard document?["format"]?.integer == format,
      let id = document?["id"]?.uuid
    else { throw StoreError.catalogDamaged("The file \(directory.path(of: name)) is damaged.") }
    return id
  }

  /// Nil if the file is missing or damaged. One that cannot be read is an error.
  static func readIDIfIntact(from directory: Directory, named name: String = fileName) throws -> UUID? {
    do { return try readID(from: directory, named: name) } catch  where error.has(.catalogDamaged) {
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
      .catalogDamaged, "\(directory.path) holds sealed files but no \(fileName).",
      hint: "If it is a store, run `secstore repair --rebuild-catalog`. If it is NeuroGuide's, make a store "
        + "elsewhere and run `secstore import --neuroguide`.")
  }

  private static func newer(_ found: Int64, in directory: Directory) -> StoreError {
    let message =
      "\(directory.path(of: fileName)) names format \(found), which is newer than this version reads"
    let catalog = try? Directory(directory.path(of: Layout.catalogName), on: directory.system)
    guard let catalog, (try? SealedHead(readingFrom: catalog)) != nil else {
      return StoreError(.newerFormat, message + ".", hint: "Upgrade secstore.")
    }
    return .catalogDamaged(message + ", yet the catalog is of format \(format): the file was altered.")
  }
}
