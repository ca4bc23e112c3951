import Formats

/// Files a peer's audit entries in batches of their own, which queries merge with this store's log.
struct ReceivedAudit {
  private static let opening: Bytes = Bytes(#"{"entries":["#.utf8)
  private static let closing: Bytes = Bytes("]}".utf8)

  private let workspace: Workspace
  private let prefix: String
  /// Nil until the first entry arrives.
  private var lastSequence: UInt64?
  /// A small last batch is topped up, or each sync would add a file.
  private var smallBatch: Entity?
  /// The batch being filled, without its closing.
  private var document: Bytes = []
  private var span: AuditSpan?

  init(from sender: DeviceIdentity, in workspace: Workspace) {
    self.workspace = workspace
    prefix = "audit \(sender.id) "
  }

  private var batchBytes: Int { workspace.engine.options.tuning.auditBatchBytes }

  /// An entry that is held already is passed over, since a snapshot repeats the whole log.
  mutating func add(_ entry: AuditLine) throws {
    guard try entry.sequence > lastSequence ?? findEnd() else { return }
    if let batch = smallBatch.take() {
      document = Bytes(try workspace.document(of: batch).dropLast(Self.closing.count))
      span = span(of: batch)
      try workspace.delete(batch.address)
    }
    document += (span == nil ? Self.opening : [UInt8(ascii: ",")]) + entry.json
    span = AuditSpan(extending: span, by: entry)
    lastSequence = entry.sequence
    if document.count >= batchBytes { try finish() }
  }

  mutating func finish() throws {
    guard let span else { return }
    try workspace.write(document + Self.closing, to: Address(.sync, key: prefix + span.key))
    (document, self.span) = ([], nil)
  }

  private mutating func findEnd() throws -> UInt64 {
    var last: Entity?
    try workspace.catalog.entities(under: Address(.sync, key: prefix)).each { last = $0 }
    if let last, last.entry.size < batchBytes / 4 { smallBatch = last }
    let end = last.flatMap(span(of:))?.lastSequence ?? 0
    lastSequence = end
    return end
  }

  private func span(of batch: Entity) -> AuditSpan? {
    AuditSpan(key: String(batch.address.key.dropFirst(prefix.count)))
  }
}
