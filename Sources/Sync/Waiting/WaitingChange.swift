import FoundationEssentials

/// A change from another device that this store holds back. Until it is taken, the record stays as it is here.
public struct WaitingChange: Sendable, Equatable {
  /// Why a change waits.
  public struct Cause: Hashable, Sendable, CustomStringConvertible {
    /// The stable name, such as `erasure`.
    public let description: String

    /// The key was erased elsewhere, by a device that did not know the record that is here. It is a conflict.
    public static let erasure: Self = Self(description: "erasure")
    /// The record is under a prefix that was erased elsewhere, by a device that did not know it. It is a conflict.
    public static let erasedPrefix: Self = Self(description: "erased_prefix")
    /// It would delete or erase what a legal hold covers. It is a conflict, and is taken once the hold has ended.
    public static let hold: Self = Self(description: "hold")
    /// It is in another version of the app's model. It is taken once both devices have migrated, or is converted.
    public static let schema: Self = Self(description: "schema")
    /// The bytes of its stored file have not arrived. The sender is asked for them, and a later sync takes it.
    public static let file: Self = Self(description: "file")

    package var isConflict: Bool { self != .schema && self != .file }
  }

  /// The record's key, or the id of a user whose erasure waits.
  public let key: String
  /// Whose record it is.
  public let owner: UUID?
  /// Why it waits.
  public let cause: Cause
}

/// What the waiting shelf holds for one address: a head, named `for CAUSE`, with the peers' versions as its
/// document, and an entity for each of those that has content.
struct WaitingHead {
  let address: Address
  let cause: WaitingChange.Cause
  /// For a schema, this store's version when the change was last looked at.
  let schema: Int?
  let entity: Entity

  var change: WaitingChange { WaitingChange(key: address.key, owner: address.owner, cause: cause) }
  var isConflict: Bool { cause.isConflict }

  init?(_ entity: Entity) {
    guard let (address, name) = Shelf.waiting.original(of: entity.address) else { return nil }
    let words = name.split(separator: " ")
    guard words.count >= 2, words[0] == "for" else { return nil }
    (self.address, self.entity) = (address, entity)
    (cause, schema) = (
      WaitingChange.Cause(description: String(words[1])), words.dropFirst(2).first.flatMap { Int($0) }
    )
  }

  static func address(of original: Address, cause: WaitingChange.Cause, schema: Int) -> Address {
    Shelf.waiting.address(of: original, named: "for \(cause)" + (cause == .schema ? " \(schema)" : ""))
  }
}

extension SyncTables {
  func waitingHeads() throws -> [WaitingHead] {
    try catalog.entities(of: Keyspaces.sync).compactMap(WaitingHead.init).take()
  }

  /// Everything that waits, for any cause, in one share or with nil in the whole store.
  func waitingChanges(in share: Share?) throws -> [WaitingChange] {
    let held = try waitingHeads().filter { share?.coverage.covers($0.address) ?? true }.map(\.change)
    let shares = try share.map { [$0] } ?? Roster(in: self).sortedShares
    var seen: Set<Address> = []
    let lackingFiles = try shares.flatMap(addressesWaitingForFiles)
    return held
      + lackingFiles.filter { seen.insert($0).inserted }.map {
        WaitingChange(key: $0.key, owner: $0.owner, cause: .file)
      }
  }

  func waitingHeads(of address: Address) throws -> [WaitingHead] {
    try Shelf.waiting.entities(of: address, in: catalog).compactMap(WaitingHead.init)
  }

  /// What peers have sent for an address and was not taken. An erased prefix has no change of its own.
  func waitingChange(at address: Address) throws -> Change? {
    guard let head = try waitingHeads(of: address).first(where: { $0.cause != .erasedPrefix }) else {
      return nil
    }
    guard let set = VersionSet(JSONValue(trusted: Bytes(try reader.document(of: head.entity)))) else {
      throw StoreError.syncStateDamaged
    }
    var change = Change(address: address, set: set)
    for version in set.versionsWithContent {
      // A repair has dropped it. The next full change set brings it again.
      guard let content = try catalog.entity(at: Shelf.waiting.address(of: address, named: version.name))
      else { return nil }
      change.contents[version.name] = Bytes(try reader.document(of: content))
    }
    return change
  }
}
