import FoundationEssentials

/// What applying a list of erasures did.
public struct ErasureReport: Sendable, Equatable {
  /// A record that a list names.
  public struct Item: Sendable, Hashable {
    /// The record's key; for a user, their id.
    public let key: String
    /// The record's owner, if it has one.
    public let owner: UUID?

    init(_ address: Address) { (key, owner) = (address.key, address.owner) }
  }

  /// The records that were erased, or lost old versions.
  public internal(set) var erased: [Item] = []
  /// The users who were erased.
  public internal(set) var erasedUsers: [UUID] = []
  /// Records under an erased key that stay, since they are newer or cannot be shown to be the ones that were meant.
  public internal(set) var spared: [Item] = []
  /// Records and users that stay because of a legal hold.
  public internal(set) var held: [Item] = []
}

/// Repeats erasures in a store that may hold again what they took. Where it is unsure, it spares and reports.
struct ErasureReplay {
  private let transaction: WriteTransaction
  private let lineage: [Lineage.Fork]
  private let retention: Retention
  private var hasErasedKeys: Bool = false
  private(set) var report: ErasureReport = ErasureReport()

  init(in transaction: WriteTransaction) throws {
    self.transaction = transaction
    lineage = try Lineage.setting.load(from: transaction) ?? []
    retention = try Retention(in: transaction)
  }

  /// Applies the store's own list. True if that took anything.
  static func repeatOwn(in transaction: WriteTransaction) throws -> Bool {
    var replay = try ErasureReplay(in: transaction)
    try ErasureEntry.all.loadAll(from: transaction).each { try replay.apply($0) }
    return try replay.finish()
  }

  /// Applies an entry, and adds it to the store's own list.
  mutating func apply(_ entry: ErasureEntry) throws {
    try Cancellation.check()
    if try transaction.catalog.entity(at: entry.setting.address) == nil {
      try entry.setting.save(entry, in: transaction)
    }
    let common = Lineage.commonRevision(
      of: (transaction.database.id, lineage), and: (entry.store, entry.lineage))
    for user in entry.users { try erase(user) }
    for target in entry.privateKeys ?? [] { try erasePrivateKey(target) }
    for target in entry.records { try apply(target, of: entry, to: target.address, within: common) }
    for target in entry.prefixes {
      let start = target.address
      try transaction.catalog.entities(under: start)
        .followed(
          by: transaction.catalog.entities(
            under: Address(Keyspaces.history, owner: start.owner, key: start.key))
        )
        .each { try apply(target, of: entry, to: $0.address.record, within: common) }
    }
  }

  /// Logs what was erased. True if there is a clean-up to finish after the commit.
  mutating func finish() throws -> Bool {
    func distinct(_ items: [ErasureReport.Item]) -> [ErasureReport.Item] {
      var seen: Set<ErasureReport.Item> = []
      return items.filter { seen.insert($0).inserted }
    }
    (report.erased, report.held) = (distinct(report.erased), distinct(report.held))
    // A later entry may have taken what an earlier one spared.
    report.spared = try distinct(report.spared).filter {
      try transaction.catalog.entity(at: Address(.record, owner: $0.owner, key: $0.key)) != nil
    }
    for list in [\ErasureReport.erased, \.spared, \.held]
      as [WritableKeyPath<ErasureReport, [ErasureReport.Item]>]
    {
      report[keyPath: list] = try report[keyPath: list].map {
        ErasureReport.Item(
          Address(.record, owner: try PrivateOwner.user(of: $0.owner, in: transaction.catalog), key: $0.key))
      }
    }
    let byOwner = Dictionary(grouping: report.erased, by: \.owner).mapValues { $0.map(\.key) }
    for (owner, keys) in byOwner.map({ ($0.key, $0.value) }) + report.erasedUsers.map({ ($0, []) }) {
      try transaction.log(
        AuditEvent(.dataErased, userID: owner, keys: keys, details: ["source": "erasure_list"]))
    }
    return !report.erased.isEmpty || !report.erasedUsers.isEmpty || hasErasedKeys
  }

  private mutating func erase(_ user: UUID) throws {
    let owner = Address(.owner, key: user.text)
    guard try transaction.catalog.entity(at: owner) != nil else {
      return try ErasedUsers.add(user, in: transaction)
    }
    do { try Eraser.requireNoHold(on: user, in: transaction) } catch  where error.has(.held) {
      return report.held.append(ErasureReport.Item(owner))
    }
    try Eraser.removeEverything(of: user, in: transaction)
    report.erasedUsers.append(user)
  }

  /// A key stays for as long as a hold may keep records that it opens.
  private mutating func erasePrivateKey(_ target: ErasureEntry.Target) throws {
    let wrappings = try transaction.catalog.entities(under: target.wrappings).take()
    guard let user = target.owner, !wrappings.isEmpty else { return }
    do { try Eraser.requireNoHold(on: user, in: transaction) } catch  where error.has(.held) { return }
    for wrapping in wrappings { try transaction.erase(wrapping.address) }
    hasErasedKeys = true
  }

  private mutating func apply(
    _ target: ErasureEntry.Target, of entry: ErasureEntry, to record: Address, within common: UInt64
  ) throws {
    // The time is a second witness, for two copies of one store that went their own ways.
    func isMeant(_ revision: UInt64, _ modified: Int64) -> Bool {
      if revision == target.revision && modified == target.modified { return true }
      return revision <= min(common, target.upTo) && modified <= entry.erasedAt.milliseconds
        && target.onlyRevisions?.contains(revision) != false
    }
    let current = try transaction.catalog.entity(at: record)?.entry
    let versions = try OldVersion.all(of: record, in: transaction.catalog).filter {
      isMeant($0.revision, $0.modified)
    }
    let takesRecord = current.map { isMeant($0.revision, $0.modified) } ?? false
    if let current, !takesRecord, target.onlyRevisions == nil,
      record == target.address || current.modified <= entry.erasedAt.milliseconds
    {
      report.spared.append(ErasureReport.Item(record))
    }
    guard takesRecord || !versions.isEmpty else { return }
    guard retention.hold(on: record, by: transaction.database.configuration.clock) == nil else {
      return report.held.append(ErasureReport.Item(record))
    }
    for version in versions { try transaction.delete(version.entity.address) }
    try takesRecord ? transaction.erase(record) : transaction.oweCleanUp(for: record)
    report.erased.append(ErasureReport.Item(record))
  }
}
