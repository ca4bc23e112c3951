import Primitives

/// One audit entry as JSON, the very bytes that the hash chain covers.
package struct AuditLine: Sendable {
  package let sequence: UInt64
  /// Milliseconds since 1970.
  package let timestamp: Int64
  package let json: Bytes

  package init(sequence: UInt64, timestamp: Int64, json: Bytes) {
    self.sequence = sequence
    self.timestamp = timestamp
    self.json = json
  }

}
