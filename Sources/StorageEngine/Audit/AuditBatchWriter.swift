import Formats
import Primitives

/// Writes the journal's audit entries into batch files at a checkpoint.
struct AuditBatchWriter {
  private let files: EntityFiles
  private let generation: UInt32
  private var lastBatch: Entity?
  private var batcher: AuditBatcher
  private var end: AuditEnd
  /// Nil while batches are written as they fill.
  private var held: [(entry: Entry, file: SealedFile)]?

  private(set) var changes: ChangeSet = ChangeSet()
  /// Not durable yet.
  private(set) var written: [StoredFile] = []
  private(set) var replaced: [StoredFile] = []
  private(set) var sealedBytes: Int = 0

  init(files: EntityFiles, after end: AuditEnd, lastBatch: Entity?, generation: UInt32, batchBytes: Int) {
    self.files = files
    self.end = end
    self.lastBatch = lastBatch
    self.generation = generation
    batcher = AuditBatcher(batchBytes: batchBytes, chainedAfter: end.hash)
  }

  mutating func add(_ line: AuditLine) throws {
    if let last = lastBatch.take() { reopen(last) }
    if let batch = batcher.add(line) { try write(batch) }
  }

  /// Keeps the batches that fill from now on in memory, until `writeHeldFiles`.
  mutating func holdFiles() { held = held ?? [] }

  mutating func writeHeldFiles() throws {
    for (entry, file) in held.take() ?? [] { try write(file, for: entry) }
  }

  mutating func finish() throws -> AuditEnd {
    if let batch = batcher.finish() { try write(batch) }
    return end
  }

  /// A batch of an older generation is left for the rotation, which may be rewriting it now, and a
  /// damaged one for `verify` to report.
  private mutating func reopen(_ last: Entity) {
    guard last.entry.generation == generation, batcher.shouldTopUp(batchOf: last.entry.size),
      let stored = try? files.document(of: last), let span = AuditSpan(key: last.address.key)
    else { return }
    batcher.reopen(stored, span: span)
    changes.set(Item(key: last.address.catalogKey, value: []))
    replaced.append(last.entry.storedFile)
  }

  private mutating func write(_ batch: AuditBatcher.Batch) throws {
    let envelope = Envelope(
      address: Address(.audit, key: batch.span.key), revision: batch.span.lastSequence,
      modified: batch.span.latest)
    let (entry, file) = try batch.document.withUnsafeBytes {
      try files.seal($0, in: envelope, generation: generation)
    }
    if held == nil { try write(file, for: entry) } else { held?.append((entry, file)) }
    sealedBytes += file.bytes.count
    changes.set(Item(key: envelope.address.catalogKey, value: entry.encoded))
    end = AuditEnd(hash: batcher.hash ?? end.hash, lastBatchKey: batch.span.key)
  }

  private mutating func write(_ file: SealedFile, for entry: Entry) throws {
    try files.layout.store.create(file.id.entityName, holding: file.bytes)
    written.append(entry.storedFile)
  }
}
