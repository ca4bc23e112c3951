import Glibc
import Primitives

extension JSONValue {
  /// Whether the two differ in nothing but layout, escapes and the order of members. Numbers must be spelled
  /// alike, since the last zero of `71.50` says how exact it is.
  package func hasSameContent(as other: JSONValue) -> Bool {
    if withUnsafeBytes({ own in other.withUnsafeBytes(own.hasSameBytes) }) { return true }
    switch (kind, other.kind) {
    case (.string, .string): return stringBytes == other.stringBytes
    case (.array, .array): return elements.elementsEqual(other.elements) { $0.hasSameContent(as: $1) }
    case (.object, .object):
      return sortedMembers.elementsEqual(other.sortedMembers) {
        $0.name == $1.name && $0.value.hasSameContent(as: $1.value)
      }
    default: return false
    }
  }

  /// Members of one name keep their order, since the first of them counts.
  private var sortedMembers: [(name: Bytes, value: JSONValue)] {
    members.map { (name: Bytes($0.name.utf8), value: $0.value) }.sorted {
      $0.name.lexicographicallyPrecedes($1.name)
    }
  }
}

extension UnsafeRawBufferPointer {
  fileprivate func hasSameBytes(as other: UnsafeRawBufferPointer) -> Bool {
    guard let own = baseAddress, let theirs = other.baseAddress else { return count == other.count }
    return count == other.count && memcmp(own, theirs, count) == 0
  }
}
