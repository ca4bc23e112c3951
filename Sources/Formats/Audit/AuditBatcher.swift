import Primitives

/// Gathers audit entries into the documents of batches.
///
/// A batch is `{"previous":HASH,"entries":[…],"hash":HASH}`, or without a chain just `{"entries":[…]}`.
package struct AuditBatcher: Sendable {
  package typealias Batch = (span: AuditSpan, document: Bytes)

  /// The chain after the last entry: each link is SHA-256 of the one before and an entry.
  package private(set) var hash: Bytes?
  private let batchBytes: Int
  /// The batch being filled, without its closing.
  private var document: Bytes = []
  private var span: AuditSpan?

  package init(batchBytes: Int, chainedAfter hash: Bytes? = nil) {
    self.batchBytes = batchBytes
    self.hash = hash
  }

  private var opening: Bytes {
    var fields = JSONFields(capacity: 100)
    if let hash { fields.add("previous", hash.hex) }
    return fields.opening(before: "entries") + "[".utf8
  }

  private var closing: Bytes {
    "]".utf8 + (hash.map { JSONFields.separator(before: "hash") + $0.hex.jsonBytes } ?? []) + "}".utf8
  }

  /// A small last batch is topped up, or each checkpoint would add a file.
  package func shouldTopUp(batchOf byteCount: Int) -> Bool { byteCount < batchBytes / 4 }

  /// Goes on filling a stored batch, which the caller then deletes.
  package mutating func reopen(_ stored: ArraySlice<UInt8>, span: AuditSpan) {
    (document, self.span) = (Bytes(stored.dropLast(closing.count)), span)
  }

  /// Returns the batch if this entry has filled it.
  package mutating func add(_ line: AuditLine) -> Batch? {
    if span == nil { document = opening } else { document.append(text: ",") }
    document.append(contentsOf: line.json)
    hash = hash.map { SHA256.hash($0, line.json) }
    span = AuditSpan(extending: span, by: line)
    return document.count >= batchBytes ? finish() : nil
  }

  /// Nil if no entry is waiting.
  package mutating func finish() -> Batch? {
    guard let span else { return nil }
    defer { (document, self.span) = ([], nil) }
    return (span, document + closing)
  }
}
