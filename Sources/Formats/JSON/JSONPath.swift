import Primitives

/// A dotted path such as `name.0.family`. A backslash makes the next character part of a name.
package struct JSONPath: Sendable, Hashable {
  struct Step: Sendable, Hashable {
    let name: Bytes
    let index: Int?
  }

  let steps: [Step]

  /// Nil if the path or one of its names is empty, or if it is deeper than a document can be.
  package init?(_ dotted: String) {
    var names: [Bytes] = [[]]
    var bytes = dotted.utf8.makeIterator()
    while let byte = bytes.next() {
      if byte == UInt8(ascii: ".") {
        names.append([])
      } else {
        names[names.count - 1].append(byte == UInt8(ascii: "\\") ? bytes.next() ?? byte : byte)
      }
    }
    guard !names.contains([]), names.count <= JSON.maximumDepth else { return nil }
    steps = names.map { name in
      Step(
        name: name,
        index: name.allSatisfy { $0 &- 0x30 < 10 } ? Int(String(decoding: name, as: UTF8.self)) : nil)
    }
  }

  /// An order in which an array's elements come by position, and a field before those inside it.
  package func precedes(_ other: JSONPath) -> Bool {
    steps.lexicographicallyPrecedes(other.steps) { left, right in
      left.index == right.index
        ? left.name.lexicographicallyPrecedes(right.name) : (left.index ?? -1) < (right.index ?? -1)
    }
  }
}

extension JSONValue {
  /// Every value that the path leads to, in the document's order. At an array a number picks one
  /// element, and a name goes on in each. An array at the path's end gives its elements.
  package func values(at path: JSONPath) -> [JSONValue] {
    var found: [JSONValue] = []
    forEachValue(at: path) { found.append($0) }
    return found
  }

  /// Visits the same values one at a time, so that a long array costs no memory.
  package func forEachValue(at path: JSONPath, _ visit: (JSONValue) throws -> Void) rethrows {
    _ = try containsValue(at: path) { value in
      try visit(value)
      return false
    }
  }

  /// Whether one of those values meets the test. It stops at the first that does.
  package func containsValue(at path: JSONPath, where test: (JSONValue) throws -> Bool) rethrows -> Bool {
    try contains(path, step: 0, depth: 0, opensLastArray: true, test)
  }

  /// The same, but an array at the path's end is tested as a whole, so that an empty one is found too.
  package func containsField(at path: JSONPath, where test: (JSONValue) -> Bool) -> Bool {
    contains(path, step: 0, depth: 0, opensLastArray: false, test)
  }

  /// The field as it is spelled, or an array if it is in several elements. Nil if it is absent.
  package func selecting(_ path: JSONPath) -> JSONValue? {
    var found: [JSONValue] = []
    _ = containsField(at: path) { field in
      found.append(field)
      return false
    }
    guard found.count > 1 else { return found.first }
    let elements = found.map(\.bytes).joined(separator: [UInt8(ascii: ",")])
    return JSONValue(trusted: [UInt8(ascii: "[")] + Bytes(elements) + [UInt8(ascii: "]")])
  }

  private func contains(
    _ path: JSONPath, step: Int, depth: Int, opensLastArray: Bool, _ test: (JSONValue) throws -> Bool
  ) rethrows -> Bool {
    guard depth <= JSON.maximumDepth else { return false }
    let isAtEnd = step == path.steps.count
    if isAtEnd, kind != .array || !opensLastArray { return try test(self) }
    if kind == .array, isAtEnd || path.steps[step].index == nil {
      return try containsElement {
        try $0.contains(path, step: step, depth: depth + 1, opensLastArray: opensLastArray, test)
      }
    }
    let next =
      kind == .array
      ? path.steps[step].index.flatMap(element(at:)) : path.steps[step].name.withUnsafeBytes(member(named:))
    return try next?.contains(path, step: step + 1, depth: depth + 1, opensLastArray: opensLastArray, test)
      ?? false
  }
}
