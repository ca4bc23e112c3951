import Foundation

/// One thing that is wrong with a store.
public struct StoreProblem: Sendable, Equatable {
  /// What is affected: an entity's kind (`record`, `user`, `audit` and so on), `catalog` or `index`.
  public let kind: String
  /// The entity's key, if one is affected.
  public let key: String?
  /// The entity's owner, if it has one.
  public let owner: UUID?
  /// The file's path within the store, if one is affected.
  public let file: String?
  /// The cause and the remedy.
  public let error: StoreError
}

extension StoreProblem {
  package init(_ entity: Entity, _ error: any Error) {
    self.init(
      kind: entity.address.kind.name, key: entity.address.key, owner: entity.address.owner,
      file: entity.entry.file.entityName, error: StoreError(error))
  }
}

/// What reading the whole store found.
public struct Verification: Sendable {
  /// How many entities were read.
  public internal(set) var checked: Int = 0
  /// Everything that is wrong, not just the first.
  public internal(set) var problems: [StoreProblem] = []
  /// Files in the store that it does not use. They harm nothing, and are left alone.
  public internal(set) var strays: [String] = []

  /// Whether there is no problem. Strays do not count.
  public var isSound: Bool { problems.isEmpty }
}

/// Hears how far long work has come: how many things are done and, where known, of how many.
public typealias ProgressHandler = @Sendable (_ done: Int, _ total: Int?) -> Void

extension SecureStore {
  /// Reads every page and every entity from the disk, on all cores, while the store stays in use.
  public func verify(progress: ProgressHandler? = nil) throws -> Verification {
    try snapshot { snapshot in
      var verifier = Verifier(snapshot: snapshot, progress: progress)
      try verifier.run()
      guard verifier.isCatalogSound else { return verifier.result }
      var result = verifier.result
      result.problems += try verifyAudit().problems.filter { $0.error.code == .auditBroken }
      result.problems += try IndexVerifier(snapshot: snapshot, reported: result.problems).problems()
      return result
    }
  }
}

struct Verifier {
  let snapshot: Snapshot
  let progress: ProgressHandler?
  private(set) var result: Verification = Verification()
  private(set) var damaged: [Entity] = []
  private var named: Set<FileID> = []
  private var unchecked: [Entity] = []

  init(snapshot: Snapshot, progress: ProgressHandler?) {
    self.snapshot = snapshot
    self.progress = progress
  }

  private var engine: Engine { snapshot.engine }

  var isCatalogSound: Bool { !result.problems.contains { $0.kind == Layout.catalogName } }

  mutating func run() throws {
    let view = snapshot.view
    try view.tree.walk { reference, page in
      named.insert(reference.file)
      do { try check(page.get(), in: view) } catch  where error.has(.catalogDamaged) {
        let file = "\(Layout.catalogName)/\(reference.fileName)"
        result.problems.append(
          StoreProblem(kind: Layout.catalogName, key: nil, owner: nil, file: file, error: StoreError(error)))
      }
    }
    unchecked += try view.journalEntities()
    try checkEntities()
    try findStrays()
  }

  private mutating func check(_ page: Page, in view: View) throws {
    for index in 0..<(page.level == 0 ? page.run.count : 0) {
      let item = page.run[index]
      if view.overlay.value(for: item.key) == nil, let entity = try Entity(item) { unchecked.append(entity) }
    }
    if unchecked.count >= 2048 { try checkEntities() }
  }

  private mutating func checkEntities() throws {
    try Cancellation.check()
    let isSound = try parallelMap(unchecked) { [engine] in (try? engine.document(of: $0)) != nil }
    for (entity, isSound) in zip(unchecked, isSound) {
      named.insert(entity.entry.file)
      guard !isSound else { continue }
      do { _ = try snapshot.document(of: entity) } catch  where error.concernsOneFile {
        result.problems.append(StoreProblem(entity, error))
        damaged.append(entity)
      }
    }
    result.checked += unchecked.count
    unchecked = []
    progress?(result.checked, nil)
  }

  /// A file of the store's own that this view does not name may be another writer's, or wait for
  /// removal. It counts as a stray only where neither can be.
  private mutating func findStrays() throws {
    let layout = engine.layout
    var (foreign, unnamed): ([String], [String]) = ([], [])
    named.formUnion(engine.deadFiles.all)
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
    let isQuiet =
      try engine.locks.isAlone() && !engine.locks.transaction.isWanted
      && !engine.currentView().isLater(than: snapshot.view)
    result.strays = (foreign + (isQuiet && isCatalogSound ? unnamed : [])).sorted()
  }
}

extension Error {
  /// Whether reading the other entities may still succeed.
  package var concernsOneFile: Bool { has(.recordDamaged) || has(.permissionDenied) || isErrno(EIO) }
}
