import Formats

/// A value as bytes whose order is that of `Query.Order`. They hold no zero, so a zero can end them.
/// Compound indexes store them, so the encoding is part of the format.
struct SortValue: Sendable, Comparable {
  enum Group: UInt8 {
    case truth = 1
    /// A date lies just after the number of its year. So `"1960"` is in its place among dates, and
    /// among numbers too.
    case numberOrDate = 2
    case text = 3
  }

  let bytes: Bytes

  init(encoded bytes: Bytes) { self.bytes = bytes }

  init(_ group: Group, content: Bytes) {
    var bytes = [group.rawValue]
    bytes.reserveCapacity(content.count + 16)
    for byte in content {
      if byte <= 1 { bytes.append(1) }
      bytes.append(byte <= 1 ? byte + 1 : byte)
    }
    self.bytes = bytes
  }

  init(seconds: Int64, nanoseconds: UInt32 = 0) {
    // An offset can move an instant just outside the years that can be written.
    let year = ISODate(seconds: seconds)?.year ?? (seconds < 0 ? -1 : 10_000)
    var content = Term.number(Int64(year)).content + [0]
    content.append(integer: seconds ^ .min)
    content.append(integer: nanoseconds)
    self.init(.numberOrDate, content: content)
  }

  /// From all the terms of one value. Nil for null and for an object.
  init?(terms: [Term]) {
    guard let term = terms.last else { return nil }
    switch term.tag {
    case .null, .several: return nil
    case .bool: self.init(.truth, content: term.content)
    case .number, .numericText: self.init(.numberOrDate, content: term.content)
    case .text:
      if let date = ISODate(term.content) {
        self.init(seconds: date.seconds, nanoseconds: date.nanoseconds)
      } else {
        self.init(.text, content: term.content)
      }
    }
  }

  var group: Group? { bytes.first.flatMap(Group.init) }

  /// What it was made from.
  var content: Bytes {
    var (content, rest) = (Bytes(), bytes.dropFirst())
    while let byte = rest.popFirst() { content.append(byte == 1 ? (rest.popFirst() ?? 1) &- 1 : byte) }
    return content
  }

  static func < (left: SortValue, right: SortValue) -> Bool { compareBytes(left.bytes, right.bytes) < 0 }
}

/// The order of a query. A record's *position* is its sort values and then its key, as bytes in that order.
struct Ordering: Sendable {
  /// Stands for a missing value, which comes last. No sort value starts with it, inverted or not.
  private static let missing: UInt8 = 0xFF

  let fields: [(field: QueryField, isDescending: Bool)]

  func position(of subject: Subject, key: some Sequence<UInt8>) -> Bytes {
    var position = Bytes()
    for (field, isDescending) in fields {
      var best: SortValue?
      subject.forEachValue(at: field.path) { value in
        guard let value = SortValue(terms: Term.terms(of: value)) else { return }
        if best.map({ isDescending ? $0 < value : value < $0 }) ?? true { best = value }
      }
      guard let best else {
        position.append(Self.missing)
        continue
      }
      position += isDescending ? best.bytes.map { ~$0 } + [~0] : best.bytes + [0]
    }
    return position + key
  }

  func key(at position: Bytes) -> ArraySlice<UInt8> {
    fields.reduce(position[...]) { rest, field in
      rest.first == Self.missing
        ? rest.dropFirst() : rest.drop { $0 != (field.isDescending ? ~0 : 0) }.dropFirst()
    }
  }

  /// The value of the most important field; nil if it is missing.
  func firstValue(at position: Bytes) -> SortValue? {
    guard let first = fields.first, position.first != Self.missing else { return nil }
    return SortValue(encoded: Bytes(position.lazy.map { first.isDescending ? ~$0 : $0 }.prefix { $0 != 0 }))
  }
}
