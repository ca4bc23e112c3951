/// Files that this store made and that its catalog does not name.
struct Leftovers {
  let entities: [FileID]
  let pages: [FileID]

  /// Reads the whole catalog, and fails if any of it is damaged: a file that a lost page named must never
  /// pass for a leftover. Make one only when `hasReaders` is false, which also rules out a transaction that
  /// has begun to write files.
  init(in layout: Layout, of view: View, holding _: JournalLock) throws {
    var named = Set(try view.journalEntities().map(\.entry.file))
    try view.tree.walk { reference, page in
      named.insert(reference.file)
      named.formUnion(try view.currentEntities(in: page.get()).lazy.map(\.entry.file))
    }
    func unnamed(_ kind: FileID.Kind) throws -> [FileID] {
      var files: [FileID] = []
      try layout.directory(of: kind).forEachName { name in
        if let file = layout.ownFile(named: name, kind), !named.contains(file) { files.append(file) }
      }
      return files
    }
    (entities, pages) = (try unnamed(.entity), try unnamed(.page))
  }
}
