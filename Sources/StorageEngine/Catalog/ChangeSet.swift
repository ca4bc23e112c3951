import Primitives

/// Changes to the catalog that are not in its pages yet, in key order.
///
/// It is a list of small runs, so a copy that is then changed shares all but one of them with the
/// original. That makes every commit's view a reader at little cost.
struct ChangeSet: CatalogLayer {
  private static let runBytes: Int = 8192

  private var runs: [Run] = []
  private(set) var byteCount: Int = 0

  var isEmpty: Bool { runs.isEmpty }

  mutating func set(_ item: Item) {
    if runs.isEmpty { runs = [Run()] }
    let index = runIndex(for: item.key)
    byteCount -= runs[index].byteCount
    runs[index].set(item)
    guard runs[index].byteCount > Self.runBytes else {
      byteCount += runs[index].byteCount
      return
    }
    let (first, rest) = runs[index].split(at: runs[index].byteCount / 2, minimum: 1)
    runs.replaceSubrange(index...index, with: rest.count == 0 ? [first] : [first, rest])
    byteCount += first.byteCount + rest.byteCount
  }

  func value(for key: Bytes) -> Bytes? {
    guard !runs.isEmpty else { return nil }
    let run = runs[runIndex(for: key)]
    let (index, isExact) = run.search(key)
    return isExact ? run.value(index) : nil
  }

  func items(from start: Bytes) -> Cursor<Item> {
    var runIndex = runIndex(for: start)
    var index = runs.isEmpty ? 0 : runs[runIndex].search(start).index
    return Cursor {
      while runIndex < runs.count && index == runs[runIndex].count { (runIndex, index) = (runIndex + 1, 0) }
      guard runIndex < runs.count else { return nil }
      index += 1
      return runs[runIndex][index - 1]
    }
  }

  func items(before end: Bytes) -> Cursor<Item> {
    var runIndex = runIndex(for: end)
    var index = runs.isEmpty ? 0 : runs[runIndex].search(end).index
    return Cursor {
      while index == 0 && runIndex > 0 { (runIndex, index) = (runIndex - 1, runs[runIndex - 1].count) }
      guard index > 0 else { return nil }
      index -= 1
      return runs[runIndex][index]
    }
  }

  /// The last run that starts at or before `key`, or the first run.
  private func runIndex(for key: Bytes) -> Int {
    lastRun(of: runs.count, startingAtOrBefore: key) { runs[$0] }
  }
}
