import Glibc
import Primitives

extension JSONValue {
  /// Whether the two differ in nothing but layout, escapes and the order of members. Unless `numbersByValue`,
  /// numbers must be spelled alike, since the last zero of `71.50` says how exact it is.
  package func hasSameContent(as other: JSONValue, numbersByValue: Bool = false) -> Bool {
    if withUnsafeBytes({ own in other.withUnsafeBytes(own.hasSameBytes) }) { return true }
    switch (kind, other.kind) {
    case (.string, .string): return stringBytes == other.stringBytes
    case (.number, .number):
      return numbersByValue && exactNumber.map { $0 == other.exactNumber ?? "" } == true
    case (.array, .array):
      return elements.elementsEqual(other.elements) {
        $0.hasSameContent(as: $1, numbersByValue: numbersByValue)
      }
    case (.object, .object):
      return sortedMembers.elementsEqual(other.sortedMembers) {
        $0.name == $1.name && $0.value.hasSameContent(as: $1.value, numbersByValue: numbersByValue)
      }
    default: return false
    }
  }

  /// One spelling for each value, such as `715e-1`. Nil if the exponent is out of all range.
  private var exactNumber: String? {
    let parts = String(decoding: bytes, as: UTF8.self).lowercased().split(separator: "e")
    guard let mantissa = parts.first, let exponent = parts.count > 1 ? Int32(parts[1]) : 0 else { return nil }
    let digits = mantissa.filter(\.isNumber).drop { $0 == "0" }
    let (zeros, decimals) = (
      digits.reversed().prefix { $0 == "0" }.count, mantissa.drop { $0 != "." }.dropFirst().count
    )
    guard !digits.isEmpty else { return "0" }
    return
      "\(mantissa.hasPrefix("-") ? "-" : "")\(digits.dropLast(zeros))e\(Int(exponent) + zeros - decimals)"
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
