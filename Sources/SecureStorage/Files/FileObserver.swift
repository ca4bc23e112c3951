/// Makes chunks live and die with what names them: when a transaction ends, those that nothing names any more go.
final class FileObserver: WriteObserver {
  /// Exists once the store has had a stored file. Without it, no change looks for chunks.
  static let marker: Address = Address(.setting, key: "files")

  private let cache: SettingsCache<Bool> = SettingsCache()

  func areInUse(in reader: some EntityReader) throws -> Bool {
    let totals = reader.totals
    guard totals.settingsTag != 0 else { return false }
    if let areInUse = cache.value(at: totals) { return areInUse }
    let areInUse = try reader.catalog.entity(at: Self.marker) != nil
    cache.keep(areInUse, at: totals)
    return areInUse
  }

  func turnOn(in transaction: WriteTransaction) throws {
    guard try !areInUse(in: transaction) else { return }
    try transaction.requireFormat2()
    try transaction.write(Bytes("{}".utf8), to: Self.marker)
  }

  func prepare(for change: EntityChange, in transaction: WriteTransaction) throws -> FollowUp? {
    guard change.old != nil, try areInUse(in: transaction), let record = Self.record(heldAt: change.address),
      try transaction.catalog.entities(under: record.part(Keyspaces.chunk)).next() != nil
    else { return nil }
    Self.removeUnnamedChunks(of: record, atEndOf: transaction)
    return nil
  }

  static func removeUnnamedChunks(of record: Address, atEndOf transaction: WriteTransaction) {
    transaction.beforeCommit(for: record) { transaction in
      let unnamed: [String]
      // A version that cannot be read may name any of them.
      do { unnamed = try unnamedIDs(of: record, in: transaction) } catch  where error.has(.recordDamaged) {
        return
      }
      for id in unnamed {
        try transaction.catalog.entities(under: FileContent.prefix(id: id, of: record)).each {
          try transaction.delete($0.address)
        }
      }
    }
  }

  /// The contents that no upload is writing, and that no holder names but those that are `leaving`.
  static func unnamedIDs(of record: Address, in reader: some EntityReader, leaving: Set<Address> = []) throws
    -> [String]
  {
    let catalog = reader.catalog
    let named = try FileContent.holders(for: record, in: catalog).filter { !leaving.contains($0.address) }
      .compactMap { FileContent(namedBy: try reader.document(of: $0))?.id }
    return try FileContent.storedIDs(of: record, in: catalog).filter {
      try !named.contains($0) && !Uploads.isUnfinished(FileContent.prefix(id: $0, of: record), in: catalog)
    }
  }

  /// The record of which an entity holds a version; nil if it holds none.
  static func record(heldAt address: Address) -> Address? {
    if address.kind == .record || address.kind == Keyspaces.history { return address.record }
    return Shelf.all.lazy.compactMap { $0.original(of: address)?.address }.first { $0.kind == .record }
  }
}

extension OpenStore {
  /// Call it before writing a manifest or a chunk that came from another store.
  package func allowFiles(in transaction: WriteTransaction) throws { try files.turnOn(in: transaction) }
}
