/// The catalog's list of the stored files that are still being written, each with its writer's claim.
///
/// A large file commits its chunks in short transactions, so that others can write in between. Until its manifest
/// follows, this list keeps the chunks from being removed, and lets the next writer remove them if their own died.
enum Uploads {
  static func begin(_ chunks: Address, claim: Claim, in transaction: WriteTransaction) throws {
    var number = Bytes()
    number.append(integer: claim.number)
    try transaction.setValue(number, for: key(chunks))
  }

  /// Its chunks go too, unless a manifest names them by the end of the transaction.
  static func end(_ chunks: Address, in transaction: WriteTransaction) throws {
    try transaction.setValue(nil, for: key(chunks))
    FileObserver.removeUnnamedChunks(of: chunks.record, atEndOf: transaction)
  }

  /// For an erasure. Their writers then fail.
  static func end(allUnder start: Address, in transaction: WriteTransaction) throws {
    guard transaction.base.position.format > 1 else { return }
    let uploads = transaction.catalog.items(withPrefix: key(start)).compactMap {
      Address(catalogKey: Bytes($0.key.dropFirst()))
    }
    for chunks in try uploads.take() { try end(chunks, in: transaction) }
  }

  static func isUnfinished(_ chunks: Address, in catalog: Catalog) throws -> Bool {
    try catalog.value(for: key(chunks)) != nil
  }

  static func isUnfinished(chunk: Address, in catalog: Catalog) throws -> Bool {
    try isUnfinished(FileContent.prefix(id: chunk.contentID ?? "", of: chunk.record), in: catalog)
  }

  static func removeAbandoned(in database: Database, waiting wait: Duration? = nil) throws {
    func abandoned(in catalog: Catalog) throws -> [Address] {
      try catalog.items(withPrefix: [Keyspaces.upload.number]).compactMap { item in
        var claim = ByteReader(item.value)
        return try database.isClaimed((try? claim.integer()) ?? 0)
          ? nil : Address(catalogKey: Bytes(item.key.dropFirst()))
      }.take()
    }
    guard try database.read({ try $0.position.format > 1 && !abandoned(in: $0.catalog).isEmpty }) else {
      return
    }
    try database.write(waiting: wait) { transaction in
      for chunks in try abandoned(in: transaction.catalog) { try end(chunks, in: transaction) }
    }
  }

  private static func key(_ chunks: Address) -> Bytes { [Keyspaces.upload.number] + chunks.catalogKey }
}
