/// Files a peer's audit entries in batches of their own, which queries merge with this store's log.
struct ReceivedAudit {
  private let transaction: WriteTransaction
  private let prefix: String
  private var batcher: AuditBatcher
  /// Nil until the first entry arrives.
  private var lastSequence: UInt64?
  /// The stored batch to top up, until the first new entry does so.
  private var smallBatch: (entity: Entity, span: AuditSpan)?

  init(from sender: DeviceIdentity, in transaction: WriteTransaction) {
    self.transaction = transaction
    prefix = "audit \(sender.id) "
    batcher = AuditBatcher(batchBytes: transaction.database.configuration.tuning.auditBatchBytes)
  }

  /// An entry that is held already is passed over, since a full change set repeats the whole log.
  mutating func add(_ entry: AuditLine) throws {
    guard try entry.sequence > lastSequence ?? findEnd() else { return }
    if let (entity, span) = smallBatch.take() {
      batcher.reopen(try transaction.document(of: entity), span: span)
      try transaction.delete(entity.address)
    }
    lastSequence = entry.sequence
    try write(batcher.add(entry))
  }

  mutating func finish() throws { try write(batcher.finish()) }

  private func write(_ batch: AuditBatcher.Batch?) throws {
    guard let batch else { return }
    try transaction.write(batch.document, to: Address(Keyspaces.sync, key: prefix + batch.span.key))
  }

  private mutating func findEnd() throws -> UInt64 {
    var last: Entity?
    try transaction.catalog.entities(under: Address(Keyspaces.sync, key: prefix)).each { last = $0 }
    let span = last.flatMap { AuditSpan(key: String($0.address.key.dropFirst(prefix.count))) }
    if let last, let span, batcher.shouldTopUp(batchOf: last.entry.size) { smallBatch = (last, span) }
    let end = span?.lastSequence ?? 0
    lastSequence = end
    return end
  }
}
