import Primitives

/// What reading the whole store found.
package struct Findings: Sendable {
  /// How many encrypted files were read.
  package internal(set) var checked: Int = 0
  package internal(set) var damagedEntities: [(entity: Entity, error: StoreError)] = []
  /// Damage to the manifest, the head, the journal or a page. `file` is a path within the store.
  package internal(set) var catalogDamage: [(file: String?, error: StoreError)] = []
  /// Files in the store that it does not use.
  package internal(set) var strays: [String] = []
}

/// Reads everything from the disk, trusting nothing that the handle holds in memory.
struct Verifier {
  private static let batchCount: Int = 2048

  private let reader: ReadTransaction
  private let progress: ((Int) -> Void)?
  private var findings: Findings = Findings()
  private var named: Set<FileID> = []
  private var unchecked: [Entity] = []

  private var handle: Handle { reader.handle }

  static func run(on reader: ReadTransaction, progress: ((Int) -> Void)?) throws -> Findings {
    var verifier = Verifier(reader: reader, progress: progress)
    try verifier.checkHeadAndJournal()
    try verifier.checkPagesAndEntities()
    try verifier.checkSecrets()
    try verifier.findStrays()
    return verifier.findings
  }

  /// Reads what a new handle would on opening the store.
  private mutating func checkHeadAndJournal() throws {
    do {
      try handle.withJournal { writer in
        let sealed = try SealedHead(readingFrom: handle.layout.catalog)
        guard let head = try sealed.open(with: handle.keys.master(sealed.generation)) else {
          throw SealedHead.damaged
        }
        let journal = try Journal(layout: handle.layout, keys: handle.keys, access: .reading, restingSize: 0)
        let (view, _) = try Recovery.load(
          after: View(head: head, pages: handle.pages), journal: journal, keys: handle.keys,
          layout: handle.layout, holding: writer.lock)
        guard view.ledger == writer.view.ledger else {
          throw StoreError.catalogDamaged("The head and the journal on the disk lack the latest commits.")
        }
        try Manifest(readingFrom: handle.layout.store).check(
          against: head, of: handle.layout, mayBeUpgrading: writer.isUnrecovered)
        try handle.anchor.check(view.ledger, holding: writer.lock)
      }
    } catch  where error.has(category: .integrity) {
      findings.catalogDamage.append((nil, StoreError(error)))
    }
  }

  private mutating func checkPagesAndEntities() throws {
    let view = reader.view
    try view.tree.walk { reference, page in
      named.insert(reference.file)
      do { unchecked += try view.currentEntities(in: page.get()) } catch  where error.has(.catalogDamaged) {
        findings.catalogDamage.append(("\(Layout.catalogName)/\(reference.fileName)", StoreError(error)))
      }
      if unchecked.count >= Self.batchCount { try checkEntities() }
    }
    unchecked += try view.journalEntities()
    try checkEntities()
  }

  private mutating func checkEntities() throws {
    try Cancellation.check()
    for (entity, outcome) in zip(unchecked, try reader.mapDocuments(of: unchecked) { _, _ in }) {
      named.insert(entity.entry.file)
      do { try outcome.get() } catch  where error.concernsOneFile {
        findings.damagedEntities.append((entity, StoreError(error)))
      }
    }
    findings.checked += unchecked.count
    unchecked = []
    progress?(findings.checked)
  }

  private mutating func checkSecrets() throws {
    guard findings.catalogDamage.isEmpty else { return }
    for secret in handle.configuration.layers.secrets
    where !findings.damagedEntities.contains(where: { $0.entity.address == secret.address }) {
      guard let entity = try reader.catalog.entity(at: secret.address) else { continue }
      do { _ = try secret.read(from: reader, in: Database(handle: handle)) } catch
        where error.concernsOneFile
      {
        findings.damagedEntities.append((entity, StoreError(error)))
      }
    }
  }

  /// A file of the store's own that this view does not name may be another writer's, or wait for
  /// removal. It counts as a stray only where neither can be.
  private mutating func findStrays() throws {
    let layout = handle.layout
    var (foreign, unnamed): ([String], [String]) = ([], [])
    named.formUnion(handle.deadFiles.all)
    for (kind, prefix) in [(FileID.Kind.entity, ""), (.page, Layout.catalogName + "/")] {
      let directory = layout.directory(of: kind)
      try directory.forEachName { name in
        if let file = layout.ownFile(named: name, kind) {
          if !named.contains(file) { unnamed.append(prefix + name) }
        } else if name.hasSuffix(Layout.setAsideSuffix) || !layout.isOwn(name, in: directory) {
          if prefix + name != Layout.catalogName { foreign.append(prefix + name) }
        }
      }
    }
    let areUnnamedStrays =
      try findings.catalogDamage.isEmpty && handle.locks.isAlone() && !handle.locks.transaction.isWanted
      && !handle.checkpointPreparer.isUnderWay && !handle.currentView().isLater(than: reader.view)
    findings.strays = (foreign + (areUnnamedStrays ? unnamed : [])).sorted()
  }
}
