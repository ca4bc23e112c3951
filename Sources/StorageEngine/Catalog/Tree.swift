import Primitives

/// A B+tree of write-once pages, as it stands under one root.
struct Tree: CatalogLayer {
  let root: PageReference?
  let pages: PageFiles

  func value(for key: Bytes) throws -> Bytes? {
    guard let root else { return nil }
    var page = try pages.page(root)
    while page.level > 0 { page = try pages.page(page.children[page.childIndex(for: key)]) }
    let (index, isExact) = page.run.search(key)
    return isExact ? page.run.value(index) : nil
  }

  func items(from start: Bytes) -> Cursor<Item> {
    // For each page from the root down, the position to visit next.
    var path: [(page: Page, index: Int)] = []
    var unvisitedRoot = root
    return Cursor {
      while let reference = unvisitedRoot {
        let page = try pages.page(reference)
        let index = page.level == 0 ? page.run.search(start).index : page.childIndex(for: start)
        path.append((page, page.level == 0 ? index : index + 1))
        unvisitedRoot = page.level == 0 ? nil : page.children[index]
      }
      while let (page, index) = path.last {
        guard index < page.run.count else {
          path.removeLast()
          continue
        }
        let child = page.level == 0 ? nil : try pages.page(page.children[index], caching: false)
        path[path.count - 1].index += 1
        guard let child else { return page.run[index] }
        path.append((child, 0))
      }
      return nil
    }
  }

  func items(before end: Bytes) -> Cursor<Item> {
    // For each page from the root down, how many of its items are still to be visited.
    var path: [(page: Page, count: Int)] = []
    var unvisitedRoot = root
    return Cursor {
      while let reference = unvisitedRoot {
        let page = try pages.page(reference)
        let count = page.level == 0 ? page.run.search(end).index : page.childIndex(for: end)
        path.append((page, count))
        unvisitedRoot = page.level == 0 ? nil : page.children[count]
      }
      while let (page, count) = path.last {
        guard count > 0 else {
          path.removeLast()
          continue
        }
        let child = page.level == 0 ? nil : try pages.page(page.children[count - 1], caching: false)
        path[path.count - 1].count -= 1
        guard let child else { return page.run[count - 1] }
        path.append((child, child.run.count))
      }
      return nil
    }
  }

  /// Reads every page from the disk, in key order. Where `visit` lets a failure pass, the walk goes on
  /// without that page and those below it.
  func walk(_ visit: (PageReference, Result<Page, any Error>) throws -> Void) throws {
    var unvisited = root.map { [$0] } ?? []
    while let reference = unvisited.popLast() {
      let page = Result { try pages.readFromDisk(reference) }
      try visit(reference, page)
      unvisited += ((try? page.get())?.children ?? []).reversed()
    }
  }
}
