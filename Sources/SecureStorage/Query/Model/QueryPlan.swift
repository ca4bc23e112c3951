/// How a search is carried out. It changes only the speed, never the result.
public struct QueryPlan: Sendable, Equatable, CustomStringConvertible {
  /// The indexes that narrow the search: several for the alternatives of an `or`, and none for a scan.
  public let indexes: [Index]
  /// Whether the indexes decide which records match, so that a count need not open them.
  public let isCovered: Bool
  /// Whether the index gives the order, so that a page is found without reading the rest.
  public let isSortedByIndex: Bool

  /// The index that narrows the search. With nil, every record under the prefix is read, on all cores.
  public var index: Index? { indexes.first }

  /// Such as `index timeline on child, at`.
  public var description: String {
    guard !indexes.isEmpty else { return "scan of every record under the prefix" }
    return indexes.map {
      "index \($0.name) on \($0.isByWord ? "the words of " : "")\($0.fields.joined(separator: ", "))"
    }
    .joined(separator: " and ")
  }

  init(_ lookups: [IndexLookup]) {
    indexes = lookups.map(\.index.definition).reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
    isCovered = !lookups.isEmpty && lookups.allSatisfy { $0.isExact || $0.coversConditions }
    isSortedByIndex = lookups.first?.isOrdered ?? false
  }
}
