import Primitives

/// The whole store as of one commit. It never changes: a commit makes a new view.
struct View: Sendable {
  let head: Head
  let tree: Tree
  /// What the journal's frames changed.
  private(set) var overlay: ChangeSet = ChangeSet()
  private(set) var ledger: Ledger
  private(set) var journalEnd: Int = Journal.firstFrameOffset

  init(head: Head, pages: PageFiles) {
    self.head = head
    tree = Tree(root: head.root, pages: pages)
    ledger = head.ledger
  }

  var catalog: Catalog { Catalog(layers: [overlay, tree]) }

  var hasFrames: Bool { journalEnd > Journal.firstFrameOffset }

  /// The entities that the journal brought in and that are still current.
  func journalEntities() throws -> [Entity] { try Catalog(layers: [overlay]).allEntities().take() }

  /// The entities that a leaf lists, less those that the journal has changed since.
  func currentEntities(in page: Page) throws -> [Entity] {
    try page.leafItems.filter { overlay.value(for: $0.key) == nil }.compactMap(Entity.init)
  }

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
