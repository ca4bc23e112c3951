import Formats
import Foundation

extension StoreError.Code {
  /// A later version of the app has migrated the records.
  public static let newerSchema: Self = Self("newer_schema", .input)
}

extension StoreError {
  static func newerSchema(_ stored: Int, than known: Int) -> StoreError {
    StoreError(
      .newerSchema, "The records are at version \(stored), and this app knows only up to version \(known).",
      hint: "Update the app.")
  }
}

extension Engine {
  package static let schemaAddress: Address = Address(.setting, key: "schema.version")

  func schemaVersion(of view: View) throws -> Int {
    if let version = schemaCache.value(at: view.ledger.totals) { return version }
    var version = 0
    if let setting = try view.catalog.entity(at: Self.schemaAddress) {
      guard let stored = JSONValue(try document(of: setting)).integer.flatMap(Int.init(exactly:)) else {
        throw StoreError.damaged(setting, "holds no version")
      }
      version = stored
    }
    schemaCache.keep(version, at: view.ledger.totals)
    return version
  }

  /// Each use of records checks the very view that it works on, so a migration by another process is
  /// noticed before anything of the new version is read or written over.
  func requireKnownSchema(of view: View) throws {
    guard let known = knownSchema.withLock({ $0 }) else { return }
    let stored = try schemaVersion(of: view)
    if stored > known { throw StoreError.newerSchema(stored, than: known) }
  }
}
