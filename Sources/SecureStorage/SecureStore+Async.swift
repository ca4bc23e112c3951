import FoundationEssentials

// These twins are written by hand, since a cancelled task must still be able to wipe the keys.
extension SecureStore {
  /// Wipes the keys. If this is the last handle, the store is left holding only its live files.
  public func close() async throws { try await offloadUrgently { try self.close() } }

  /// Wipes the keys from memory until the store is unlocked.
  public func lock() async throws { try await offloadUrgently { try self.lock() } }
}
