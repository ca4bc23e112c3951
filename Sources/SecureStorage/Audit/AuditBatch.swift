import Foundation

/// Where the batches of the audit log end.
package struct AuditEnd: Sendable, Equatable {
  /// The chain after the last entry in a batch: each link is SHA-256 of the one before and an entry.
  package var hash: Bytes = Bytes(repeating: 0, count: SHA256.length)
  /// Empty before the first batch.
  package var lastBatchKey: String = ""
}

extension AuditEnd {
  /// The end of the log if this batch is its last.
  init(closing batch: ArraySlice<UInt8>, key: String) {
    let digits = String(decoding: batch.dropLast(2).suffix(2 * SHA256.length), as: UTF8.self)
    self.init(hash: Bytes(hex: digits) ?? AuditEnd().hash, lastBatchKey: key)
  }
}

/// Which entries a batch holds. It is the batch's key, so a query picks batches from the catalog alone.
package struct AuditSpan: Sendable, Equatable {
  package var firstSequence: UInt64
  package var lastSequence: UInt64
  /// The least and greatest timestamps, which need not be the first and last.
  package var earliest: Int64
  package var latest: Int64

  /// Padded with zeros, so that batches list in order.
  package var key: String {
    let first = String(firstSequence)
    return "\(String(repeating: "0", count: 20 - first.count))\(first) \(lastSequence) \(earliest) \(latest)"
  }
}

extension AuditSpan {
  package init(extending span: AuditSpan?, by line: AuditLine) {
    self.init(
      firstSequence: span?.firstSequence ?? line.sequence, lastSequence: line.sequence,
      earliest: min(span?.earliest ?? .max, line.timestamp), latest: max(span?.latest ?? .min, line.timestamp)
    )
  }

  package init?(key: String) {
    let parts = key.split(separator: " ")
    guard parts.count == 4, let first = UInt64(parts[0]), let last = UInt64(parts[1]),
      let earliest = Int64(parts[2]), let latest = Int64(parts[3])
    else { return nil }
    self.init(firstSequence: first, lastSequence: last, earliest: earliest, latest: latest)
  }
}

/// Folds entries into batch files at a checkpoint, topping up the last batch while it is small.
///
/// A batch is `{"previous":HASH,"entries":[…],"hash":HASH}`.
struct AuditBatchWriter {
  private static let closingSize: Int = #"],"hash":""}"#.utf8.count + 2 * SHA256.length

  private let files: EntityFiles
  private let lastBatch: Entity?
  private let generation: UInt32
  private let batchBytes: Int

  private(set) var changes: ChangeSet = ChangeSet()
  /// Unsynced.
  private(set) var written: [FileID] = []
  private(set) var replaced: [StoredFile] = []
  private(set) var sealedBytes: Int = 0

  private var end: AuditEnd
  /// The batch being filled, without its closing.
  private var document: Bytes = []
  private var span: AuditSpan?

  init(files: EntityFiles, after end: AuditEnd, lastBatch: Entity?, generation: UInt32, batchBytes: Int) {
    self.files = files
    self.end = end
    self.lastBatch = lastBatch
    self.generation = generation
    self.batchBytes = batchBytes
  }

  mutating func add(_ line: AuditLine) throws {
    if span == nil && written.isEmpty { reopenLastBatch() }
    document.append(text: span == nil ? #"{"previous":"\#(end.hash.hex)","entries":["# : ",")
    document.append(contentsOf: line.json)
    end.hash = SHA256.hash(end.hash, line.json)
    span = AuditSpan(extending: span, by: line)
    if document.count >= batchBytes { try writeBatch() }
  }

  mutating func finish() throws -> AuditEnd {
    try writeBatch()
    return end
  }

  /// A batch of an older generation is left for the rotation, which may be rewriting it now, and a
  /// damaged one for `verify` to report.
  private mutating func reopenLastBatch() {
    guard let last = lastBatch,
      last.entry.generation == generation, last.entry.size < batchBytes / 4,
      let stored = try? files.document(of: last), let storedSpan = AuditSpan(key: last.address.key)
    else { return }
    document = Bytes(stored.dropLast(Self.closingSize))
    span = storedSpan
    changes.set(Item(key: last.address.catalogKey, value: []))
    replaced.append(last.entry.storedFile)
  }

  private mutating func writeBatch() throws {
    guard let span else { return }
    document.append(text: #"],"hash":"\#(end.hash.hex)"}"#)
    let envelope = Envelope(
      address: Address(.audit, key: span.key), revision: span.lastSequence, modified: span.latest)
    let (entry, file) = try document.withUnsafeBytes {
      try files.seal($0, in: envelope, generation: generation)
    }
    try files.layout.store.create(file.id.entityName, holding: file.bytes)
    written.append(file.id)
    sealedBytes += file.bytes.count
    changes.set(Item(key: envelope.address.catalogKey, value: entry.encoded))
    end.lastBatchKey = span.key
    (document, self.span) = ([], nil)
  }
}
