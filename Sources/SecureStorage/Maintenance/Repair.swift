import FoundationEssentials

/// The repairs to make. None is ever made unasked.
public struct RepairPlan: Sendable, Equatable {
  /// Makes a new catalog from the encrypted files alone.
  public var rebuildsCatalog: Bool
  /// Takes the store and its key file as they stand, though newer ones have been seen.
  public var acceptsRollback: Bool
  /// The damaged records to drop, by key or by file name.
  public var drops: [String]

  /// Makes a plan; each parameter sets the property of its name.
  public init(rebuildsCatalog: Bool = false, acceptsRollback: Bool = false, drops: [String] = []) {
    self.rebuildsCatalog = rebuildsCatalog
    self.acceptsRollback = acceptsRollback
    self.drops = drops
  }
}

/// What is wrong with a store, and the plan that would repair it.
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
  /// The keys of the records that were dropped.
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
          $0.kind == StoreProblem.catalogKind || $0.error.code == .indexDamaged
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
      let problems = [problem(isRollback ? "anchor" : StoreProblem.catalogKind, error)]
      return Diagnosis(
        problems: problems, plan: RepairPlan(rebuildsCatalog: !isRollback, acceptsRollback: isRollback),
        verification: Verification(problems: problems))
    }
  }

  /// Carries out a plan. What it drops is moved aside, never deleted, and with a wrong key it does nothing.
  /// Rebuilding and accepting a rollback need the store closed everywhere.
  ///
  /// ```swift
  /// let diagnosis = try SecureStore.diagnose(at: directory)
  /// if !diagnosis.problems.isEmpty { try SecureStore.repair(at: directory, plan: diagnosis.plan) }
  /// ```
  ///
  /// - Throws: `busy` if the store must be closed and is not; `recordNotFound` if the plan drops something
  ///   that is not damaged; or the errors of opening the store. An interrupted repair can be run again.
  @discardableResult
  public static func repair(
    at directory: URL, keyFile: URL? = nil, plan: RepairPlan, options: StoreOptions = StoreOptions()
  ) throws -> RepairReport {
    var report = RepairReport()
    let opened = try OpenStore(at: Location(directory, keyFile: keyFile, options: options)) { configuration in
      let repair = try Repair(
        configuration, rebuildsCatalog: plan.rebuildsCatalog, acceptsRollback: plan.acceptsRollback)
      do { report = try plan.carryOut(repair) } catch {
        repair.database.close(until: Deadline(after: options.wait), refusing: .storeClosed)
        throw error
      }
      return repair.database
    }
    try opened.close(wait: options.wait)
    return report
  }
}

extension RepairPlan {
  fileprivate func carryOut(_ repair: Repair) throws -> RepairReport {
    var (report, hasErased) = (RepairReport(), false)
    try repair.commit(dropping: entitiesToDrop(in: repair)) { transaction, dropped in
      if repair.wasRolledBack { try ChangeNotes.noteRollback(in: transaction) }
      try AuditGap.recordLostBatches(among: dropped, in: transaction)
      // The files of an erasure that was never finished look like any others.
      if rebuildsCatalog { hasErased = try ErasureReplay.repeatOwn(in: transaction) }
      report.dropped = dropped.filter { $0.address.kind != Keyspaces.chunk }.map(\.address.subject)
      report.recordCount = Int(transaction.totals.recordCount)
      let details = ["rebuiltCatalog": "\(rebuildsCatalog)", "acceptedRollback": "\(acceptsRollback)"]
      try transaction.log(AuditEvent(.storeRepaired, keys: report.dropped, details: details, isFlagged: true))
    }
    if hasErased { try repair.database.finishErasure() }
    (report.setAside, report.caveats) = (repair.setAside, repair.caveats)
    return report
  }

  private func entitiesToDrop(in repair: Repair) throws -> [Entity] {
    let database = repair.database
    let reader = try database.beginRead()
    let files = FileDamage(reader: reader, files: FileObserver())
    guard !drops.isEmpty else { return try files.withDependents([], orphans: rebuildsCatalog) }
    let damaged =
      try database.verify(reader, progress: nil).damagedEntities.map(\.entity) + files.incompleteHolders()
    func isNamed(_ entity: Entity, _ name: String) -> Bool {
      entity.address.key == name || entity.address.subject == name || entity.entry.file.entityName == name
    }
    // A rebuild has already left out whatever was damaged.
    for name in drops where !rebuildsCatalog && !damaged.contains(where: { isNamed($0, name) }) {
      // An earlier attempt may have dropped it in a commit that is not on the disk yet.
      try repair.requireRecovered()
      throw StoreError(
        .recordNotFound, "There is no damaged record or file \"\(name)\" to drop.",
        hint: "Verify the store to find the damaged ones. An intact record is deleted, not dropped.",
        remedies: [.verify, .deleteRecord],
        key: name)
    }
    return try files.withDependents(
      damaged.filter { entity in drops.contains { isNamed(entity, $0) } }, orphans: rebuildsCatalog)
  }
}
