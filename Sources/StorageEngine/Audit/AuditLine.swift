import Formats
import Primitives

/// One audit entry as JSON, the very bytes that the hash chain covers.
///
/// A transaction drafts all but the start of it. The sequence number, id and time are stamped on at
/// the commit, under the journal lock, which is what puts entries in order.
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

  /// From an item of the `auditTail` keyspace.
  init(_ item: Item) throws {
    var (key, value) = (ByteReader(Bytes(item.key.dropFirst())), ByteReader(item.value))
    sequence = try key.integer()
    timestamp = try value.integer()
    json = try value.bytes(value.remaining)
  }

  var item: Item {
    var (key, value): (Bytes, Bytes) = ([Keyspace.auditTail.number], [])
    key.append(integer: sequence)
    value.reserveCapacity(8 + json.count)
    value.append(integer: timestamp)
    value.append(contentsOf: json)
    return Item(key: key, value: value)
  }

  /// Turns an item of the `auditDraft` keyspace into the next one of the `auditTail` keyspace.
  static func stamp(_ draft: Item, in ledger: inout Ledger, at timestamp: Int64) -> Item {
    ledger.auditSequence &+= 1
    var fields = JSONFields(capacity: draft.value.count + 128)
    fields.add("sequence", ledger.auditSequence)
    fields.add("id", Random.uuid())
    fields.add("timestamp", timestamp)
    let json = fields.joined(with: draft.value)
    return AuditLine(sequence: ledger.auditSequence, timestamp: timestamp, json: json).item
  }
}
