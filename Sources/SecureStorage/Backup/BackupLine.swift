import Formats
import FoundationEssentials

/// The first line of a backup.
struct BackupHeader {
  /// A backup has the format of its store.
  private static let formats: ClosedRange<Int64> = 1...2

  let storeID: UUID
  let created: Int64
  let position: StorePosition

  var line: Bytes {
    let fields: JSONFields = [
      "kind": "secstore-backup", "format": position.format, "store": storeID, "created": created,
      "lastRevision": position.lastRevision, "auditSequence": position.auditSequence,
      "auditHash": position.auditEnd.hash.hex, "auditBatch": position.auditEnd.lastBatchKey,
    ]
    return fields.line()
  }
}

extension BackupHeader {
  /// Nil if the line is no header.
  init?(_ line: JSONValue) throws {
    guard line["kind"]?.string == "secstore-backup", let format = line["format"]?.integer else { return nil }
    guard format <= Self.formats.upperBound else {
      throw StoreError(
        .newerFormat, "A later version of secstore made this backup, in format \(format).",
        hint: "Restore it with that version or a newer one.")
    }
    guard let storeID = line["store"]?.uuid, let created = line["created"]?.integer,
      let lastRevision = line["lastRevision"]?.count, let auditSequence = line["auditSequence"]?.count,
      let hash = line["auditHash"]?.string.flatMap(Bytes.init(hex:)), hash.count == SHA256.length,
      let batch = line["auditBatch"]?.string, batch.isEmpty || AuditSpan(key: batch)?.key == batch
    else { return nil }
    var position = StorePosition()
    position.format = Int(max(format, Self.formats.lowerBound))
    position.lastRevision = lastRevision
    position.auditSequence = auditSequence
    position.auditEnd = AuditEnd(hash: hash, lastBatchKey: batch)
    self.init(storeID: storeID, created: created, position: position)
  }
}

/// Each later line of a backup.
enum BackupLine {
  /// In the order in which they are written. Owners come before what they own, and settings before
  /// records, so that indexes fill as those arrive.
  /// Sessions, login attempts and sync state belong to one device, and stay behind.
  static let kinds: [Keyspace] = [
    .owner, .setting, Keyspaces.user, Keyspaces.privateKey, Keyspaces.chunk, Keyspaces.history, .record,
    .audit,
  ]

  case entity(DocumentLine)
  /// An audit entry that is not in a batch yet.
  case auditEntry(AuditLine)
  /// An audit entry without its chain, which is there to be read and is not restored.
  case auditExcerpt(Bytes)
  /// An entity that could not be read.
  case omitted(Address)
  /// `lines` counts those between the header and this one.
  case end(lines: Int)

  func encode(into line: inout Bytes) {
    var fields: JSONFields
    switch self {
    case .entity(let entity):
      fields = JSONFields(capacity: 256 + entity.document.count)
      fields.add("kind", Keyspaces.kinds.name(of: entity.address.kind))
      fields.add("key", entity.address.key)
      fields.add("owner", entity.address.owner)
      fields.add("revision", entity.revision)
      fields.add("modified", entity.modified)
      entity.document.withUnsafeBytes { document in
        if entity.address.kind == Keyspaces.chunk {
          fields.add("base64") { $0 += [0x22] + Data(document).base64EncodedData() + [0x22] }
        } else if JSON.isBareLine(document) {
          fields.add("value") { $0.append(raw: document) }
        } else {
          fields.add("text") { $0.append(jsonString: document) }
        }
      }
    case .auditEntry(let entry): fields = JSONFields(wrapping: entry)
    case .auditExcerpt(let json): fields = ["kind": "audit-excerpt", "value": RawJSON(json)]
    case .omitted(let address):
      fields = [
        "kind": "omitted", "of": Keyspaces.kinds.name(of: address.kind), "key": address.key,
        "owner": address.owner,
      ]
    case .end(let lines): fields = ["kind": "end", "lines": lines]
    }
    line += fields.line()
  }

  /// Nil unless the line is well formed and fits the header. Anyone who knows a recipient can make a
  /// backup for it, so nothing in one is taken on trust.
  init?(_ line: JSONValue, within position: StorePosition) {
    switch line["kind"]?.string {
    case "audit-entry":
      guard let entry = line["value"], let sequence = entry["sequence"]?.count,
        sequence <= position.auditSequence, let timestamp = entry["timestamp"]?.integer
      else { return nil }
      self = .auditEntry(AuditLine(sequence: sequence, timestamp: timestamp, json: entry.bytes))
    case "audit-excerpt":
      guard let entry = line["value"] else { return nil }
      self = .auditExcerpt(entry.bytes)
    case "omitted":
      guard let address = line.address(kind: line["of"]?.string) else { return nil }
      self = .omitted(address)
    case "end":
      guard let lines = line["lines"]?.integer.flatMap(Int.init(exactly:)) else { return nil }
      self = .end(lines: lines)
    case let kind:
      guard let address = line.address(kind: kind), position.format > 1 || !address.needsFormat2,
        let revision = line["revision"]?.count, revision > 0,
        revision <= (address.kind == .audit ? position.auditSequence : position.lastRevision),
        let modified = line["modified"]?.integer,
        let document = address.kind == Keyspaces.chunk ? line.chunk : line.document,
        document.count <= Limits.documentBytes
      else { return nil }
      self = .entity(
        DocumentLine(address: address, revision: revision, modified: modified, document: document))
    }
  }
}

extension JSONFields {
  /// An audit entry as a backup spells it, which is also how a change set does.
  package init(wrapping entry: AuditLine) { self = ["kind": "audit-entry", "value": RawJSON(entry.json)] }
}

extension JSONValue {
  fileprivate var count: UInt64? { integer.flatMap(UInt64.init(exactly:)) }

  fileprivate var document: Bytes? {
    if let value = self["value"] { return value.bytes }
    return self["text"]?.stringBytes.flatMap { (try? JSON.validate($0)) == nil ? nil : $0 }
  }

  fileprivate var chunk: Bytes? {
    self["base64"]?.stringBytes.flatMap { Data(base64Encoded: Data($0)) }.map(Bytes.init)
  }

  fileprivate func address(kind name: String?) -> Address? {
    guard let kind = BackupLine.kinds.first(where: { Keyspaces.kinds.name(of: $0) == name }),
      let spelling = self["key"]?.string,
      let key = Self.key(spelling, of: kind), let owner = self["owner"],
      owner.kind == .null || owner.uuid != nil
    else { return nil }
    return Address(kind, owner: owner.uuid, key: key)
  }

  /// An old version's or a chunk's key is its record's, and then names of digits and letters after line feeds.
  private static func key(_ spelling: String, of kind: Keyspace) -> String? {
    guard kind == Keyspaces.history || kind == Keyspaces.chunk else { return try? RecordKey.stored(spelling) }
    let part = Address(kind, key: spelling)
    guard let record = try? RecordKey.stored(part.subject), (2...3).contains(part.partNames.count),
      part.partNames.allSatisfy({
        $0.utf8.count <= 32 && $0.allSatisfy { $0.isASCII && ($0.isNumber || $0.isLowercase) }
      })
    else { return nil }
    return ([record] + part.partNames).joined(separator: "\n")
  }
}

extension Address {
  fileprivate var needsFormat2: Bool {
    [Keyspaces.history, Keyspaces.chunk, Keyspaces.privateKey].contains(kind)
  }
}
