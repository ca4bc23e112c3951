import FoundationEssentials

/// What a share covers: the whole store, or the records of one owner, or of none, under a prefix.
struct Coverage: Codable, Equatable, Sendable {
  let user: UUID?
  let prefix: String?

  var isWholeStore: Bool { user == nil && prefix == nil }

  func covers(_ address: Address) -> Bool {
    isWholeStore
      || address.kind == .record && address.owner == user
        && address.key.utf8.starts(with: (prefix ?? "").utf8)
  }

  /// The starts of the catalog keys of all that is covered.
  var catalogPrefixes: [Bytes] {
    guard isWholeStore else { return [Address(.record, owner: user, key: prefix ?? "").catalogKey] }
    return Shelf.syncedKinds.map { [$0.number] }
  }

  /// One user's records travel without their owner, since each store has its own id for that person.
  func travelling(_ address: Address) -> Address {
    user == nil ? address : Address(address.kind, key: address.key)
  }

  /// The part of an erased prefix that is shared; nil if none is.
  func narrowing(_ start: Address) -> Address? {
    if covers(start) { return start }
    let shared = Address(.record, owner: user, key: prefix ?? "")
    return shared.catalogKey.starts(with: start.catalogKey) ? shared : nil
  }

  /// The reverse of `travelling`; nil for what is not shared.
  func local(_ address: Address) -> Address? {
    guard user == nil || address.owner == nil else { return nil }
    let local = Address(address.kind, owner: user ?? address.owner, key: address.key)
    return covers(local) ? local : nil
  }
}

/// Names one change set of a device for good.
struct Link: Codable, Equatable, Sendable {
  /// Before the first.
  static let start: Link = Link(number: 0, hash: Bytes(repeating: 0, count: SHA256.length).hex)

  let number: UInt64
  let hash: String
}

/// A trusted device, and how far its change sets have been taken.
struct Peer: Codable, Equatable, Sendable {
  let identity: DeviceIdentity
  var accepted: Link = .start
  /// What `accepted` follows. A sender that was killed before it noted an upload starts from here again.
  var beforeAccepted: Link = .start
}

struct Revocation: Codable, Equatable, Sendable {
  let identity: DeviceIdentity
  /// The last of its change sets that the revoking device had taken.
  let lastAccepted: Link
}

/// What this device has sent in a share.
struct Sending: Codable, Equatable, Sendable {
  /// Old change sets are replaced once they outweigh both this and the full change set before them.
  private static let leastBytesToReplace: Int = 4 << 20

  /// The last change set whose upload is known to have ended.
  var last: Link = .start
  var auditSequence: UInt64 = 0
  var owesFullChangeSet: Bool = true
  var owesRevocations: Bool = false
  var fullChangeSetBytes: Int = 0
  var bytesSinceFullChangeSet: Int = 0

  /// The stored files that a full change set would send again must be outweighed twice over.
  func isWorthReplacing(fileBytes: () throws -> Int) rethrows -> Bool {
    let excess = bytesSinceFullChangeSet - max(fullChangeSetBytes, Self.leastBytesToReplace)
    return try excess > 0 && excess / 3 >= fileBytes()
  }

  /// The stored names are part of the format.
  private enum CodingKeys: String, CodingKey {
    case last, auditSequence, owesRevocations
    case owesFullChangeSet = "owesSnapshot"
    case fullChangeSetBytes = "snapshotBytes"
    case bytesSinceFullChangeSet = "bytesSinceSnapshot"
  }
}

/// One part of the store, kept in sync with some devices through one remote.
struct Share: Codable, Equatable, Sendable {
  static let maximumDevices: Int = 1000

  let name: String
  var remote: String
  let coverage: Coverage
  var peers: [Peer] = []
  var revocations: [Revocation] = []
  var sending: Sending = Sending()

  var outboxPrefix: Bytes { SyncItem.outbox.key(Bytes(name.utf8) + [0]) }
  var sentFilesPrefix: Bytes { SyncItem.sentFiles.key(Bytes(name.utf8) + [0]) }
  var wantedFilesPrefix: Bytes { SyncItem.wantedFiles.key(Bytes(name.utf8) + [0]) }

  func hasRevoked(_ identity: DeviceIdentity) -> Bool { revocations.contains { $0.identity == identity } }

  func peer(_ identity: DeviceIdentity) -> Peer? { peers.first { $0.identity == identity } }

  mutating func add(_ revocation: Revocation) {
    peers.removeAll { $0.identity == revocation.identity }
    revocations.append(revocation)
    sending.owesRevocations = true
  }

  mutating func forgetProgress() {
    sending = Sending()
    peers = peers.map { Peer(identity: $0.identity) }
  }
}
