import Primitives

/// Where the batches of the audit log end.
package struct AuditEnd: Sendable, Equatable {
  /// The chain after the last entry in a batch: each link is SHA-256 of the one before and an entry.
  package let hash: Bytes
  /// Empty before the first batch.
  package let lastBatchKey: String

  package init(hash: Bytes = Bytes(repeating: 0, count: SHA256.length), lastBatchKey: String = "") {
    self.hash = hash
    self.lastBatchKey = lastBatchKey
  }
}

extension AuditEnd {
  /// The end of the log if this batch is its last.
  package init(closing batch: ArraySlice<UInt8>, key: String) {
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

  package var sequences: ClosedRange<UInt64> { firstSequence...max(firstSequence, lastSequence) }

  /// Padded with zeros, so that batches list in order.
  package var key: String {
    let first = String(firstSequence)
    return "\(String(repeating: "0", count: 20 - first.count))\(first) \(lastSequence) \(earliest) \(latest)"
  }
}

extension AuditSpan {
  init(extending span: AuditSpan?, by line: AuditLine) {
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
