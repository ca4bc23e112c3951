import Primitives

/// Finds what changed under a prefix since it last looked.
///
/// While the journal still has the frames, it follows them one by one. Across a checkpoint it compares the
/// two trees, passing over the leaves that they share. It keeps the old leaves in memory, so that it holds
/// nothing on the disk and is in nobody's way.
package struct ChangeTracker: Sendable {
  /// The revision is nil for a deletion.
  package typealias Change = (address: Address, revision: UInt64?)

  /// The beginnings of the catalog keys that it follows.
  private let prefixes: [Bytes]
  /// Only its overlay is read: the tree's pages may be gone.
  private var view: View
  private var leaves: Leaves

  /// Follows the entities whose addresses start as one of `prefixes` does.
  package init(following prefixes: [Address], from reader: ReadTransaction) throws {
    view = reader.view
    self.prefixes = prefixes.map(\.catalogKey)
    leaves = try Leaves(of: view.tree, under: self.prefixes, reusing: nil)
  }

  /// Moves towards `reader`, as far as the next commit that concerns it. Nil if it got there without one.
  /// After a failure it can be called again.
  package mutating func advance(to reader: ReadTransaction) throws -> [Change]? {
    let (latest, journal) = (reader.view, reader.handle.journal)
    while latest.isLater(than: view) {
      let changes =
        latest.head.epoch == view.head.epoch ? try followFrame(in: journal) : try followCheckpoint(to: latest)
      if !changes.isEmpty { return changes }
    }
    return nil
  }

  private func revision(at key: Bytes) throws -> UInt64? {
    guard let value = view.overlay.value(for: key) ?? leaves.value(for: key), !value.isEmpty else {
      return nil
    }
    return try Entry(decoding: value).revision
  }

  private mutating func followFrame(in journal: Journal) throws -> [Change] {
    let (frame, position) = try journal.committedFrame(at: view.journalEnd, after: view.head)
    var next = self
    next.view = try view.applying(frame, at: position)
    return try move(to: next, comparing: frame.changes.map(\.key).filter(follows))
  }

  private mutating func followCheckpoint(to latest: View) throws -> [Change] {
    var next = self
    next.view = View(head: latest.head, pages: latest.tree.pages)
    next.leaves = try Leaves(of: latest.tree, under: prefixes, reusing: leaves)
    let sources = [
      view.overlay.items(from: []), leaves.items(notIn: next.leaves), next.leaves.items(notIn: leaves),
    ]
    let keys = Cursor.merging(sources) { compareBytes($0.key, $1.key) }.compactMap(\.key).filter(follows)
    return try move(to: next, comparing: keys.take())
  }

  /// A rotation gives a record a new file but not a new revision, and is no change.
  private mutating func move(to next: ChangeTracker, comparing keys: [Bytes]) throws -> [Change] {
    let changes = try keys.compactMap { key -> Change? in
      guard let address = Address(catalogKey: key) else { return nil }
      let revision = try next.revision(at: key)
      return try self.revision(at: key) == revision
        ? nil : (address, revision)
    }
    self = next
    return changes
  }

  private func follows(_ key: Bytes) -> Bool { prefixes.contains { key.starts(with: $0) } }
}

/// The leaves of a tree that may hold keys with certain prefixes, in order.
private struct Leaves: Sendable {
  private var leaves: [(file: FileID, page: Page)] = []

  init(of tree: Tree, under prefixes: [Bytes], reusing old: Leaves?) throws {
    let known = Dictionary(old?.leaves ?? []) { first, _ in first }
    var unvisited = tree.root.map { [$0] } ?? []
    while let reference = unvisited.popLast() {
      let page = try known[reference.file] ?? tree.pages.page(reference, caching: false)
      guard page.level > 0 else {
        leaves.append((reference.file, page))
        continue
      }
      // No record's key holds the byte 0xFF, so it sorts after all that have the prefix.
      let wanted = Set(prefixes.flatMap { page.childIndex(for: $0)...page.childIndex(for: $0 + [0xFF]) })
      unvisited += wanted.sorted(by: >).map { page.children[$0] }
    }
  }

  func value(for key: Bytes) -> Bytes? {
    guard !leaves.isEmpty else { return nil }
    let run = leaves[position(of: key)].page.run
    let (index, isExact) = run.search(key)
    return isExact ? run.value(index) : nil
  }

  func items(notIn other: Leaves) -> Cursor<Item> {
    let shared = Set(other.leaves.map(\.file))
    let pages = leaves.filter { !shared.contains($0.file) }.map(\.page)
    var items = pages.lazy.flatMap(\.leafItems).makeIterator()
    return Cursor { items.next() }
  }

  /// The last leaf that starts at or before `key`, or the first.
  private func position(of key: Bytes) -> Int {
    lastRun(of: leaves.count, startingAtOrBefore: key) { leaves[$0].page.run }
  }
}
