import FoundationEssentials

/// The catalog keys from `start` up to, but without, `end`.
struct KeyRange: Sendable {
  var start: Bytes
  var end: Bytes
  /// Whether each key is `start` and then a record's key, so that the entries are in the order of those.
  var isOneValue: Bool = false

  /// The keys that continue `prefix` with text, which never holds the byte 0xFF.
  static func text(after prefix: Bytes, isOneValue: Bool = false) -> KeyRange {
    KeyRange(start: prefix, end: prefix + [0xFF], isOneValue: isOneValue)
  }

  /// The keys that start with a tag.
  static func all(tagged tag: UInt8) -> KeyRange { KeyRange(start: [tag], end: [tag + 1]) }

  func under(_ prefix: Bytes) -> KeyRange {
    KeyRange(start: prefix + start, end: prefix + end, isOneValue: isOneValue)
  }

  func items(in catalog: Catalog, descending: Bool = false) -> Cursor<Item> {
    descending
      ? catalog.items(before: end).prefix { compareBytes($0.key, start) >= 0 }
      : catalog.items(withPrefix: [], from: start).prefix { compareBytes($0.key, end) < 0 }
  }

  /// Nil if they have nothing in common.
  func clamped(from lowest: Bytes, to highest: Bytes) -> KeyRange? {
    let range = KeyRange(
      start: compareBytes(lowest, start) > 0 ? lowest : start,
      end: compareBytes(highest, end) < 0 ? highest : end)
    guard compareBytes(range.start, range.end) < 0 else { return nil }
    return range.start == start && range.end == end ? self : range
  }
}

extension [KeyRange] {
  /// The same keys, in order and each once.
  var withoutOverlaps: [KeyRange] {
    sorted { compareBytes($0.start, $1.start) < 0 }.reduce(into: []) { result, range in
      guard let last = result.last, compareBytes(range.start, last.end) < 0 else {
        return result.append(range)
      }
      guard compareBytes(range.end, last.end) > 0 else { return }
      result[result.count - 1] = KeyRange(start: last.start, end: range.end)
    }
  }

  func intersection(_ other: [KeyRange]) -> [KeyRange] {
    flatMap { range in other.compactMap { range.clamped(from: $0.start, to: $0.end) } }
  }
}

/// A stretch of one owner's entries in an index.
struct IndexRange: Sendable {
  /// Where entries come when a query is sorted by the field that the range is about.
  enum Place {
    case value(SortValue)
    /// Somewhere among values of this group.
    case group(SortValue.Group)
    case last

    /// Entries hold only the start of a long value, so no more than that is compared.
    func comes(after other: SortValue, descending: Bool) -> Bool {
      let order: Int
      switch self {
      case .last: return true
      case .group(let group): order = Int(group.rawValue) - Int(other.bytes.first ?? 0)
      case .value(let value): order = compareBytes(value.indexed, other.indexed)
      }
      return descending ? order < 0 : order > 0
    }
  }

  let owner: UUID?
  var keys: KeyRange
  /// Where in each key the value of that field starts, with its tag.
  let valueOffset: Int
  /// Nil unless the entries are in the order in which their values sort.
  var firstPlace: Place?

  /// Where it can, it leaves out the records whose keys are not past `last`.
  func skippingKeys(upTo last: Bytes?) -> IndexRange {
    guard let last, keys.isOneValue else { return self }
    var range = self
    range.keys.start += last + [0]
    return range
  }
}

extension SortValue {
  static let indexedBytes: Int = 128

  /// As much of it as an index entry holds.
  var indexed: Bytes { bytes.count > Self.indexedBytes ? Bytes(bytes[..<Self.indexedBytes]) : bytes }
}
