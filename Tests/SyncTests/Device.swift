import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// A store on real files, with one share called `home`.
final class Device {
  let place: ScratchStore
  let warnings = Locked<[StoreError]>([])
  private(set) var store: SecureStore

  init(at place: ScratchStore? = nil) throws {
    var place = try place ?? ScratchStore()
    place.options.onWarning = { [warnings] warning in warnings.withLock { $0.append(warning) } }
    self.place = place
    store = try place.open()
  }

  var replicator: Replicator { Replicator(store) }
  var identity: DeviceIdentity { get throws { try replicator.identity() } }

  var accounts: Accounts {
    var options = AccountOptions()
    options.hashingCost = 4
    options.privateKeyCost = .cheapest
    return Accounts(store, options: options)
  }

  /// Closes the store for the length of `body`.
  func whileClosed(_ body: () throws -> Void) throws {
    try store.close()
    try body()
    store = try place.open()
  }

  func put(_ key: String, _ json: String) throws { try store.saveJSON(Data(json.utf8), forKey: key) }
  func get(_ key: String) throws -> String? { try store.text(key) }

  @discardableResult
  func sync(_ share: String = "home", snapshot: Bool = false) throws -> SyncReport {
    try replicator.sync(share, sendingSnapshot: snapshot)
  }

  /// The documents of each conflict, the winner first; `deleted` stands for a deletion.
  func conflicts() throws -> [String: [String]] {
    Dictionary(uniqueKeysWithValues: try replicator.conflicts().map { ($0.key, $0.versions.map(\.text)) })
  }

  func register(_ email: String, password: String = "Correct-horse-1") throws -> UUID {
    try accounts.register(email: email, password: Secret(password), fullName: "Ada Lovelace").id
  }

  /// Whether any entity, of whatever kind, holds the text.
  func holds(_ text: String) throws -> Bool {
    try replicator.reading { tables in
      try tables.catalog.allEntities().take().contains {
        String(decoding: try tables.reader.document(of: $0), as: UTF8.self).contains(text)
      }
    }
  }

  func keys() throws -> DeviceKeys {
    try #require(try replicator.reading { try SyncStore(opened: store.opened()).currentKeys(in: $0.reader) })
  }
}

/// A folder that devices sync through.
struct Folder {
  let scratch: Scratch
  var url: URL { scratch["remote"] }

  init() throws { scratch = try Scratch() }

  /// New devices that all trust each other, and have synced.
  func devices(_ count: Int, prefix: String? = nil) throws -> [Device] {
    let devices = try (0..<count).map { _ in try Device() }
    for device in devices { try device.replicator.addShare("home", remote: url.path, prefix: prefix) }
    for device in devices { try introduce(device, to: devices.filter { $0 !== device }) }
    try syncAll(devices)
    return devices
  }

  func pair(prefix: String? = nil) throws -> (Device, Device) {
    let devices = try devices(2, prefix: prefix)
    return (devices[0], devices[1])
  }

  func join(_ device: Device, with others: [Device]) throws {
    try device.replicator.addShare("home", remote: url.path)
    try introduce(device, to: others)
  }

  var files: [String: Data] { get throws { try scratch.contents(of: "remote") } }

  func file(_ number: UInt64?, of device: Device, share: String = "home") throws -> URL {
    let stream = ChangeSetName.stream(of: try device.identity, in: share)
    return url.appending(path: ChangeSetName(stream: stream, number: try #require(number)).text)
  }

  /// All that the devices' keys can decrypt, opened without the code that syncs.
  func plaintext(for devices: [Device]) throws -> String {
    try files.values.map { try decrypt($0, with: devices.map { try $0.keys().receiving }) }.joined()
  }
}

func introduce(_ device: Device, to others: [Device], in share: String = "home") throws {
  for other in others {
    try device.replicator.trust(other.identity, in: share)
    try other.replicator.trust(device.identity, in: share)
  }
}

/// Syncs in turn until nobody has anything to send.
func syncAll(_ devices: [Device]) throws {
  for _ in 0..<12 {
    let reports = try devices.flatMap { device in
      try device.replicator.shares().map { try device.sync($0.name) }
    }
    #expect(reports.flatMap(\.refusals) == [])
    if reports.allSatisfy({ $0.sentChangeSet == nil && $0.receivedChangeSets == 0 }) { return }
  }
  Issue.record("The devices never fall silent.")
}

extension RecordReader {
  func text(_ key: String) throws -> String? {
    try loadJSON(forKey: key).map { String(decoding: $0, as: UTF8.self) }
  }
}

extension Conflict.Version {
  var text: String { json.map { String(decoding: $0, as: UTF8.self) } ?? "deleted" }
}
