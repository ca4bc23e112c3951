import Foundation

/// Each of these runs the blocking call of the same name on a thread outside the cooperative pool.
extension Replicator {
  /// This device's identity, which is made when it is first needed.
  public func identity() async throws -> DeviceIdentity { try await offload { try self.identity() } }

  /// Gives up this device's identity for a new one.
  public func renewIdentity() async throws -> DeviceIdentity {
    try await offload { try self.renewIdentity() }
  }

  /// Starts sharing the whole store or, with `user` or `prefix`, only those records.
  public func addShare(_ name: String, remote: String, user: UUID? = nil, prefix: String? = nil) async throws
  {
    try await offload { try self.addShare(name, remote: remote, user: user, prefix: prefix) }
  }

  /// Gives a share another remote.
  public func moveShare(_ name: String, to remote: String) async throws {
    try await offload { try self.moveShare(name, to: remote) }
  }

  /// Stops syncing a share.
  public func removeShare(_ name: String) async throws { try await offload { try self.removeShare(name) } }

  /// Lets a device read and write what a share covers.
  public func trust(_ device: DeviceIdentity, in share: String) async throws {
    try await offload { try self.trust(device, in: share) }
  }

  /// Sends a device nothing newer and takes nothing more from it, for good.
  public func revoke(_ device: DeviceIdentity, in share: String) async throws {
    try await offload { try self.revoke(device, in: share) }
  }

  /// Takes what the trusted devices have sent, then uploads at most one change set.
  public func sync(_ share: String, sendingSnapshot: Bool = false, progress: ProgressHandler? = nil)
    async throws
    -> SyncReport
  {
    try await offload { try self.sync(share, sendingSnapshot: sendingSnapshot, progress: progress) }
  }

  /// Every share, by name.
  public func shares() async throws -> [ShareStatus] { try await offload { try self.shares() } }

  /// The conflicts that wait to be resolved.
  public func conflicts() async throws -> [Conflict] { try await offload { try self.conflicts() } }

  /// Keeps one version of a conflict and drops the others.
  public func resolve(key: String, owner: UUID? = nil, keeping version: String) async throws {
    try await offload { try self.resolve(key: key, owner: owner, keeping: version) }
  }
}
