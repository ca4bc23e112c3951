import FoundationEssentials

/// Within `Conflict`, `Version` means the public type.
private typealias Stamp = Version

/// A record or an account that devices changed without knowing of each other. Every device shows the same
/// winner, and keeps the other versions until one is chosen.
///
/// A change that must not be taken unasked is a conflict too: see ``waitsFor``.
public struct Conflict: Sendable {
  /// One of the versions to choose from.
  public struct Version: Sendable {
    /// What ``Conflict/Version/name`` is for the winner.
    public static let current: String = "current"
    /// What it is for a change that waits. Keeping it takes that change, which may erase the record here.
    public static let incoming: String = "incoming"

    /// What to pass to `resolve`.
    public let name: String
    /// The ``DeviceIdentity/id`` of the device that wrote it; nil for a change here that is not synced yet.
    public let device: String?
    /// When it was written, by that device's clock; nil for a deletion here that is not synced yet.
    public let modified: Date?
    /// Whether it is a deletion, or gave way to another record with the same unique value.
    public let isDeletion: Bool
    /// The document; nil for a deletion, and for one in a later version of the app's model. Of an account it has
    /// only `email` and `fullName`, and no hash.
    public let json: Data?
    /// Set if the document is in another version of the app's model than the store.
    public let schemaVersion: Int?
  }

  /// The record's key, or the account's id.
  public let key: String
  /// Whose record it is.
  public let owner: UUID?
  /// Whether it is an account, and not a record.
  public let isAccount: Bool
  /// Whether it is a private record, whose versions show no document.
  public let isPrivate: Bool
  /// The winner, which the store shows, and then those that lost.
  public let versions: [Version]
  /// The document that the versions were made from, where that is known.
  public let ancestor: Data?
  /// Set if a peer's erasure or deletion waits. It is then the last of the versions, and only this device has the conflict.
  public let waitsFor: WaitingChange.Cause?

  /// The dotted paths of the fields in which the versions' documents differ. An empty one stands for the whole.
  public var differingFields: [String] {
    FieldMerge.differingFields(of: versions.compactMap(\.json).map { JSONValue(trusted: Bytes($0)) })
  }
}

extension Conflict {
  init(at address: Address, in tables: SyncTables, schema: Int) throws {
    let privateUser = try address.owner.flatMap { try PrivateOwner.user(behind: $0, in: tables.catalog) }
    func describe(_ document: Bytes?, as name: String, _ version: Stamp?, modified: Int64? = nil) -> Version {
      var shown = version?.schema ?? 0 > schema || privateUser != nil ? nil : document
      if address.kind != .record, let account = document.map(JSONValue.init(trusted:)) {
        shown =
          ["email": account["email"]?.string ?? "", "fullName": account["fullName"]?.string ?? ""].jsonBytes
      }
      return Version(
        name: name, device: version?.device,
        modified: (version?.modified ?? modified).map(Date.init(milliseconds:)),
        isDeletion: document == nil, json: shown.map { Data($0) },
        schemaVersion: version?.schema == schema ? nil : version?.schema)
    }
    func describe(entity: Entity?, as name: String, _ version: Stamp?) throws -> Version {
      describe(
        try entity.map { Bytes(try tables.reader.document(of: $0)) }, as: name, version,
        modified: entity?.entry.modified)
    }
    // The erasure of a user waits at their owner's address.
    let user = address.kind == .owner ? UUID(uuidString: address.key) : nil
    let record = try tables.catalog.entity(
      at: user.map { Address(Keyspaces.user, owner: $0, key: $0.text) } ?? address)
    let tracked = try tables.tracked(address)
    let known = try tracked.map { try tables.labelled($0.set, at: address, schema: schema).versions } ?? []
    let isTracked = tracked?.revision == record?.entry.revision ?? 0
    var versions = [try describe(entity: record, as: Version.current, isTracked ? known.first : nil)]
    for entity in try tables.keptVersions(of: address) {
      let name = Shelf.kept.original(of: entity.address)?.name ?? ""
      versions.append(try describe(entity: entity, as: name, known.first { $0.name == name }))
    }
    let cause = try tables.waitingHeads(of: address).first(where: \.isConflict)?.cause
    if cause != nil {
      let change = try tables.waitingChange(at: address)
      let winner = change?.set.winner
      versions.append(describe(winner.flatMap { change?.contents[$0.name] }, as: Version.incoming, winner))
    }
    self.init(
      key: address.key, owner: privateUser ?? user ?? address.owner, isAccount: address.kind != .record,
      isPrivate: privateUser != nil, versions: versions,
      ancestor: try tables.ancestors(of: address).first(where: \.isCommon).map { Data($0.content) },
      waitsFor: cause)
  }
}

extension SyncTables {
  /// A deletion always wins, so every conflict between edits has a loser with content, and so with an entity.
  func conflictedAddresses() throws -> [Address] {
    let all = try Shelf.kept.originals(in: catalog) + waitingHeads().filter(\.isConflict).map(\.address)
    return Set(all).sorted { compareBytes($0.catalogKey, $1.catalogKey) < 0 }
  }
}
