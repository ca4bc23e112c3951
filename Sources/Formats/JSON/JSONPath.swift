import Primitives

/// A dotted path such as `name.0.family`. A backslash makes the next character part of a name.
package struct JSONPath: Sendable, Hashable {
  fileprivate struct Step: Sendable, Hashable {
    let name: Bytes
    let index: Int?
  }

  fileprivate let steps: [Step]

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
    try containsValue(path, step: 0, depth: 0, test)
  }

  private func containsValue(_ path: JSONPath, step: Int, depth: Int, _ test: (JSONValue) throws -> Bool)
    rethrows -> Bool
  {
    guard depth <= JSON.maximumDepth else { return false }
    let isAtEnd = step == path.steps.count
    guard kind == .array else {
      if isAtEnd { return try test(self) }
      let member = path.steps[step].name.withUnsafeBytes(member(named:))
      return try member?.containsValue(path, step: step + 1, depth: depth + 1, test) ?? false
    }
    guard !isAtEnd, let index = path.steps[step].index else {
      return try containsElement { try $0.containsValue(path, step: step, depth: depth + 1, test) }
    }
    return try element(at: index)?.containsValue(path, step: step + 1, depth: depth + 1, test) ?? false
  }
}
