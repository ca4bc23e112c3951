/// Yields elements one by one, reading as it goes. Unlike an iterator, it can fail.
///
/// Its steps are inlinable, or each element would pass through them as a value of unknown type.
@usableFromInline
package struct Cursor<Element> {
  @usableFromInline package let next: () throws -> Element?

  @usableFromInline package init(_ next: @escaping () throws -> Element?) { self.next = next }

  @inlinable
  package func compactMap<Output>(_ transform: @escaping (Element) throws -> Output?) -> Cursor<Output> {
    Cursor<Output> {
      while let element = try next() {
        if let output = try transform(element) { return output }
      }
      return nil
    }
  }

  @inlinable
  package func flatMap<Output>(_ expand: @escaping (Element) throws -> [Output]) -> Cursor<Output> {
    var pending: ArraySlice<Output> = []
    return Cursor<Output> {
      while pending.isEmpty, let element = try next() { pending = try expand(element)[...] }
      return pending.popFirst()
    }
  }

  @inlinable
  package func followed(by other: Cursor) -> Cursor { Cursor { try next() ?? other.next() } }

  @inlinable
  package func filter(_ isIncluded: @escaping (Element) -> Bool) -> Cursor {
    compactMap { isIncluded($0) ? $0 : nil }
  }

  @inlinable
  package func prefix(while isIncluded: @escaping (Element) -> Bool) -> Cursor {
    var hasEnded = false
    return Cursor {
      if !hasEnded, let element = try next(), isIncluded(element) { return element }
      hasEnded = true
      return nil
    }
  }

  /// The next elements, at most `limit` of them.
  @inlinable
  package func take(_ limit: Int = .max) throws -> [Element] {
    var elements: [Element] = []
    while elements.count < limit, let element = try next() { elements.append(element) }
    return elements
  }

  @inlinable
  package func each(_ body: (Element) throws -> Void) throws {
    while let element = try next() { try body(element) }
  }

  /// The elements of one cursor after another, each made only when it is reached.
  @inlinable
  package static func joining<Part>(_ parts: [Part], _ open: @escaping (Part) throws -> Cursor) -> Cursor {
    var (rest, current): (ArraySlice<Part>, Cursor?) = (parts[...], nil)
    return Cursor {
      while true {
        if let element = try current?.next() { return element }
        guard let part = rest.popFirst() else { return nil }
        current = try open(part)
      }
    }
  }

  /// Merges sorted cursors. Of equal elements only the one from the earliest cursor is kept.
  @inlinable
  package static func merging(_ cursors: [Cursor], by compare: @escaping (Element, Element) -> Int) -> Cursor
  {
    guard cursors.count > 1 else { return cursors.first ?? Cursor { nil } }
    // In halves, so that an element passes few comparisons however many cursors there are.
    let first = merging(Array(cursors[..<(cursors.count / 2)]), by: compare)
    let rest = merging(Array(cursors[(cursors.count / 2)...]), by: compare)
    var (left, right): (Element?, Element?) = (nil, nil)
    // A side is read only when its element is needed, so that a short listing reads no page too many.
    var order = 0
    return Cursor {
      if order <= 0 { left = try first.next() }
      if order >= 0 { right = try rest.next() }
      if let left, let right { order = compare(left, right) } else { order = left == nil ? 1 : -1 }
      return order <= 0 ? left : right
    }
  }
}
