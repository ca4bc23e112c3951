/// The whole store as of one commit. It never changes: a commit makes a new view.
package struct View: Sendable {
  package let head: Head
  let tree: Tree
  /// What the journal's frames changed.
  private(set) var overlay: ChangeSet = ChangeSet()
  package private(set) var ledger: Ledger
  private(set) var journalEnd: Int = Journal.firstFrameOffset

  init(head: Head, pages: PageFiles) {
    self.head = head
    tree = Tree(root: head.root, pages: pages)
    ledger = head.ledger
  }

  package var catalog: Catalog { Catalog(layers: [overlay, tree]) }

  var hasFrames: Bool { journalEnd > Journal.firstFrameOffset }

  /// The entities that the journal brought in and that are still current.
  func journalEntities() throws -> [Entity] { try Catalog(layers: [overlay]).allEntities().take() }

  mutating func apply(_ frame: Frame, at position: Journal.Position) throws {
    guard frame.ledger.chain == ledger.chain else {
      throw StoreError.catalogDamaged("A frame of the journal does not follow the one before it.")
    }
    for change in frame.changes { overlay.set(change) }
    ledger = frame.ledger
    ledger.extendChain(with: position.link)
    journalEnd = position.end
  }

  func isLater(than other: View) -> Bool { (head.epoch, journalEnd) > (other.head.epoch, other.journalEnd) }
}
