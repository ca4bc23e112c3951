import Formats
import Primitives

/// The plain text of an entity's file: one JSON object that describes the entity and ends with its
/// document, then spaces.
struct Envelope {
  static let largestFileSize: Int = Padding.boxSize(forPlaintext: Limits.documentBytes + 4096)

  let address: Address
  let revision: UInt64
  let modified: Int64

  /// Everything before the document.
  func opening(kinds: EntityKinds) -> Bytes {
    var fields = JSONFields(capacity: 160 + address.key.utf8.count)
    fields.add("kind", kinds.name(of: address.kind))
    fields.add("key", address.key)
    fields.add("owner", address.owner)
    fields.add("revision", revision)
    fields.add("modified", modified)
    return fields.opening(before: "value")
  }

  /// What a file says of itself, for when the catalog cannot be asked. Nil if it is no envelope.
  static func entity(describedBy plaintext: Bytes, file: FileID, generation: UInt32, kinds: EntityKinds)
    -> Entity?
  {
    let object = JSONValue(trusted: plaintext)
    guard let kind = kinds.keyspace(named: object["kind"]?.string),
      let key = object["key"]?.string,
      let revision = object["revision"]?.integer.flatMap(UInt64.init(exactly:)),
      let modified = object["modified"]?.integer, let end = plaintext.lastIndex(of: UInt8(ascii: "}"))
    else { return nil }
    let address = Address(kind, owner: object["owner"]?.uuid, key: key)
    let opening = Envelope(address: address, revision: revision, modified: modified).opening(kinds: kinds)
    guard plaintext.starts(with: opening), end > opening.count else { return nil }
    let entry = Entry(
      file: file, revision: revision, generation: generation, size: end - opening.count,
      valueOffset: opening.count, modified: modified)
    return Entity(address: address, entry: entry)
  }
}
