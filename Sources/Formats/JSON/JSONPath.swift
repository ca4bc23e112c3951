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
    collect(path.steps[...], depth: 0, into: &found)
    return found
  }

  private func collect(_ steps: ArraySlice<JSONPath.Step>, depth: Int, into found: inout [JSONValue]) {
    guard depth <= JSON.maximumDepth else { return }
    if kind == .array {
      if let index = steps.first?.index {
        elements.dropFirst(index).first?.collect(steps.dropFirst(), depth: depth + 1, into: &found)
      } else {
        for element in elements { element.collect(steps, depth: depth + 1, into: &found) }
      }
    } else if let step = steps.first {
      step.name.withUnsafeBytes(member(named:))?.collect(steps.dropFirst(), depth: depth + 1, into: &found)
    } else {
      found.append(self)
    }
  }
}
