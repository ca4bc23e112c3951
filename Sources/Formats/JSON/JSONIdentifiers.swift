import FoundationEssentials
import Primitives

extension JSONValue {
  package var uuid: UUID? { string.flatMap(UUID.init(uuidString:)) }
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
