import Formats
import FoundationEssentials

/// The first line of a change set.
struct Preamble: Codable {
  /// Format 2 may hold stored files and private records. Release 1 refuses it, and passes over the members of
  /// format 1 that it does not know.
  static let newestFormat: Int = 2

  var kind: String = "secstore-changes"
  var format: Int = 1
  /// Whether the records are one user's, and travel without their owner.
  let isOneUser: Bool
  /// Every one that the sender knows of, so that none depends on a single change set arriving.
  let revocations: [Revocation]
  /// The newest format that the sender reads. Release 1 sends neither this nor what follows.
  var reads: Int?
  /// Milliseconds since 1970, by the sender's clock.
  var sent: Int64?
  /// The ids of the devices whose changes are not to be taken.
  var receiveOnly: [String]?
  /// Every one that the sender knows of, as far as the share covers it.
  var erasedPrefixes: [ErasedPrefix]?
  /// The ids of the devices that the sender trusts.
  var trusted: [String]?
  /// By device, the ids of the stored files that the sender asks it to send again.
  var wantedFiles: [String: [String]]?
}

/// All that a sender knows of one record, one account, or the erasure of one user.
struct Change {
  var address: Address
  var set: VersionSet
  /// By the version's name. Deletions have none.
  var contents: [String: Bytes] = [:]
  var ancestors: [Ancestor] = []
  /// The ids of the stored files whose chunks do not follow, since they were sent before.
  var omittedFiles: [String] = []

  var files: [FileContent] {
    self.set.versions.compactMap { contents[$0.name].flatMap(FileContent.init(namedBy:)) }
  }
  var needsFormat2: Bool {
    address.kind == Keyspaces.privateKey || contents.values.contains { !$0.isPlainDocument }
  }

  /// A line for the versions, then a backup's line for each that has content.
  func encode(into lines: inout Bytes) {
    var fields: JSONFields = [
      "kind": "versions", "of": Keyspaces.kinds.name(of: address.kind), "key": address.key,
      "owner": address.owner, "value": RawJSON(set.json),
    ]
    if !ancestors.isEmpty { fields.add("ancestors", RawJSON(ancestors.json)) }
    if !omittedFiles.isEmpty { fields.add("omittedFiles", omittedFiles.joined(separator: " ")) }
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
  /// Of a stored file that the change before it names.
  case chunk(DocumentLine)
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
    guard line["kind"]?.string != Keyspaces.kinds.name(of: Keyspaces.chunk) else {
      guard let chunk = DocumentLine(line) else { throw Malformed() }
      self = .chunk(chunk)
      return
    }
    guard line["kind"]?.string == "versions", let address = Self.address(in: line),
      let set = line["value"].flatMap(VersionSet.init),
      address.kind != .owner || (set.erasures == 1 && set.seen.isEmpty)
    else { throw Malformed() }
    var change = Change(address: address, set: set, ancestors: [Ancestor](json: line["ancestors"]))
    change.omittedFiles = line["omittedFiles"]?.string?.split(separator: " ").map(String.init) ?? []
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
    case Keyspaces.kinds.name(of: Keyspaces.privateKey) where owner != nil:
      return Address(Keyspaces.privateKey, owner: owner, key: key)
    case Keyspaces.kinds.name(of: .owner) where owner == nil && UUID(uuidString: key)?.text == key:
      return Address(.owner, key: key)
    default: return nil
    }
  }
}
