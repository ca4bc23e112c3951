/// What release 2 knows of a share beyond the roster. It is an entity of its own, since release 1 drops the
/// fields that it does not know when it rewrites the roster.
struct ShareDetails: Codable, Equatable, Sendable {
  struct Device: Codable, Equatable, Sendable {
    var label: String?
    /// When its last change set was made, in milliseconds since 1970.
    var lastHeard: Int64?
    /// The newest format of change sets that it reads; nil until it has been heard from.
    var reads: Int?
    /// The ids of the devices that it trusts, as of its last change set.
    var trusted: [String]?
  }

  /// What this device's last change set told its peers. When that is out of date, another one is due.
  struct Announcement: Codable, Equatable, Sendable {
    var receiveOnlyCount: Int
    var erasedPrefixCount: Int
    var number: UInt64
  }

  static let address: Address = Address(Keyspaces.sync, key: "share details")

  var mergesFields: Bool = false
  /// By id.
  var devices: [String: Device] = [:]
  /// The devices whose change sets are not taken, whether that was decided here or on a peer.
  var receiveOnly: Set<String> = []
  /// Those for which it was decided here. Their changes are also picked out of what other peers pass on.
  var receiveOnlyHere: Set<String> = []
  var announced: Announcement?
  var lastSent: Int64?
  /// The ids of the stored files that peers have asked for since the last change set was planned.
  var filesAskedFor: [String]?
  /// The version of the app's model that the last full change set was in.
  var sentSchema: Int = 0
  /// Whether something was left out for the sake of a device that reads only format 1.
  var hasWithheld: Bool = false

  /// The peers that are not known to read format 2.
  func formatOneReaders(in share: Share) -> [DeviceIdentity] {
    share.peers.map(\.identity).filter { devices[$0.id]?.reads ?? 1 < 2 }
  }

  /// Whether every other peer takes the sender's change sets itself, and so needs no stored file passed on.
  func reachesAllPeers(_ sender: DeviceIdentity, in share: Share) -> Bool {
    share.peers.map(\.identity.id).allSatisfy { peer in
      peer == sender.id
        || (devices[sender.id]?.trusted?.contains(peer) == true
          && devices[peer]?.trusted?.contains(sender.id) == true)
    }
  }

  /// Such as `5f1c09a2b7e4d368 (Front desk)`.
  func name(of device: DeviceIdentity) -> String {
    device.id + (devices[device.id]?.label.map { " (\($0))" } ?? "")
  }

  /// By the share's name.
  static func all(in tables: SyncTables) throws -> [String: ShareDetails] {
    guard let entity = try tables.catalog.entity(at: address) else { return [:] }
    guard let all: [String: ShareDetails] = StoredJSON.decode(Bytes(try tables.reader.document(of: entity)))
    else {
      throw StoreError.syncStateDamaged
    }
    return all
  }
}

extension ShareDetails {
  /// What does not work in a share as things stand, which each sync repeats.
  func notices(on share: Share, for device: DeviceIdentity?) -> [StoreError] {
    var notices: [StoreError] = formatOneReaders(in: share).compactMap { peer in
      guard devices[peer.id]?.reads != nil else {
        guard hasWithheld else { return nil }
        return StoreError(
          .peerOutdated,
          "Stored files and private records are not sent yet, since device \(name(of: peer)) has not said that it can read them.",
          hint: "Sync there, then here again.")
      }
      return StoreError(
        .peerOutdated,
        "Device \(name(of: peer)) runs release 1. Until it is upgraded, stored files and private records are not sent in this "
          + "share. It ignores schema versions, merges no fields, and erases whatever has an erased key.",
        hint: "Upgrade secstore there, and sync.")
    }
    if let device, receiveOnly.contains(device.id) {
      notices.append(
        StoreError(
          .receiveOnly, "This device is trusted to receive only, so its changes are not taken.",
          hint: "To write, it needs a new identity that the others trust.", remedies: [.renewIdentity]))
    }
    return notices
  }
}
