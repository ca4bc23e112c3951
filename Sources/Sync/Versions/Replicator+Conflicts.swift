import Formats
import FoundationEssentials

/// Within `Conflict`, `Version` means the public type.
private typealias Stamp = Version

/// A record or an account that devices changed without knowing of each other. Every device shows the same
/// winner, and keeps the other versions until one is chosen.
public struct Conflict: Sendable {
  /// One of the versions to choose from.
  public struct Version: Sendable {
    /// What ``Conflict/Version/name`` is for the winner.
    public static let current: String = "current"

    /// What to pass to `resolve`.
    public let name: String
    /// The ``DeviceIdentity/id`` of the device that wrote it; nil for a change here that is not synced yet.
    public let device: String?
    /// When it was written, by that device's clock; nil for a deletion here that is not synced yet.
    public let modified: Date?
    /// Whether it is a deletion, or gave way to another record with the same unique value.
    public let isDeletion: Bool
    /// The document; nil for a deletion. Of an account it has only `email` and `fullName`, and no hash.
    public let json: Data?
  }

  /// The record's key, or the account's id.
  public let key: String
  /// Whose record it is.
  public let owner: UUID?
  /// Whether it is an account, and not a record.
  public let isAccount: Bool
  /// The winner, which the store shows, and then those that lost.
  public let versions: [Version]
}

extension Replicator {
  /// The conflicts that wait to be resolved. It counts as reading those records.
  public func conflicts() throws -> [Conflict] {
    let conflicts = try reading { tables in
      try tables.conflictedAddresses().map { try Conflict(at: $0, in: tables) }
    }
    let events = Dictionary(grouping: conflicts, by: \.owner).map {
      AuditEvent(.dataAccessed, userID: $0.key, keys: $0.value.map(\.key))
    }
    try store.opened().logReads(events, as: store.options.logsReads ? .immediate : .never)
    return conflicts
  }

  /// Keeps one version of a conflict and drops the others, on every device that syncs afterwards. To merge
  /// by hand, save the merged record and keep ``Conflict/Version/current``.
  ///
  /// If another record holds a unique value that the version needs, that one gives way and becomes a
  /// conflict in turn. `owner` is needed only where several owners have a conflict under the key.
  public func resolve(key: String, owner: UUID? = nil, keeping version: String) throws {
    let key = try RecordKey.normalized(key)
    let address = try reading { tables in try tables.conflictedAddress(key: key, owner: owner) }
    try writing { syncStore in
      try syncStore.replicate { replica in
        let transaction = replica.transaction
        try replica.takeNotes()
        let kept = try replica.tables.keptVersions(of: address)
        let chosen = kept.first { $0.address == KeptVersion.address(of: address, named: version) }
        guard !kept.isEmpty, chosen != nil || version == Conflict.Version.current else {
          throw StoreError(
            .conflictNotFound, "The conflict on \"\(key)\" has no such version.",
            hint: "Choose one of the conflict's versions.", remedies: [.listConflicts], key: key)
        }
        let holder = try chosen ?? transaction.catalog.entity(at: address)
        try replica.resolve(address, keeping: holder.map { Bytes(try transaction.document(of: $0)) })
        try transaction.log(
          AuditEvent(.conflictResolved, userID: address.owner, keys: [key], details: ["kept": version]))
      }
    }
  }
}

extension Conflict {
  fileprivate init(at address: Address, in tables: SyncTables) throws {
    func shown(of entity: Entity) throws -> Bytes {
      let document = Bytes(try tables.reader.document(of: entity))
      guard address.kind == Keyspaces.user else { return document }
      let account = JSONValue(trusted: document)
      return ["email": account["email"]?.string ?? "", "fullName": account["fullName"]?.string ?? ""]
        .jsonBytes
    }
    func describe(_ entity: Entity?, as name: String, _ version: Stamp?) throws -> Version {
      Version(
        name: name, device: version?.device,
        modified: (version?.modified ?? entity?.entry.modified).map(Date.init(milliseconds:)),
        isDeletion: entity == nil,
        json: try entity.map { Data(try shown(of: $0)) })
    }
    let (tracked, record) = (try tables.tracked(address), try tables.catalog.entity(at: address))
    let known = tracked?.set.versions ?? []
    let isTracked = tracked?.revision == record?.entry.revision ?? 0
    let losers = try tables.keptVersions(of: address).map { entity in
      let name = KeptVersion.original(of: entity.address)?.name ?? ""
      return try describe(entity, as: name, known.first { $0.name == name })
    }
    self.init(
      key: address.key, owner: address.owner, isAccount: address.kind == Keyspaces.user,
      versions: [try describe(record, as: Version.current, isTracked ? known.first : nil)] + losers)
  }
}

extension SyncTables {
  /// A deletion always wins, so every conflict has a loser with content, and so with an entity.
  func conflictedAddresses() throws -> [Address] {
    var addresses: [Address] = []
    try catalog.entities(of: Keyspaces.sync).compactMap { KeptVersion.original(of: $0.address)?.address }.each
    {
      if addresses.last != $0 { addresses.append($0) }
    }
    return addresses
  }

  fileprivate func conflictedAddress(key: String, owner: UUID?) throws -> Address {
    let candidates = try conflictedAddresses().filter { $0.key == key && (owner == nil || $0.owner == owner) }
    guard let first = candidates.first else {
      throw StoreError(
        .conflictNotFound, "There is no conflict on \"\(key)\".",
        hint: "Check the list of conflicts.", remedies: [.listConflicts], key: key)
    }
    // Those without an owner are listed first.
    guard candidates.count == 1 || first.owner == owner else {
      throw StoreError(
        .invalidArgument, "Several users have a conflict on \"\(key)\".",
        hint: "Say whose conflict is meant.", remedies: [.nameUser],
        key: key)
    }
    return first
  }
}
