// Made by scripts/generate_async.py. Do not edit: change the blocking call, and run it again.
// Each call runs its blocking twin, which has the full description, on a thread of the library.

import FoundationEssentials

extension Replicator {
  /// Starts sharing the whole store or, with `user` or `prefix`, only those records. Nothing is sent until a
  /// device is trusted.
  public func addShare(_ name: String, remote: String, user: UUID? = nil, prefix: String? = nil) async throws
  {
    try await offload { try self.addShare(name, remote: remote, user: user, prefix: prefix) }
  }

  /// Starts a share in which, with `mergesFields`, edits to different fields of a record merge by themselves, and
  /// only a true clash is a conflict. An array counts as one value. Accounts and stored files are never merged.
  public func addShare(
    _ name: String, remote: String, user: UUID? = nil, prefix: String? = nil, mergesFields: Bool
  ) async throws {
    try await offload {
      try self.addShare(name, remote: remote, user: user, prefix: prefix, mergesFields: mergesFields)
    }
  }

  /// Looks for conflicts, and for trusted devices that have been silent for longer than `maximumSilence`. It
  /// writes nothing, and does not reach for a remote. `SecureStore.checkHealth` checks the store itself.
  public func checkHealth(maximumSilence: Duration = .seconds(7 * 86_400)) async throws -> HealthReport {
    try await offload { try self.checkHealth(maximumSilence: maximumSilence) }
  }

  /// The conflicts that wait to be resolved. It counts as reading those records.
  public func conflicts() async throws -> [Conflict] {
    try await offload { try self.conflicts() }
  }

  /// Takes a record that waits because it is in an older version of the app's model, as `convert` rewrites it.
  /// The closure gets the document and its version, and must not call the store. Other devices get the result.
  public func convert(
    key: String, owner: UUID? = nil, _ convert: @escaping @Sendable (Data, Int) throws -> Data
  ) async throws {
    try await offload { try self.convert(key: key, owner: owner, convert) }
  }

  /// This device's identity, which is made when it is first needed. A store that was copied, moved, rolled
  /// back or rebuilt takes a new one, and says so through `StoreOptions.onWarning`.
  public func identity() async throws -> DeviceIdentity {
    try await offload { try self.identity() }
  }

  /// Gives a share another remote. If that lacks this device's change sets, the next sync fills it.
  public func moveShare(_ name: String, to remote: String) async throws {
    try await offload { try self.moveShare(name, to: remote) }
  }

  /// Stops syncing a share, and forgets whom it trusted. The records stay, here and on the remote.
  public func removeShare(_ name: String) async throws {
    try await offload { try self.removeShare(name) }
  }

  /// Replaces this device's identity with a new one, as a revoked device must before it can be trusted again.
  public func renewIdentity() async throws -> DeviceIdentity {
    try await offload { try self.renewIdentity() }
  }

  /// Keeps one version of a conflict and drops the others, on every device that syncs afterwards. To merge
  /// by hand, save the merged record and keep ``Conflict/Version/current``.
  public func resolve(key: String, owner: UUID? = nil, keeping version: String) async throws {
    try await offload { try self.resolve(key: key, owner: owner, keeping: version) }
  }

  /// Keeps the current version of every conflict between edits, in one transaction, and returns how many.
  @discardableResult
  public func resolveAllKeepingCurrent() async throws -> Int {
    try await offload { try self.resolveAllKeepingCurrent() }
  }

  /// Sends a device nothing newer and takes nothing more from it, for good. With the next sync the other
  /// devices of the share learn to do the same. What it has already, it keeps.
  public func revoke(_ device: DeviceIdentity, in share: String) async throws {
    try await offload { try self.revoke(device, in: share) }
  }

  /// Every share, by name. It writes nothing, and does not reach for a remote.
  public func shares() async throws -> [ShareStatus] {
    try await offload { try self.shares() }
  }

  /// Receives what the trusted devices have sent, then uploads at most one change set. If it is interrupted,
  /// calling it again continues from there.
  public func sync(_ share: String, sendingSnapshot: Bool = false, progress: ProgressHandler? = nil)
    async throws -> SyncReport
  {
    try await offload { try self.sync(share, sendingSnapshot: sendingSnapshot, progress: progress) }
  }

  /// Lets a device read and write what a share covers. The next sync sends it a full change set. That device
  /// must trust this one too.
  public func trust(_ device: DeviceIdentity, in share: String) async throws {
    try await offload { try self.trust(device, in: share) }
  }

  /// Trusts a device, and gives it a label that only this store shows. Calling it again changes the label.
  public func trust(_ device: DeviceIdentity, in share: String, label: String?, receivesOnly: Bool = false)
    async throws
  {
    try await offload { try self.trust(device, in: share, label: label, receivesOnly: receivesOnly) }
  }

  /// The changes from other devices that this store holds back. It writes nothing.
  public func waitingChanges() async throws -> [WaitingChange] {
    try await offload { try self.waitingChanges() }
  }
}
