import Formats

extension StoreError.Code {
  /// A later version of the app has migrated the records.
  public static let newerSchema: Self = Self("newer_schema", .input)
}

extension StoreError {
  package static func newerSchema(_ stored: Int, than known: Int) -> StoreError {
    StoreError(
      .newerSchema, "The records are at version \(stored), and this app knows only up to version \(known).",
      hint: "Update the app.")
  }
}

/// Keeps an app away from records that a later version of it has migrated.
package final class SchemaCheck: WriteObserver {
  package static let address: Address = Address(.setting, key: "schema.version")

  /// The newest version that the app knows; nil if it has not said.
  let known: Locked<Int?>
  private let cache: SettingsCache<Int> = SettingsCache()

  init(known: Int?) { self.known = Locked(known) }

  package func version(in reader: ReadTransaction) throws -> Int {
    if let version = cache.value(at: reader.totals) { return version }
    var version = 0
    if let setting = try reader.catalog.entity(at: Self.address) {
      guard let stored = JSONValue(try reader.document(of: setting)).integer.flatMap(Int.init(exactly:))
      else {
        throw StoreError.damaged(setting, "holds no version", kinds: Keyspaces.kinds)
      }
      version = stored
    }
    cache.keep(version, at: reader.totals)
    return version
  }

  /// Each use of records checks the very state that it works on, so a migration by another process is
  /// noticed before anything of the new version is read or written over.
  func requireKnown(in reader: ReadTransaction) throws {
    guard let known = known.withLock({ $0 }) else { return }
    let stored = try version(in: reader)
    if stored > known { throw StoreError.newerSchema(stored, than: known) }
  }

  package func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    if change.address.kind == .record, change.document != nil { try requireKnown(in: transaction.base) }
    return nil
  }
}
