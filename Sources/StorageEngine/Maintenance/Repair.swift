import Primitives

/// A store that is open for a repair. Whatever it gives up is moved aside, never deleted.
package final class Repair {
  /// Added to the revision counter where the revisions that were handed out cannot be known.
  static let revisionLeap: UInt64 = 1 << 32

  /// The caller closes it.
  package let database: Database
  /// The new names, within the store, of the files that were moved aside.
  package private(set) var setAside: [String] = []
  /// What the repair cannot know, and what to do next.
  package private(set) var caveats: [String] = []
  /// Whether the store was behind its anchor.
  package var wasRolledBack: Bool { revisionAfterRollback != nil }

  private let revisionAfterRollback: UInt64?
  private let replacesAnchor: Bool
  private let acceptsRollback: Bool

  /// Rebuilding and accepting a rollback need the store closed everywhere.
  package init(_ configuration: Configuration, rebuildsCatalog: Bool, acceptsRollback: Bool) throws {
    guard !configuration.isReadOnly else { throw StoreError.storeReadOnly }
    let (files, head): (StoreFiles, Head)
    var rollback: AcceptedRollback?
    if rebuildsCatalog {
      let (damaged, oldHead) = try StoreFiles.openDamaged(configuration)
      var rebuilder = CatalogRebuilder(store: damaged, oldHead: oldHead)
      (files, head) = (damaged, try damaged.alone { _ in try rebuilder.run() })
      (setAside, caveats) = (rebuilder.setAside, rebuilder.caveats)
    } else {
      (files, head) = try StoreFiles.open(configuration)
      if acceptsRollback {
        rollback = try files.alone { try AcceptedRollback(files, head: head, holding: $0) }
      }
      (setAside, caveats) = (rollback?.setAside ?? [], rollback?.caveats ?? [])
    }
    self.acceptsRollback = acceptsRollback
    revisionAfterRollback = rollback?.lastRevision
    // The old anchor stays until the repair is committed and logged, so an interrupted one must be repeated.
    replacesAnchor = rebuildsCatalog || rollback != nil
    if replacesAnchor { files.anchor.suspend() }
    database = Database(handle: try Opening.join(files, head: head))
  }

  package func requireRecovered() throws {
    try database.requireWritable()
    try database.handle.withJournal { try $0.requireRecovered(or: "it cannot tell what is left to repair") }
  }

  /// Drops those of `damaged` that are still current, and commits that with whatever `body` adds for them.
  package func commit(dropping damaged: [Entity], _ body: (WriteTransaction, [Entity]) throws -> Void) throws
  {
    let handle = database.handle
    try database.write { transaction in
      let dropped = try damaged.filter { try transaction.catalog.entity(at: $0.address)?.entry == $0.entry }
      for entity in dropped {
        if let name = try handle.layout.setAside(entity.entry.file.entityName, in: handle.layout.store) {
          setAside.append(name)
        }
        try transaction.delete(entity.address, cause: .loss)
      }
      // Under its old name, a file that the catalog no longer names would be cleared away.
      if !dropped.isEmpty { try handle.layout.store.fsync("dropped names") }
      transaction.totals.lastRevision = max(transaction.totals.lastRevision, revisionAfterRollback ?? 0)
      if acceptsRollback { transaction.totals.keySerial = handle.keys.masterKeys.serial }
      try body(transaction, dropped)
    }
    if replacesAnchor { try replaceAnchor() }
    // The removal may also be that of an earlier attempt, which failed just after it.
    if replacesAnchor || acceptsRollback { try handle.anchor.fsyncRemoval() }
    guard !setAside.isEmpty else { return }
    caveats.append(
      "The files that end in \(Layout.setAsideSuffix) are no longer read, rotated or erased. Delete them when you are sure."
    )
  }

  private func replaceAnchor() throws {
    let handle = database.handle
    do {
      try handle.withJournal { writer in
        try handle.anchor.remove()
        try handle.anchor.keepIfPossible(totals: writer.view.head.ledger.totals, holding: writer.lock)
        try handle.anchor.write(writer.view, holding: writer.lock)
      }
    } catch {
      throw StoreError(error).preceded(
        by:
          "The store is repaired, but its anchor could not be replaced, so it may be refused as rolled back "
          + "until the repair is repeated.")
    }
  }
}

/// Takes a store as it stands, though its anchor has seen a newer state.
private struct AcceptedRollback {
  let lastRevision: UInt64
  private(set) var setAside: [String] = []
  private(set) var caveats: [String] = [
    "Changes made after this copy are gone, and records deleted or erased since are back: repeat any erasures."
  ]

  /// Nil if there was no rollback. Files that this state does not name may be all that is left of the newer
  /// one, so they are moved aside before a recovery can clear them away.
  init?(_ files: StoreFiles, head: Head, holding lock: JournalLock) throws {
    let layout = files.layout
    let journal = try Journal(layout: layout, keys: files.keys, access: .reading, restingSize: 0)
    let (view, _) = try Recovery.load(
      after: View(head: head, pages: files.pages), journal: journal, keys: files.keys, layout: layout,
      holding: lock)
    do {
      try files.anchor.check(view.ledger, holding: lock)
      return nil
    } catch  where error.has(.rolledBack) {}
    lastRevision =
      max(view.ledger.totals.lastRevision, try files.anchor.lastRevision()) &+ Repair.revisionLeap
    let leftovers = try Leftovers(in: layout, of: view, holding: lock)
    setAside = try leftovers.entities.compactMap { try layout.setAside($0.entityName, in: layout.store) }
    setAside += try leftovers.pages.compactMap { try layout.setAside($0.name(.page), in: layout.catalog) }
      .map { "\(Layout.catalogName)/\($0)" }
    try layout.store.fsync("names of newer entities")
    try layout.catalog.fsync("names of newer pages")
    if files.keys.masterKeys.generations.contains(where: { $0.number > view.ledger.totals.generation }) {
      caveats.append("This copy is encrypted under a retired key, so rotate it.")
    }
  }
}
