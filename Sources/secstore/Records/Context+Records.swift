import SecureStorage

extension Flag {
  /// The flags that choose whose records a command acts on.
  static let owner: [Flag] = []
}

extension Context {
  /// The records that this command acts on.
  func records() throws -> any RecordStore { try store() }
}

extension RecordReader {
  func existingRecord(forKey key: String) throws -> Record {
    guard let record = try record(forKey: key) else { throw StoreError.recordNotFound(key) }
    return record
  }
}
