import Foundation

extension Replica {
  /// This device's keys. A store that has none, or that is not the one that took them, takes new ones:
  /// two stores with one identity would give the same numbers to different change sets and versions.
  static func keys(in workspace: Workspace, renewing: Bool) throws -> (keys: DeviceKeys, isNew: Bool) {
    if !renewing, let keys = try currentKeys(in: workspace.catalog, of: workspace.engine) {
      return (keys, false)
    }
    let seed = try Secret.random(count: 32)
    let keys = try DeviceKeys(seed: seed)
    try workspace.setDeviceSeed(seed)
    try workspace.setCatalogValue(workspace.engine.place(), for: SyncItem.place.key())
    try workspace.log(AuditEvent(.identityCreated, details: ["device": keys.identity.id]))
    return (keys, true)
  }

  /// Nil if the store was copied, moved, rolled back or rebuilt since it took its identity, or has none.
  static func currentKeys(in catalog: Catalog, of engine: Engine) throws -> DeviceKeys? {
    guard try catalog.value(for: SyncItem.place.key()) == engine.place() else { return nil }
    return try engine.deviceSeed(in: catalog).map(DeviceKeys.init)
  }

  /// Starts every share afresh under a new identity. Trust and revocations stay as they were.
  func startAfresh() throws {
    roster.lastNumbers = [:]
    for name in roster.shares.keys { roster.shares[name]?.forgetProgress() }
    // A rebuilt catalog has lost the versions, though not the files of those that lost a conflict.
    try workspace.catalog.entities(of: .sync).compactMap { $0.address.asKeptVersion?.address }.each {
      address in
      if try tracked(address) == nil { try adoptWhatIsHeld(at: address) }
    }
  }
}

extension Engine {
  /// Tells this store from a copy of it under another path or on another machine.
  fileprivate func place() throws -> Bytes {
    let path: String
    do { path = try layout.store.system.resolve(layout.store.path) } catch {
      throw StoreError(error, trying: "find \(layout.store.path)")
    }
    return SHA256.hash(deviceID.bytes, Bytes(path.utf8))
  }
}

extension StoreError {
  static func identityChanged(to identity: DeviceIdentity) -> StoreError {
    StoreError(
      .identityChanged,
      "This store was copied, moved, rolled back or rebuilt, and has taken a new identity: \(identity)",
      hint: "Trust it on the other devices. Revoke the old identity, unless another store still has it.")
  }
}
