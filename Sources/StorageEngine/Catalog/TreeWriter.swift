import Primitives

/// Makes a new tree from an old one and a sorted stream of changes, in one pass and bounded memory.
///
/// It walks the old tree from left to right, keeping one unfinished page for each level. A subtree with
/// no changes is taken over by reference, unless the page before it is too small to stand alone.
struct TreeWriter {
  private let pages: PageFiles
  private let generation: UInt32
  private let pageBytes: Int
  /// A transaction's spilled changes keep their deletions, since they lie over another tree.
  var keepsDeletions: Bool = false
  /// Also rewrites the pages that another generation sealed.
  var reseals: Bool = false

  private(set) var written: [StoredFile] = []
  private(set) var replaced: [StoredFile] = []

  private var unfinished: [Run] = [Run()]
  private var changes: Cursor<Item> = Cursor { nil }
  private var change: Item?

  init(pages: PageFiles, generation: UInt32, pageBytes: Int) {
    self.pages = pages
    self.generation = generation
    self.pageBytes = pageBytes
  }

  /// The new pages are not fsynced.
  mutating func apply(_ changes: Cursor<Item>, to tree: Tree) throws -> Tree {
    self.changes = changes
    change = try changes.next()
    if let root = tree.root { try rewrite(root, below: nil) }
    while change != nil { try takeChange() }
    var level = 0
    while level < unfinished.count {
      let isTop = unfinished[(level + 1)...].allSatisfy { $0.count == 0 }
      if isTop, level > 0, unfinished[level].count == 1 {
        return Tree(root: try Page(level: level, run: unfinished[level]).children.first, pages: pages)
      }
      try finishPages(at: level)
      level += 1
    }
    return Tree(root: nil, pages: pages)
  }

  private mutating func rewrite(_ reference: PageReference, below limit: Bytes?) throws {
    let page = try pages.page(reference, caching: false)
    replaced.append(StoredFile(id: reference.file, kind: .page, size: page.fileSize))
    guard page.level > 0 else { return try rewriteLeaf(page.run, below: limit) }
    for (index, child) in page.children.enumerated() {
      let childLimit = index + 1 < page.run.count ? page.run[index + 1].key : limit
      let needsResealing = reseals && (page.level > 1 || child.generation != generation)
      let followsSmallPage = unfinished.prefix(page.level).contains {
        $0.count > 0 && $0.byteCount < pageBytes / 4
      }
      if hasChange(below: childLimit) || needsResealing || followsSmallPage {
        try rewrite(child, below: childLimit)
      } else {
        for level in 0..<page.level { try finishPages(at: level) }
        try add(page.run[index], at: page.level)
      }
    }
  }

  private mutating func rewriteLeaf(_ run: Run, below limit: Bytes?) throws {
    var position = 0
    while true {
      let next = hasChange(below: limit) ? change.map { run.search($0.key) } : nil
      for index in position..<(next?.index ?? run.count) {
        unfinished[0].append(index, of: run)
        try writeIfOverfull(at: 0)
      }
      guard let next else { return }
      position = next.isExact ? next.index + 1 : next.index
      try takeChange()
    }
  }

  private func hasChange(below limit: Bytes?) -> Bool {
    guard let change else { return false }
    return limit.map { compareBytes(change.key, $0) < 0 } ?? true
  }

  private mutating func takeChange() throws {
    if let change, keepsDeletions || !change.isDeletion { try add(change, at: 0) }
    change = try changes.next()
  }

  private mutating func add(_ item: Item, at level: Int) throws {
    while unfinished.count <= level { unfinished.append(Run()) }
    unfinished[level].append(item)
    try writeIfOverfull(at: level)
  }

  /// Holds half a page back, so that the last page of a stretch is never tiny.
  private mutating func writeIfOverfull(at level: Int) throws {
    guard unfinished[level].byteCount > pageBytes * 3 / 2, unfinished[level].count >= 4 else { return }
    let (full, rest) = unfinished[level].split(at: pageBytes, minimum: 2)
    unfinished[level] = rest
    try write(full, at: level)
  }

  private mutating func finishPages(at level: Int) throws {
    guard level < unfinished.count, unfinished[level].count > 0 else { return }
    let run = unfinished[level]
    unfinished[level] = Run()
    guard run.byteCount > pageBytes, run.count >= 4 else { return try write(run, at: level) }
    let (first, second) = run.split(at: run.byteCount / 2, minimum: 2)
    try write(first, at: level)
    try write(second, at: level)
  }

  private mutating func write(_ run: Run, at level: Int) throws {
    let page = try Page(level: level, run: run)
    // A large commit must not fill memory with pages that nobody may ask for.
    let reference = try pages.write(page, generation: generation, caching: written.count < 64)
    written.append(StoredFile(id: reference.file, kind: .page, size: page.fileSize))
    try add(Item(key: run[0].key, value: reference.encoded), at: level + 1)
  }
}
