import FoundationEssentials

// These twins are written by hand, since they must run even in a cancelled task.
extension Session {
  /// Ends the session.
  public func logout() async throws {
    try await offloadUrgently { try self.logout() }
  }
}

extension AppLock {
  /// Wipes the keys now.
  public func lock() async throws {
    try await offloadUrgently { try self.lock() }
  }

  /// Ends the session.
  public func logout() async throws {
    try await offloadUrgently { try self.logout() }
  }

  /// Call when the app leaves the screen.
  public func didEnterBackground() async {
    try? await offloadUrgently { self.didEnterBackground() }
  }

  /// Call when the app returns.
  public func willEnterForeground() async throws {
    try await offloadUrgently { try self.willEnterForeground() }
  }
}
