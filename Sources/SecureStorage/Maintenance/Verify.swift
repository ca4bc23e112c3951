import FoundationEssentials

/// One thing that is wrong with a store.
public struct StoreProblem: Sendable, Equatable {
  /// What is affected: a file's kind (`record`, `user`, `audit` and so on), `catalog` or `index`.
  public let kind: String
  /// The record's key, if one is affected.
  public let key: String?
  /// The record's owner, if it has one.
  public let owner: UUID?
  /// The file's path within the store, if one is affected.
  public let file: String?
  /// The cause and the remedy.
  public let error: StoreError
}

extension StoreProblem {
  static let catalogKind: String = "catalog"

  package init(_ entity: Entity, _ error: any Error) {
    self.init(
      kind: Keyspaces.kinds.name(of: entity.address.kind), key: entity.address.subject,
      owner: entity.address.owner,
      file: entity.entry.file.entityName, error: StoreError(error))
  }
}

/// What reading the whole store found.
public struct Verification: Sendable {
  /// How many encrypted files were read.
  public internal(set) var checked: Int = 0
  /// Everything that is wrong, not just the first.
  public internal(set) var problems: [StoreProblem] = []
  /// Files in the store that it does not use. They harm nothing, and are left alone.
  public internal(set) var strays: [String] = []

  /// Whether there is no problem. Strays do not count.
  public var isSound: Bool { problems.isEmpty }
}

/// Receives the progress of long work: how many things are done and, where known, of how many.
public typealias ProgressHandler = @Sendable (_ done: Int, _ total: Int?) -> Void

extension SecureStore {
  /// Checks the integrity of the whole store: the journal, the catalog, every encrypted file, the audit log
  /// and the indexes. It reads them from the disk on all cores, while the store stays in use, and repairs
  /// nothing.
  ///
  /// ```swift
  /// for problem in try store.verify().problems { print(problem.error.message) }
  /// ```
  ///
  /// - Throws: Only if the check cannot be made, as with `locked` or `closed`. Damage is in the result.
  public func verify(progress: ProgressHandler? = nil) throws -> Verification {
    try snapshot { snapshot in
      let findings = try snapshot.opened.database.verify(
        snapshot.base, progress: try snapshot.base.counting(towards: progress))
      var result = Verification(checked: findings.checked, strays: findings.strays)
      result.problems =
        findings.catalogDamage.map {
          StoreProblem(kind: StoreProblem.catalogKind, key: nil, owner: nil, file: $0.file, error: $0.error)
        } + findings.damagedEntities.map { StoreProblem($0.entity, $0.error) }
      guard findings.catalogDamage.isEmpty else { return result }
      result.problems += try FileDamage(reader: snapshot.base, files: snapshot.opened.files)
        .incompleteHolders().map {
          StoreProblem(
            $0, StoreError.chunksMissing(of: FileObserver.record(heldAt: $0.address) ?? $0.address))
        }
      result.problems += try verifyAudit().problems.filter { $0.error.code == .auditBroken }
      result.problems += try IndexVerifier(snapshot: snapshot, reported: result.problems).problems()
      return result
    }
  }
}

extension ReadTransaction {
  /// A handler for work on every entity, which passes on how many there are.
  func counting(towards progress: ProgressHandler?) throws -> ((Int) -> Void)? {
    guard let progress else { return nil }
    var total = Int(totals.recordCount)
    // A damaged catalog is for the work itself to report.
    try? catalog.allEntities(from: [Keyspaces.user.number]).each { _ in total += 1 }
    return { progress($0, max($0, total)) }
  }
}
