import Primitives

/// Changes single fields of a valid document, and leaves every other byte as it is.
package struct JSONEditor {
  /// Why a path leads to no place that could be changed.
  package enum Obstacle: Error {
    /// A value on the way is neither an object nor an array.
    case scalar
    /// The path meets an array with a name, and not with a position.
    case nameInArray
    /// The position is neither in the array nor right after it.
    case pastEndOfArray
  }

  /// A member of an object, or an element of an array.
  private struct Part {
    let start: Int
    /// Just past a member's name.
    let nameEnd: Int
    let value: Range<Int>
    let isWanted: Bool
  }

  package private(set) var document: Bytes

  package init(_ document: Bytes) { self.document = document }

  /// Gives the field a value, which must be valid JSON. Objects on the way are made where they are absent
  /// or null. Readers disagree on which of two members with one name counts, so both are changed.
  package mutating func set(_ path: JSONPath, to value: Bytes) throws(Obstacle) {
    try change(path.steps[...], in: document.withUnsafeBytes(JSON.bareRange), to: value)
  }

  /// Removes the field, if it is there.
  package mutating func remove(_ path: JSONPath) throws(Obstacle) {
    try change(path.steps[...], in: document.withUnsafeBytes(JSON.bareRange), to: nil)
  }

  private mutating func change(_ steps: ArraySlice<JSONPath.Step>, in place: Range<Int>, to value: Bytes?)
    throws(Obstacle)
  {
    let opening = document[place.lowerBound]
    guard let step = steps.first, opening == UInt8(ascii: "{") || opening == UInt8(ascii: "[") else {
      guard let value else { return }
      guard steps.isEmpty || opening == UInt8(ascii: "n") else { throw .scalar }
      return document.replaceSubrange(place, with: Self.nesting(value, in: steps))
    }
    let isObject = opening == UInt8(ascii: "{")
    guard isObject || step.index != nil else { throw .nameInArray }
    let parts = parts(at: place.lowerBound, wanting: step)
    if let value, !parts.contains(where: \.isWanted) {
      guard isObject || step.index == parts.count else { throw .pastEndOfArray }
      let nested = Self.nesting(value, in: steps.dropFirst())
      return append(nested, named: isObject ? step.name : nil, after: parts, at: place.lowerBound)
    }
    guard value != nil || steps.count > 1 else { return removeWanted(of: parts) }
    // From the back, so that a change moves none of the places that are still to be used.
    for part in parts.reversed() where part.isWanted {
      try change(steps.dropFirst(), in: part.value, to: value)
    }
  }

  private func parts(at opening: Int, wanting step: JSONPath.Step) -> [Part] {
    document.withUnsafeBytes { bytes in
      let text = RawText(bytes)
      let isObject = text[opening] == UInt8(ascii: "{")
      var (parts, start): ([Part], Int) = ([], text.skippingSpace(from: opening + 1))
      while text[start] | 0x20 != UInt8(ascii: "}") {
        let nameEnd = isObject ? text.endOfString(at: start) : start
        let valueStart = isObject ? text.skippingSpace(from: text.skippingSpace(from: nameEnd) + 1) : start
        let value = valueStart..<text.endOfValue(at: valueStart)
        let isWanted =
          isObject
          ? step.name.withUnsafeBytes { JSON.string(bytes.part(start..<nameEnd), equals: $0) }
          : step.index == parts.count
        parts.append(Part(start: start, nameEnd: nameEnd, value: value, isWanted: isWanted))
        let next = text.skippingSpace(from: value.upperBound)
        guard text[next] == UInt8(ascii: ",") else { break }
        start = text.skippingSpace(from: next + 1)
      }
      return parts
    }
  }

  /// The new part is spaced as the last one is.
  private mutating func append(_ value: Bytes, named name: Bytes?, after parts: [Part], at opening: Int) {
    var text = Bytes()
    if let last = parts.last {
      text = [UInt8(ascii: ",")] + document[..<last.start].reversed().prefix(while: JSON.isSpace).reversed()
    }
    if let name {
      name.withUnsafeBytes { text.append(jsonString: $0) }
      text += parts.last.map { document[$0.nameEnd..<$0.value.lowerBound] } ?? [UInt8(ascii: ":")]
    }
    document.insert(contentsOf: text + value, at: parts.last?.value.upperBound ?? opening + 1)
  }

  /// A part goes with the comma after it, or if no kept part follows, with the comma before it.
  private mutating func removeWanted(of parts: [Part]) {
    guard let first = parts.first, let last = parts.last else { return }
    let lastKept = parts.lastIndex { !$0.isWanted }
    document.removeSubrange(
      (lastKept.map { parts[$0].value.upperBound } ?? first.start)..<last.value.upperBound)
    for index in (0..<(lastKept ?? 0)).reversed() where parts[index].isWanted {
      document.removeSubrange(parts[index].start..<parts[index + 1].start)
    }
  }

  private static func nesting(_ value: Bytes, in steps: ArraySlice<JSONPath.Step>) -> Bytes {
    steps.reversed().reduce(value) { inner, step in
      // Nobody who writes `name.0.family` means a member that is named 0.
      if step.index == 0 { return [UInt8(ascii: "[")] + inner + [UInt8(ascii: "]")] }
      var object = [UInt8(ascii: "{")]
      step.name.withUnsafeBytes { object.append(jsonString: $0) }
      return object + [UInt8(ascii: ":")] + inner + [UInt8(ascii: "}")]
    }
  }
}
