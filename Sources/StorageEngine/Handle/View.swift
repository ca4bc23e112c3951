import Primitives

/// The whole store as of one commit. It never changes: a commit makes a new view.
final class View: Sendable {
  let head: Head
  let tree: Tree
  /// What the journal's frames changed.
  let overlay: ChangeSet
  let ledger: Ledger
  let journalEnd: Int
  let catalog: Catalog

  convenience init(head: Head, pages: PageFiles) {
    self.init(
      head: head, tree: Tree(root: head.root, pages: pages), overlay: ChangeSet(), ledger: head.ledger,
      journalEnd: Journal.firstFrameOffset)
  }

  private init(head: Head, tree: Tree, overlay: ChangeSet, ledger: Ledger, journalEnd: Int) {
    (self.head, self.tree, self.overlay, self.ledger, self.journalEnd) = (
      head, tree, overlay, ledger, journalEnd
    )
    catalog = Catalog(layers: overlay.isEmpty ? [tree] : [overlay, tree])
  }

  var hasFrames: Bool { journalEnd > Journal.firstFrameOffset }

  /// The entities that the journal brought in and that are still current.
  func journalEntities() throws -> [Entity] { try Catalog(layers: [overlay]).allEntities().take() }

  /// The entities that a leaf lists, less those that the journal has changed since.
  func currentEntities(in page: Page) throws -> [Entity] {
    try page.leafItems.filter { overlay.value(for: $0.key) == nil }.compactMap(Entity.init)
  }

  func applying(_ frame: Frame, at position: Journal.Position) throws -> View {
    guard frame.ledger.chain == self.ledger.chain else {
      throw StoreError.catalogDamaged("A frame of the journal does not follow the one before it.")
    }
    var (overlay, ledger) = (overlay, frame.ledger)
    for change in frame.changes { overlay.set(change) }
    ledger.extendChain(with: position.link)
    return View(head: head, tree: tree, overlay: overlay, ledger: ledger, journalEnd: position.end)
  }

  func isLater(than other: View) -> Bool { (head.epoch, journalEnd) > (other.head.epoch, other.journalEnd) }
}
