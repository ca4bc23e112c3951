import Formats
import Foundation

/// One audit entry as JSON, the very bytes that the hash chain covers.
///
/// A transaction drafts all but the start of it. The sequence number, id and time are stamped on at
/// the commit, under the journal lock, which is what puts entries in order.
package struct AuditLine: Sendable {
  package static let maximumKeys: Int = 500
  private static let maximumTextBytes: Int = 64 << 10

  package let sequence: UInt64
  /// Milliseconds since 1970.
  package let timestamp: Int64
  package let json: Bytes

  /// From an item of the `auditTail` space.
  package init(_ item: Item) throws {
    var (key, value) = (ByteReader(Bytes(item.key.dropFirst())), ByteReader(item.value))
    sequence = try key.integer()
    timestamp = try value.integer()
    json = try value.bytes(value.remaining)
  }

  static func drafts(of event: AuditEvent, defaultActor: String?, deviceID: UUID) throws -> [Bytes] {
    var start = Bytes()
    start.reserveCapacity(256)
    start.append(text: #""eventType":"#)
    start.append(jsonString: event.type.rawValue)
    start.append(text: #","userId":"#)
    start.append(jsonID: event.userID)
    start.append(text: #","actor":"#)
    start.append(jsonString: event.actor ?? defaultActor ?? SystemIdentity.login)
    start.append(text: #","deviceId":"#)
    start.append(jsonID: deviceID)
    start.append(text: event.isFlagged ? #","flagged":true,"details":{"# : #","flagged":false,"details":{"#)
    for (index, (name, value)) in event.details.sorted(by: <).enumerated() {
      if index > 0 { start.append(UInt8(ascii: ",")) }
      start.append(jsonString: name)
      start.append(UInt8(ascii: ":"))
      start.append(jsonString: value)
    }
    start.append(text: #"},"keys":["#)
    guard start.count <= maximumTextBytes, event.keys.allSatisfy({ $0.utf8.count <= Limits.keyBytes }) else {
      throw StoreError(
        .limitExceeded, "An audit entry may have at most 64 KiB of details, and keys of 1,024 bytes.",
        hint: "Log less.")
    }
    return stride(from: 0, to: max(event.keys.count, 1), by: maximumKeys).map { first in
      var line = start
      for (index, key) in event.keys[first...].prefix(maximumKeys).enumerated() {
        if index > 0 { line.append(UInt8(ascii: ",")) }
        line.append(jsonString: key)
      }
      line.append(text: "]}")
      return line
    }
  }

  /// Turns an item of the `auditDraft` space into the next one of the `auditTail` space.
  static func stamp(_ draft: Item, in ledger: inout Ledger, at timestamp: Int64) -> Item {
    ledger.auditSequence &+= 1
    var key: Bytes = [Space.auditTail.rawValue]
    key.append(integer: ledger.auditSequence)
    var value = Bytes()
    value.reserveCapacity(draft.value.count + 128)
    value.append(integer: timestamp)
    value.append(text: #"{"sequence":\#(ledger.auditSequence),"id":"#)
    value.append(jsonID: Random.uuid())
    value.append(text: #","timestamp":\#(timestamp),"#)
    value.append(contentsOf: draft.value)
    return Item(key: key, value: value)
  }
}
