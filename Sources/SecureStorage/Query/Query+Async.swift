import Foundation

// Each call runs its blocking twin, which has the full description, on a thread of the library's own.
extension RecordStore {
  /// The records under `prefix` that meet every filter, in byte order of their keys.
  public func find(withPrefix prefix: String = "", where filters: [Filter], limit: Int? = nil) async throws
    -> [Record]
  {
    try await offload { try find(withPrefix: prefix, where: filters, limit: limit) }
  }

  /// How many records under `prefix` meet every filter.
  public func count(withPrefix prefix: String = "", where filters: [Filter]) async throws -> Int {
    try await offload { try count(withPrefix: prefix, where: filters) }
  }

  /// How such a search would be carried out. It reads no record.
  public func explain(withPrefix prefix: String = "", where filters: [Filter]) async throws -> QueryPlan {
    try await offload { try explain(withPrefix: prefix, where: filters) }
  }
}

extension SecureStore {
  /// Adds an index and fills it, in one transaction. False if the very same index exists already.
  @discardableResult
  public func addIndex(_ index: Index) async throws -> Bool { try await offload { try self.addIndex(index) } }

  /// The indexes, in the order of their names.
  public func indexes() async throws -> [Index] { try await offload { try self.indexes() } }

  /// Removes an index. The records stay as they are.
  public func removeIndex(named name: String) async throws {
    try await offload { try self.removeIndex(named: name) }
  }
}
