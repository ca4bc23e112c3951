import Formats
import Foundation

/// The plain text of an entity's file: one JSON object that describes the entity and ends with its
/// document, then spaces.
struct Envelope {
  static let smallestFileSize: Int = 4096
  static let largestFileSize: Int = fileSize(plaintextSize: Limits.documentBytes + 4096)

  let address: Address
  let revision: UInt64
  let modified: Int64

  /// Everything before the document.
  var opening: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(160 + address.key.utf8.count)
    bytes.append(text: #"{"kind":"#)
    bytes.append(jsonString: address.kind.name)
    bytes.append(text: #","key":"#)
    bytes.append(jsonString: address.key)
    bytes.append(text: #","owner":"#)
    bytes.append(jsonID: address.owner)
    bytes.append(text: #","revision":"#)
    bytes.append(text: String(revision))
    bytes.append(text: #","modified":"#)
    bytes.append(text: String(modified))
    bytes.append(text: #","value":"#)
    return bytes
  }

  /// Padmé: only the top few bits of a length show, at a cost of at most 12%.
  static func fileSize(plaintextSize: Int) -> Int {
    let size = plaintextSize + SealingKey.overhead
    guard size > smallestFileSize else { return smallestFileSize }
    let exponent = Int.bitWidth - 1 - size.leadingZeroBitCount
    let keptBits = Int.bitWidth - exponent.leadingZeroBitCount
    return size.roundedUp(to: 1 << (exponent - keptBits))
  }

  /// What a file says of itself, for when the catalog cannot be asked. Nil if it is no envelope.
  static func entity(describedBy plaintext: Bytes, file: FileID, generation: UInt32) -> Entity? {
    let object = JSONValue(trusted: plaintext)
    guard let kind = Space.entityKinds.first(where: { $0.name == object["kind"]?.string }),
      let key = object["key"]?.string,
      let revision = object["revision"]?.integer.flatMap(UInt64.init(exactly:)),
      let modified = object["modified"]?.integer, let end = plaintext.lastIndex(of: UInt8(ascii: "}"))
    else { return nil }
    let address = Address(kind, owner: object["owner"]?.uuid, key: key)
    let opening = Envelope(address: address, revision: revision, modified: modified).opening
    guard plaintext.starts(with: opening), end > opening.count else { return nil }
    let entry = Entry(
      file: file, revision: revision, generation: generation, size: end - opening.count,
      valueOffset: opening.count, modified: modified)
    return Entity(address: address, entry: entry)
  }
}

extension JSONValue {
  var uuid: UUID? { string.flatMap(UUID.init(uuidString:)) }
}

extension Bytes {
  package mutating func append(text: String) { append(contentsOf: text.utf8) }

  /// A quoted UUID in lower case, or `null`.
  package mutating func append(jsonID id: UUID?) {
    guard let id else { return append(text: "null") }
    append(UInt8(ascii: "\""))
    append(text: id.text)
    append(UInt8(ascii: "\""))
  }
}
