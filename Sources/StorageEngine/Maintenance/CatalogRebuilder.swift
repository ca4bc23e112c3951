import Formats
import FoundationEssentials
import KeyFile
import Primitives

/// Makes a new catalog from the entities' files, each of which describes itself.
///
/// It reads everything before it writes anything, and can be run again if it is interrupted. Whatever
/// is left of the old catalog only adds to what the files say.
struct CatalogRebuilder {
  private let store: StoreFiles
  private let oldHead: Head?
  private let files: EntityFiles
  private let pages: PageFiles

  private(set) var setAside: [String] = []
  private(set) var caveats: [String] = []

  /// The newest entry for each address.
  private var found: ChangeSet = ChangeSet()
  private var superseded: [FileID] = []
  private var owners: Set<UUID> = []
  /// The owner of each file that the old catalog still lists with one.
  private var knownOwners: [FileID: UUID] = [:]
  private var lastRevision: UInt64 = 0
  /// From the journal's intact frames.
  private var copies: [FileID: Bytes] = [:]
  private var deletedAtRevision: [Bytes: UInt64] = [:]
  private var auditTail: [Item] = []

  init(store: StoreFiles, oldHead: Head?) {
    self.store = store
    self.oldHead = oldHead
    (files, pages) = (store.entities, store.pages)
  }

  private var layout: Layout { store.layout }

  mutating func run() throws -> Head {
    lastRevision = try store.anchor.lastRevision()
    try salvagePages()
    if let oldHead { try salvageJournal(after: oldHead) }
    var names = Array(copies.keys)
    try layout.store.forEachName {
      if let file = layout.ownFile(named: $0, .entity), copies[file] == nil { names.append(file) }
    }
    let unread = try identify(names)
    guard oldHead != nil || names.isEmpty || unread.count < names.count else {
      throw StoreFiles.wrongKey(store.paths.keyFile)
    }

    superseded += unread
    let head = try write()
    caveats = [
      "The files cannot tell of a record whose file is gone, nor whether one was deleted or replaced by an "
        + "older version. Check the records that matter.",
      "The anchor starts afresh, so an earlier rollback can no longer be noticed.",
    ]
    if !unread.isEmpty {
      caveats.append("\(unread.count) damaged files were left out; what they held cannot be known.")
    }
    return head
  }

  /// Each page opens by its name alone, so it tells its files' owners even if the head is lost.
  private mutating func salvagePages() throws {
    let generations = store.keys.masterKeys.generations.map(\.number).reversed()
    for file in try layout.catalog.names().compactMap({ layout.ownFile(named: $0, .page) }) {
      try Cancellation.check()
      for generation in generations {
        let page: Page
        do { page = try pages.readFromDisk(PageReference(file: file, generation: generation)) } catch
          where error.has(.catalogDamaged)
        { continue }
        for item in page.leafItems { try noteOwner(in: item) }
        break
      }
    }
  }

  private mutating func noteOwner(in item: Item) throws {
    guard let owner = Address(catalogKey: item.key)?.owner else { return }
    owners.insert(owner)
    if let entity = try Entity(item) { knownOwners[entity.entry.file] = owner }
  }

  /// Nil if it is missing or damaged.
  private func oldJournal() throws -> Journal? {
    do { return try Journal(layout: layout, keys: store.keys, access: .reading, restingSize: 0) } catch
      where error.has(.catalogDamaged)
    { return nil }
  }

  private mutating func salvageJournal(after head: Head) throws {
    lastRevision = max(lastRevision, head.ledger.totals.lastRevision)
    for frame in try oldJournal()?.intactFrames(after: head) ?? [] {
      lastRevision = max(lastRevision, frame.ledger.totals.lastRevision)
      for copy in frame.copies { copies[copy.id] = copy.bytes }
      for change in frame.changes {
        try noteOwner(in: change)
        if change.isDeletion { deletedAtRevision[change.key] = frame.ledger.totals.lastRevision }
        if change.key[0] == Keyspace.auditTail.number { auditTail.append(change) }
      }
    }
  }

  /// Returns the files that no key opens. Only a file of unknown owner has every owner's key tried on it.
  private mutating func identify(_ names: [FileID]) throws -> [FileID] {
    // The files without an owner tell who the owners are.
    let unclaimed = try identify(names.filter { knownOwners[$0] == nil }, owners: [nil])
    var unread = try identify(unclaimed, owners: Array(owners))
    for (owner, files) in Dictionary(grouping: names, by: { knownOwners[$0] }) where owner != nil {
      unread += try identify(files, owners: [owner])
    }
    return unread
  }

  /// Tries each generation and owner on each file, and returns the files that none opens.
  private mutating func identify(_ candidates: [FileID], owners: [UUID?]) throws -> [FileID] {
    guard !candidates.isEmpty else { return [] }
    let generations = store.keys.masterKeys.generations.map(\.number).reversed()
    let keys = try generations.flatMap { generation in
      try owners.map { (generation, try files.key(owner: $0, generation: generation)) }
    }
    let entities = try parallelMap(candidates) { [layout, copies, files] file -> Entity? in
      try Cancellation.check()
      let sealed: Bytes
      do {
        sealed =
          try copies[file] ?? layout.store.readOwnFile(file.entityName, limit: Envelope.largestFileSize)
      } catch  where error.has(.catalogDamaged) { return nil }
      for (generation, key) in keys {
        guard let plaintext = key.open(sealed, associatedData: layout.binding(file)) else { continue }
        return Envelope.entity(describedBy: plaintext, file: file, generation: generation, kinds: files.kinds)
      }
      return nil
    }
    for case let entity? in entities { try keepIfNewest(entity) }
    return zip(candidates, entities).filter { $1 == nil }.map(\.0)
  }

  private mutating func keepIfNewest(_ entity: Entity) throws {
    let (key, entry) = (entity.address.catalogKey, entity.entry)
    if entity.address.kind == .owner, let owner = UUID(uuidString: entity.address.key) {
      owners.insert(owner)
    }
    lastRevision = max(lastRevision, entry.revision)
    let rival = try found.value(for: key).map(Entry.init(decoding:))
    let isNewest = rival.map { ($0.revision, $0.generation) < (entry.revision, entry.generation) } ?? true
    guard isNewest, entry.revision > deletedAtRevision[key] ?? 0 else { return superseded.append(entry.file) }
    if let rival { superseded.append(rival.file) }
    found.set(Item(key: key, value: entry.encoded))
  }

  /// A batch that was topped up has a new key, so its earlier version shows by its first entry.
  private mutating func chooseAuditBatches(in head: inout Head) throws {
    let batches = try Catalog(layers: [found]).entities(of: .audit).take()
      .compactMap { entity in AuditSpan(key: entity.address.key).map { (entity: entity, span: $0) } }
      .sorted {
        ($0.span.firstSequence, $0.span.lastSequence) < ($1.span.firstSequence, $1.span.lastSequence)
      }
    for (batch, next) in zip(batches, batches.dropFirst())
    where batch.span.firstSequence == next.span.firstSequence {
      found.set(Item(key: batch.entity.address.catalogKey, value: []))
      superseded.append(batch.entity.entry.file)
    }
    // The old head's end is kept if it is later, so that the loss of the newest batches shows as a gap.
    if let oldHead, oldHead.ledger.auditSequence > batches.last?.span.lastSequence ?? 0 {
      (head.ledger.auditSequence, head.auditEnd) = (oldHead.ledger.auditSequence, oldHead.auditEnd)
      return
    }
    guard let last = batches.last else { return }
    head.ledger.auditSequence = last.span.lastSequence
    head.auditEnd = AuditEnd(closing: try files.document(of: last.entity), key: last.entity.address.key)
  }

  private mutating func foldAuditTail(into head: inout Head) throws {
    var batches = AuditBatchWriter(
      files: files, after: head.auditEnd, lastBatch: nil, generation: head.ledger.totals.generation,
      batchBytes: store.configuration.tuning.auditBatchBytes)
    for line in try auditTail.map(AuditLine.init) where line.sequence > head.ledger.auditSequence {
      try batches.add(line)
      head.ledger.auditSequence = line.sequence
    }
    head.auditEnd = try batches.finish()
    try batches.changes.items(from: []).each { found.set($0) }
  }

  private mutating func write() throws -> Head {
    let oldManifest = try Manifest.readIfIntact(from: layout.store)
    let isUpgraded = found.value(for: Manifest.formatAddress.catalogKey) != nil
    let manifest = Manifest(
      id: layout.id, format: max(oldHead?.format ?? oldManifest?.format ?? 1, isUpgraded ? 2 : 1))
    var head = Head(format: manifest.format, epoch: 1, ledger: Ledger(totals: try totals()))
    try chooseAuditBatches(in: &head)
    try foldAuditTail(into: &head)
    for file in superseded { copies[file] = nil }
    for (file, bytes) in copies {
      try layout.store.remove(file.entityName)
      try layout.store.create(file.entityName, holding: bytes)
    }
    let entities = FoundEntities(catalog: Catalog(layers: [found]), totals: head.ledger.totals, files: files)
    for secret in store.configuration.layers.secrets {
      head.ledger.totals.oldestGeneration = min(
        head.ledger.totals.oldestGeneration, try generation(of: secret, in: entities))
    }
    for observer in store.configuration.layers.observers {
      try observer.deriveValues(from: entities) { found.set($0) }
    }
    let oldNames = try layout.catalog.names().filter {
      layout.isOwn($0, in: layout.catalog) && $0 != LockFile.fileName && !$0.hasSuffix(Layout.setAsideSuffix)
    }
    var writer = TreeWriter(
      pages: pages, generation: head.ledger.totals.generation, pageBytes: store.configuration.tuning.pageBytes
    )
    head.root = try writer.apply(found.items(from: []), to: Tree(root: nil, pages: pages)).root
    for file in superseded { try moveAside(file.entityName, in: layout.store) }
    // All that the old journal gave is durable before the journal goes.
    try layout.fsync(
      entities: Catalog(layers: [found]).allEntities().take().map(\.entry.file),
      pages: writer.written.map(\.id),
      oneByOneUpTo: 0, purpose: "rebuilt")
    // Beside the new, blank journal, the old head would pass for a store that lacks its last commits.
    try moveAside(Head.fileName, in: layout.catalog)
    try layout.catalog.fsync("retired head")
    for name in oldNames { try moveAside(name, in: layout.catalog) }
    try store.writeCatalog(head)
    if oldManifest != manifest {
      try moveAside(Manifest.fileName, in: layout.store)
      try manifest.install(in: layout.store, purpose: "repaired manifest")
    }
    return head
  }

  /// A secret that is absent or damaged needs no key, and `verify` reports the damage.
  private func generation(of secret: SealedSecret, in entities: FoundEntities) throws -> UInt32 {
    do { return try secret.generation(in: entities, kinds: files.kinds) ?? .max } catch
      where error.has(.recordDamaged)
    {
      return .max
    }
  }

  private func totals() throws -> Totals {
    let masterKeys = store.keys.masterKeys
    var generations = Set([oldHead?.ledger.totals.generation].compactMap { $0 })
    var (count, bytes): (Int64, Int64) = (0, 0)
    try Catalog(layers: [found]).allEntities().each { entity in
      generations.insert(entity.entry.generation)
      if entity.address.kind == .record { (count, bytes) = (count + 1, bytes + Int64(entity.entry.size)) }
    }
    let newest = generations.max() ?? masterKeys.generations.last?.number ?? 1
    return Totals(
      generation: newest, oldestGeneration: generations.min() ?? newest,
      keySerial: oldHead?.ledger.totals.keySerial ?? masterKeys.serial,
      lastRevision: lastRevision &+ Repair.revisionLeap,
      settingsTag: .random(in: 1 ... .max), recordCount: count, recordBytes: bytes)
  }

  private mutating func moveAside(_ name: String, in directory: Directory) throws {
    guard let newName = try layout.setAside(name, in: directory) else { return }
    setAside.append(directory === layout.catalog ? "\(Layout.catalogName)/\(newName)" : newName)
  }
}
