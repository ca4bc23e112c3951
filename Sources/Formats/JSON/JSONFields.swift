import FoundationEssentials
import Primitives

/// A value that can be written as compact JSON.
package protocol JSONWritable {
  func write(to json: inout Bytes)
}

extension JSONWritable {
  package var jsonBytes: Bytes {
    var json = Bytes()
    write(to: &json)
    return json
  }
}

/// A JSON object whose members stay in the order written: `["key": key, "revision": 3]`.
///
/// `add` writes straight into one buffer, so code that runs for every record uses it and not the literal.
package struct JSONFields: JSONWritable, ExpressibleByDictionaryLiteral {
  /// The object so far, without its closing brace.
  private var bytes: Bytes
  private var isEmpty: Bool = true

  package init(capacity: Int) {
    bytes = []
    bytes.reserveCapacity(capacity)
    bytes.append(UInt8(ascii: "{"))
  }

  package init(dictionaryLiteral fields: (String, any JSONWritable)...) {
    self.init(capacity: 32 * fields.count)
    for (name, value) in fields { add(name, value) }
  }

  package var byteCount: Int { bytes.count }

  package mutating func add(_ name: String, _ value: some JSONWritable) {
    addName(name)
    value.write(to: &bytes)
  }

  /// `write` must append one JSON value.
  package mutating func add(_ name: String, writing write: (inout Bytes) -> Void) {
    addName(name)
    write(&bytes)
  }

  private mutating func addName(_ name: String) {
    if !isEmpty { bytes.append(UInt8(ascii: ",")) }
    isEmpty = false
    bytes.append(jsonString: name)
    bytes.append(UInt8(ascii: ":"))
  }

  /// Everything before the value of a last member. The caller writes that, and the closing brace.
  package consuming func opening(before name: String) -> Bytes {
    addName(name)
    return bytes
  }

  /// What stands between the value of one member and that of the next, for an object that is written in pieces.
  package static func separator(before name: String) -> Bytes {
    var fields = JSONFields(capacity: name.utf8.count + 4)
    (fields.bytes, fields.isEmpty) = ([], false)
    return fields.opening(before: name)
  }

  /// The object without its opening brace, which ``joined(with:)`` puts at the end of another.
  package consuming func continuation() -> Bytes {
    bytes.removeFirst()
    bytes.append(UInt8(ascii: "}"))
    return bytes
  }

  /// One object with these members and then those of a ``continuation()``. Neither may be empty.
  package consuming func joined(with continuation: Bytes) -> Bytes {
    bytes.append(UInt8(ascii: ","))
    bytes.append(contentsOf: continuation)
    return bytes
  }

  /// The object and a line end.
  package consuming func line() -> Bytes {
    bytes.append(text: "}\n")
    return bytes
  }

  package func write(to json: inout Bytes) {
    json.append(contentsOf: bytes)
    json.append(UInt8(ascii: "}"))
  }
}

/// Bytes that are valid JSON already, and are written as they are.
package struct RawJSON: JSONWritable {
  private let bytes: Bytes

  package init(_ bytes: Bytes) { self.bytes = bytes }

  /// Without the white space between its tokens.
  package init(compacting document: some ContiguousBytes) {
    var compact = Bytes()
    document.withUnsafeBytes { compact.append(compactJSON: $0) }
    bytes = compact
  }

  package func write(to json: inout Bytes) { json.append(contentsOf: bytes) }
}

extension JSONWritable where Self: BinaryInteger {
  package func write(to json: inout Bytes) { json.append(text: description) }
}

extension Int: JSONWritable {}
extension Int64: JSONWritable {}
extension UInt32: JSONWritable {}
extension UInt64: JSONWritable {}

extension Bool: JSONWritable {
  package func write(to json: inout Bytes) { json.append(text: description) }
}

extension String: JSONWritable {
  package func write(to json: inout Bytes) { json.append(jsonString: self) }
}

extension UUID: JSONWritable {
  package func write(to json: inout Bytes) {
    json.append(UInt8(ascii: "\""))
    json.append(textOf: self)
    json.append(UInt8(ascii: "\""))
  }
}

extension Date: JSONWritable {
  package func write(to json: inout Bytes) { timestamp.write(to: &json) }
}

extension Optional: JSONWritable where Wrapped: JSONWritable {
  package func write(to json: inout Bytes) {
    if let self { self.write(to: &json) } else { json.append(text: "null") }
  }
}

extension Sequence where Self: JSONWritable, Element: JSONWritable {
  package func write(to json: inout Bytes) {
    json.append(UInt8(ascii: "["))
    let start = json.count
    for element in self {
      if json.count > start { json.append(UInt8(ascii: ",")) }
      element.write(to: &json)
    }
    json.append(UInt8(ascii: "]"))
  }
}

extension Array: JSONWritable where Element: JSONWritable {}
extension ArraySlice: JSONWritable where Element: JSONWritable {}

extension Dictionary: JSONWritable where Key == String, Value: JSONWritable {
  /// In the order of the keys.
  package func write(to json: inout Bytes) {
    guard !isEmpty else { return json.append(text: "{}") }
    var fields = JSONFields(capacity: 32 * count)
    for (name, value) in sorted(by: { $0.key < $1.key }) { fields.add(name, value) }
    fields.write(to: &json)
  }
}
