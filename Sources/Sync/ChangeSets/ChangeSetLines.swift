import Formats
import FoundationEssentials

/// The first line of a change set.
struct Preamble: Codable {
  static let currentFormat: Int = 1

  var kind: String = "secstore-changes"
  var format: Int = Preamble.currentFormat
  /// Whether the records are one user's, and travel without their owner.
  let isOneUser: Bool
  /// Every one that the sender knows of, so that none depends on a single change set arriving.
  let revocations: [Revocation]
}

/// All that a sender knows of one record, one account, or the erasure of one user.
struct Change {
  let address: Address
  let set: VersionSet
  /// By the version's name. Deletions have none.
  var contents: [String: Bytes] = [:]

  /// A line for the versions, then a backup's line for each that has content.
  func encode(into lines: inout Bytes) {
    let fields: JSONFields = [
      "kind": "versions", "of": Keyspaces.kinds.name(of: address.kind), "key": address.key,
      "owner": address.owner, "value": RawJSON(set.json),
    ]
    lines += fields.line()
    for version in set.versions {
      guard let content = contents[version.name] else { continue }
      DocumentLine(
        address: address, revision: UInt64(clamping: version.counter), modified: version.modified,
        document: content
      )
      .encode(into: &lines)
    }
  }
}

/// Each later part of a change set.
enum ChangeSetPart {
  case change(Change)
  case auditEntry(AuditLine)

  struct Malformed: Error {}

  /// Nil at the end. A trusted device may be faulty, so nothing is taken unchecked.
  init?(from lines: JSONReader) throws {
    guard let line = try lines.next() else { return nil }
    guard line["kind"]?.string != "audit-entry" else {
      guard let entry = line["value"].flatMap(AuditLog.line(received:)) else { throw Malformed() }
      self = .auditEntry(entry)
      return
    }
    guard line["kind"]?.string == "versions", let address = Self.address(in: line),
      let set = line["value"].flatMap(VersionSet.init), address.kind != .owner || set == VersionSet().erased
    else { throw Malformed() }
    var change = Change(address: address, set: set)
    for version in set.versions where !version.isDeletion {
      guard let content = try lines.next().flatMap(DocumentLine.init), content.address == address,
        content.revision == version.counter
      else { throw Malformed() }
      change.contents[version.name] = content.document
    }
    self = .change(change)
  }

  private static func address(in line: JSONValue) -> Address? {
    guard let spelling = line["key"]?.string, let key = try? RecordKey.stored(spelling),
      let field = line["owner"]
    else { return nil }
    let owner = field.string.flatMap(UUID.init(uuidString:))
    guard owner != nil || field.kind == .null else { return nil }
    switch line["of"]?.string {
    case Keyspaces.kinds.name(of: .record): return Address(.record, owner: owner, key: key)
    case Keyspaces.kinds.name(of: Keyspaces.user) where key == owner?.text:
      return Address(Keyspaces.user, owner: owner, key: key)
    case Keyspaces.kinds.name(of: .owner) where owner == nil && UUID(uuidString: key)?.text == key:
      return Address(.owner, key: key)
    default: return nil
    }
  }
}
