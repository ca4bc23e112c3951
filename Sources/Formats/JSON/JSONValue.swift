import Primitives

/// A read-only view of JSON. Nothing is parsed until it is asked for, and parts share the whole's bytes.
package struct JSONValue: Sendable {
  package enum Kind: Sendable {
    case object, array, string, number, bool, null
  }

  private let storage: Bytes
  private let range: Range<Int>

  package init(validating bytes: Bytes) throws {
    try JSON.validate(bytes)
    self.init(trusted: bytes)
  }

  /// For a message that holds documents, up to `wrappingLevels` below its top.
  package init(validating bytes: Bytes, wrappingLevels: UInt8) throws {
    try bytes.withUnsafeBytes { text in
      var validator = JSONValidator(text, wrappingLevels: wrappingLevels)
      do throws(JSONFault) { try validator.document() } catch {
        throw error.reported(in: text, from: TextPosition())
      }
    }
    self.init(trusted: bytes)
  }

  /// For bytes that were checked before. Other bytes give meaningless answers, but never a trap.
  package init(trusted bytes: Bytes) {
    self.init(bytes, bytes.withUnsafeBytes(JSON.bareRange))
  }

  private init(_ storage: Bytes, _ range: Range<Int>) {
    self.storage = storage
    self.range = range
  }

  package var kind: Kind {
    switch range.isEmpty ? 0x6E : storage[range.lowerBound] {
    case 0x7B: .object
    case 0x5B: .array
    case 0x22: .string
    case 0x74, 0x66: .bool
    case 0x6E: .null
    default: .number
    }
  }

  /// The value as it is spelled, without the white space around it.
  package var bytes: Bytes { range.count == storage.count ? storage : Bytes(storage[range]) }

  /// Lends ``bytes`` without copying them.
  package func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
    try storage.withUnsafeBytes { try body(UnsafeRawBufferPointer(rebasing: $0[range])) }
  }

  /// A string's content with its escapes resolved. Half a surrogate pair gives bytes that are not UTF-8.
  package var stringBytes: Bytes? { kind == .string ? withUnsafeBytes(JSON.unescape) : nil }

  /// Nil for another kind of value, and for a string with half a surrogate pair.
  package var string: String? {
    stringBytes.flatMap { bytes in
      let text = String(decoding: bytes, as: UTF8.self)
      return bytes.withUnsafeBytes { RawText($0).skippingASCII(from: 0) == $0.count }
        || text.utf8.elementsEqual(bytes) ? text : nil
    }
  }

  /// Nil unless this is a number without fraction or exponent that fits.
  package var integer: Int64? {
    kind == .number ? withUnsafeBytes { Int64(String(decoding: $0, as: UTF8.self)) } : nil
  }

  package var bool: Bool? { kind == .bool ? storage[range.lowerBound] == 0x74 : nil }

  /// An object's member. Of two with one name it is the first, as for `JSONDecoder`.
  package subscript(name: String) -> JSONValue? {
    var name = name
    return name.withUTF8 { member(named: UnsafeRawBufferPointer($0)) }
  }

  /// An object's members in their order; none for another kind of value.
  package var members: [(name: String, value: JSONValue)] { members(atMost: .max) ?? [] }

  /// Nil if there are more, which it finds out without gathering them all.
  package func members(atMost limit: Int) -> [(name: String, value: JSONValue)]? {
    var members: [(name: String, value: JSONValue)] = []
    forEachMember { name, value in
      members.append((String(decoding: JSON.unescape(name), as: UTF8.self), part(value)))
      return members.count <= limit
    }
    return members.count <= limit ? members : nil
  }

  /// An array's elements; none for another kind of value.
  package var elements: [JSONValue] { elements(atMost: .max) ?? [] }

  /// Nil if there are more, which it finds out without gathering them all.
  package func elements(atMost limit: Int) -> [JSONValue]? {
    var elements: [JSONValue] = []
    let hasMore = containsElement { element in
      elements.append(element)
      return elements.count > limit
    }
    return hasMore ? nil : elements
  }

  /// Whether this is an array with an element that meets the test. It stops at the first that does.
  package func containsElement(where test: (JSONValue) throws -> Bool) rethrows -> Bool {
    guard kind == .array else { return false }
    return try withUnsafeBytes { bytes in
      let text = RawText(bytes)
      var start = text.skippingSpace(from: 1)
      while case let end = text.endOfValue(at: start), end > start {
        if try test(part(start..<end)) { return true }
        start = text.skippingSpace(from: text.skippingSpace(from: end) + 1)
      }
      return false
    }
  }

  /// Whether the content of some string, at any depth, meets the test. Members' names do not count.
  package func containsString(where test: (Bytes) -> Bool) -> Bool {
    withUnsafeBytes { bytes in
      let text = RawText(bytes)
      var end = 0
      while let start = bytes.offset(of: 0x22, from: end) {
        end = text.endOfString(at: start)
        if text[text.skippingSpace(from: end)] != 0x3A, test(JSON.unescape(bytes.part(start..<end))) {
          return true
        }
      }
      return false
    }
  }

  func element(at index: Int) -> JSONValue? {
    var (position, found): (Int, JSONValue?) = (0, nil)
    _ = containsElement { element in
      if position == index { found = element }
      position += 1
      return found != nil
    }
    return found
  }

  /// A copy in which each member for which `replacement` gives JSON has that value. All else stays byte for byte.
  func replacingMembers(_ replacement: (String, JSONValue) -> Bytes?) -> JSONValue {
    var result = Bytes()
    var copied = range.lowerBound
    for (name, value) in members {
      guard let json = replacement(name, value) else { continue }
      result += storage[copied..<value.range.lowerBound] + json
      copied = value.range.upperBound
    }
    return result.isEmpty ? self : JSONValue(trusted: result + storage[copied..<range.upperBound])
  }

  func member(named name: UnsafeRawBufferPointer) -> JSONValue? {
    var found: Range<Int>?
    forEachMember { spelling, value in
      if JSON.string(spelling, equals: name) { found = value }
      return found == nil
    }
    return found.map(part)
  }

  /// Gives each name, still quoted, and its value's place, for as long as `visit` returns true.
  @inline(__always)
  private func forEachMember(_ visit: (UnsafeRawBufferPointer, Range<Int>) -> Bool) {
    guard kind == .object else { return }
    withUnsafeBytes { bytes in
      let text = RawText(bytes)
      var nameStart = text.skippingSpace(from: 1)
      while text[nameStart] == 0x22 {
        let nameEnd = text.endOfString(at: nameStart)
        let start = text.skippingSpace(from: text.skippingSpace(from: nameEnd) + 1)
        let end = text.endOfValue(at: start)
        guard end > start, visit(UnsafeRawBufferPointer(rebasing: bytes[nameStart..<nameEnd]), start..<end)
        else { return }
        nameStart = text.skippingSpace(from: text.skippingSpace(from: end) + 1)
      }
    }
  }

  private func part(_ place: Range<Int>) -> JSONValue {
    JSONValue(storage, range.lowerBound + place.lowerBound..<range.lowerBound + place.upperBound)
  }
}
