import Primitives

/// The changes that a transaction has moved from memory to pages of its own.
///
/// They lie in a few trees, each several times the size of the one above it, so that a change is rewritten
/// only a few times however many follow. Most lookups are for keys that are not there, and read no page.
final class SpilledChanges: CatalogLayer {
  /// New changes are merged into a tree that is at most this many times their size.
  private static let growth: Int = 4

  let pages: PageFiles
  /// Newest first.
  private let trees: [(tree: Tree, byteCount: Int)]
  private let filter: KeyFilter

  /// Empty.
  convenience init(for handle: Handle) {
    let byteCount = handle.tuning.spillBytes / 2
    self.init(
      pages: handle.pages.withCache(ofBytes: byteCount), trees: [],
      filter: KeyFilter(byteCount: byteCount, checksum: handle.layout.checksum))
  }

  private init(pages: PageFiles, trees: [(tree: Tree, byteCount: Int)], filter: KeyFilter) {
    (self.pages, self.trees, self.filter) = (pages, trees, filter)
  }

  /// The pages that this replaces must stay, since an open cursor may still read them.
  func adding(_ changes: ChangeSet, with writer: inout TreeWriter) throws -> SpilledChanges {
    var filter = filter
    try changes.items(from: []).each { filter.insert($0.key) }
    var (merged, byteCount): ([Tree], Int) = ([], changes.byteCount)
    for older in trees {
      guard older.byteCount <= byteCount * Self.growth else { break }
      merged.append(older.tree)
      byteCount += older.byteCount
    }
    writer.keepsDeletions = true
    let tree = try writer.apply(
      Catalog(layers: [changes] + merged.dropLast()).changes(),
      to: merged.last ?? Tree(root: nil, pages: pages))
    return SpilledChanges(pages: pages, trees: [(tree, byteCount)] + trees[merged.count...], filter: filter)
  }

  func value(for key: Bytes) throws -> Bytes? {
    guard filter.mayContain(key) else { return nil }
    for (tree, _) in trees {
      if let value = try tree.value(for: key) { return value }
    }
    return nil
  }

  func items(from start: Bytes) -> Cursor<Item> { Catalog(layers: trees.map(\.tree)).changes(from: start) }

  func items(before end: Bytes) -> Cursor<Item> { Catalog(layers: trees.map(\.tree)).changes(before: end) }
}

/// A Bloom filter of a fixed size. As it fills, it only rules out fewer keys.
private struct KeyFilter: Sendable {
  private var bits: Bytes
  private let checksum: Checksum

  init(byteCount: Int, checksum: Checksum) {
    bits = Bytes(repeating: 0, count: max(byteCount, 1))
    self.checksum = checksum
  }

  mutating func insert(_ key: Bytes) {
    for bit in positions(of: key) { bits[bit / 8] |= 1 << (bit % 8) }
  }

  func mayContain(_ key: Bytes) -> Bool {
    positions(of: key).allSatisfy { bits[$0 / 8] & 1 << ($0 % 8) != 0 }
  }

  private func positions(of key: Bytes) -> [Int] {
    let hash = key.withUnsafeBytes(checksum.of)
    return [hash >> 32, hash & 0xFFFF_FFFF].map { Int($0 % UInt64(bits.count * 8)) }
  }
}
