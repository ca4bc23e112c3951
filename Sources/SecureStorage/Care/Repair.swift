import Foundation

/// The repairs to make. None is ever made unasked.
public struct RepairPlan: Sendable, Equatable {
  /// Makes a new catalog from the sealed files alone.
  public var rebuildsCatalog: Bool
  /// Takes the store and its key file as they stand, though newer ones have been seen.
  public var acceptsRollback: Bool
  /// The damaged entities to give up, by key or by file name.
  public var drops: [String]

  /// Makes a plan; each parameter sets the property of its name.
  public init(rebuildsCatalog: Bool = false, acceptsRollback: Bool = false, drops: [String] = []) {
    self.rebuildsCatalog = rebuildsCatalog
    self.acceptsRollback = acceptsRollback
    self.drops = drops
  }
}

/// What is wrong with a store, and the plan that would mend it.
public struct Diagnosis: Sendable {
  /// Empty if nothing needs repair.
  public let problems: [StoreProblem]
  /// What to pass to `repair`.
  public let plan: RepairPlan
  /// For a store that did not open, just the reason why.
  package let verification: Verification
}

/// What a repair did.
public struct RepairReport: Sendable {
  /// How many records the store holds now.
  public internal(set) var recordCount: Int = 0
  /// The keys of the entities that were dropped.
  public internal(set) var dropped: [String] = []
  /// The new names, within the store, of the files that were moved aside. Nothing is deleted.
  public internal(set) var setAside: [String] = []
  /// What the repair cannot know, and what to do next.
  public internal(set) var caveats: [String] = []
}

extension SecureStore {
  /// Finds out what a store needs, even one that does not open. It writes nothing.
  public static func diagnose(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    throws -> Diagnosis
  {
    var options = options
    options.isReadOnly = true
    func problem(_ kind: String, _ error: StoreError) -> StoreProblem {
      StoreProblem(kind: kind, key: nil, owner: nil, file: nil, error: error)
    }
    do {
      let store = try open(at: directory, keyFile: keyFile, options: options)
      defer { try? store.close() }
      let verification = try store.verify()
      let problems = verification.problems
      let isKeyFileOutdated = try store.status().isKeyFileOutdated
      let plan = RepairPlan(
        rebuildsCatalog: problems.contains {
          $0.kind == Layout.catalogName || $0.error.code == .indexDamaged
        },
        acceptsRollback: isKeyFileOutdated,
        drops: problems.filter { $0.error.code == .recordDamaged }.compactMap {
          $0.kind == "record" && $0.owner == nil ? $0.key : $0.file
        })
      return Diagnosis(
        problems: problems + (isKeyFileOutdated ? [problem("key", .keyFileOutdated)] : []), plan: plan,
        verification: verification)
    } catch let error as StoreError where error.code.category == .integrity {
      let isRollback = error.code == .rolledBack
      let problems = [problem(isRollback ? "anchor" : Layout.catalogName, error)]
      return Diagnosis(
        problems: problems, plan: RepairPlan(rebuildsCatalog: !isRollback, acceptsRollback: isRollback),
        verification: Verification(problems: problems))
    }
  }

  /// Carries out a plan. What it drops is moved aside, never deleted, and with a wrong key it does nothing.
  /// Rebuilding and accepting a rollback need the store closed everywhere.
  @discardableResult
  public static func repair(
    at directory: URL, keyFile: URL? = nil, plan: RepairPlan, options: StoreOptions = StoreOptions()
  ) throws -> RepairReport {
    guard !options.isReadOnly else { throw StoreError.storeReadOnly }
    var repairer = Repairer(plan: plan)
    return try repairer.run(at: Location(directory, keyFile: keyFile, options: options))
  }
}

struct Repairer {
  /// Added to the revision counter where the revisions that were handed out cannot be known.
  static let revisionLeap: UInt64 = 1 << 32

  let plan: RepairPlan
  private var report: RepairReport = RepairReport()
  private var lastRevision: UInt64 = 0

  init(plan: RepairPlan) { self.plan = plan }

  mutating func run(at location: Location) throws -> RepairReport {
    let (site, head) = try plan.rebuildsCatalog ? rebuild(at: location) : Site.open(location)
    if plan.acceptsRollback && !plan.rebuildsCatalog {
      try site.alone { try acceptRollback(site, head: head) }
    }
    // The old anchor stays until the repair is committed and logged, so an interrupted one must be repeated.
    let replacesAnchor = plan.rebuildsCatalog || lastRevision != 0
    if replacesAnchor { site.anchor.suspend() }
    let engine = try Engine.start(site, head: head)
    defer { try? engine.close(wait: site.options.wait) }
    let damaged = try entitiesToDrop(in: engine)
    try engine.transact { workspace in
      for entity in damaged where try workspace.catalog.entity(at: entity.address)?.entry == entity.entry {
        report.setAside += try [site.layout.setAside(entity.entry.file.entityName, in: site.layout.store)]
          .compactMap { $0 }
        try workspace.delete(entity.address)
        try workspace.noteLoss(of: entity.address)
        report.dropped.append(entity.address.key)
      }
      // Under its old name, a file that the catalog no longer names would be cleared away.
      if !damaged.isEmpty { try site.layout.store.sync("dropped names") }
      if lastRevision != 0 { try workspace.noteRollback() }
      try workspace.recordLostBatches(among: damaged)
      workspace.totals.lastRevision = max(workspace.totals.lastRevision, lastRevision)
      if plan.acceptsRollback { workspace.totals.keySerial = site.keys.masterKeys.serial }
      let details = [
        "rebuiltCatalog": "\(plan.rebuildsCatalog)", "acceptedRollback": "\(plan.acceptsRollback)",
      ]
      try workspace.log(AuditEvent(.storeRepaired, keys: report.dropped, details: details, isFlagged: true))
      report.recordCount = Int(workspace.totals.recordCount)
    }
    if replacesAnchor { try replaceAnchor(of: engine) }
    if !report.setAside.isEmpty {
      report.caveats.append(
        "The files that end in \(Layout.setAsideSuffix) are no longer read, rotated or erased. Delete them when you are sure."
      )
    }
    return report
  }

  private func replaceAnchor(of engine: Engine) throws {
    try engine.withJournal { writer in
      try engine.anchor.remove()
      try engine.anchor.keepIfPossible(totals: writer.view.head.ledger.totals)
      try engine.anchor.write(writer.view)
    }
  }

  private mutating func rebuild(at location: Location) throws -> (Site, Head) {
    let (site, oldHead) = try Site.openDamaged(location)
    var rebuilder = CatalogRebuilder(site: site, oldHead: oldHead)
    let head = try site.alone { try rebuilder.run() }
    report.setAside += rebuilder.setAside
    report.caveats += rebuilder.caveats
    return (site, head)
  }

  /// Files that this state does not name may be all that is left of the newer one, so they are moved
  /// aside before a recovery can clear them away.
  private mutating func acceptRollback(_ site: Site, head: Head) throws {
    let engine = try Engine(site, head: head)
    let view = try engine.load().view
    do {
      try site.anchor.check(view.ledger)
      return
    } catch  where error.has(.rolledBack) {}
    lastRevision = max(view.ledger.totals.lastRevision, try site.anchor.lastRevision()) &+ Self.revisionLeap
    let leftovers = try JournalWriter(engine: engine, view: view, marks: Marks()).unnamedFiles()
    for file in leftovers.entities {
      report.setAside += try [site.layout.setAside(file.entityName, in: site.layout.store)].compactMap { $0 }
    }
    for file in leftovers.pages {
      let name = try site.layout.setAside(file.name(.page), in: site.layout.catalog)
      report.setAside += name.map { ["\(Layout.catalogName)/\($0)"] } ?? []
    }
    try site.layout.store.sync("names of newer entities")
    try site.layout.catalog.sync("names of newer pages")
    report.caveats.append(
      "Changes made after this copy are gone, and records deleted or erased since are back: repeat any erasures."
    )
    if site.keys.masterKeys.generations.contains(where: { $0.number > view.ledger.totals.generation }) {
      report.caveats.append("This copy is sealed under a retired key: run `secstore rotate`.")
    }
  }

  private func entitiesToDrop(in engine: Engine) throws -> [Entity] {
    guard !plan.drops.isEmpty else { return [] }
    let held = try HeldView(engine)
    defer { withExtendedLifetime(held) {} }
    var verifier = Verifier(
      snapshot: Snapshot(engine: engine, view: held.view, scope: Scope(owner: nil, readLogging: .never)),
      progress: nil)
    try verifier.run()
    return try plan.drops.flatMap { name in
      let matches = verifier.damaged.filter { $0.address.key == name || $0.entry.file.entityName == name }
      // A rebuild has already left out whatever was damaged.
      guard matches.isEmpty && !plan.rebuildsCatalog else { return matches }
      throw StoreError(
        .recordNotFound, "There is no damaged entity \"\(name)\" to drop.",
        hint: "`secstore verify` lists the damaged ones. Remove a sound record with `secstore rm`.", key: name
      )
    }
  }
}

extension StoreError {
  static let keyFileOutdated: StoreError = StoreError(
    .keyOutdated,
    "The key file is older than the one that this store last used, and may hold a slot that was removed.",
    hint:
      "Put the newer key file back, or check `secstore key ls` and run `secstore repair --accept-rollback`.")
}
