import Formats
import Primitives

/// Audit entries as the catalog holds them until a checkpoint.
///
/// A transaction drafts all but the start of an entry. The commit stamps on the sequence number, id and time,
/// which is what puts entries in order.
extension AuditLine {
  /// From an item of the `auditTail` keyspace.
  init(_ item: Item) throws {
    var (key, value) = (ByteReader(Bytes(item.key.dropFirst())), ByteReader(item.value))
    self.init(
      sequence: try key.integer(), timestamp: try value.integer(), json: try value.bytes(value.remaining))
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
