@testable import StorageEngine

/// In a file of its own, since the engine's internal error codes would clash with the public ones.
func derivedKeyCount(of database: Database) -> Int? { database.handle.keys.derivedKeyCount }
