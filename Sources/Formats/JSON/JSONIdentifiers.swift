import FoundationEssentials
import Primitives

extension JSONValue {
  package var uuid: UUID? { string.flatMap(UUID.init(uuidString:)) }
}

extension Bytes {
  package mutating func append(text: String) {
    var text = text
    text.withUTF8 { append(contentsOf: $0) }
  }
}
