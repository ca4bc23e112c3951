import Profiles

extension Flag {
  /// The flags that choose whose records a command acts on.
  static let owner: [Flag] = [userRecords, me]

  fileprivate static let userRecords: Flag = Flag(
    "--user", value: "USER", "Act as the operator on this user's records, by email or id")
  fileprivate static let me: Flag = Flag("--me", "Act on the records of the user who is logged in")
}

extension Context {
  /// The records that this command acts on.
  func records() throws -> any RecordStore {
    try arguments.requireAtMostOne(of: .userRecords, .me)
    if arguments.has(.me) { return try session() }
    guard let user = arguments.value(.userRecords) else { return try store() }
    let accounts = try accounts()
    return accounts.records(of: try accounts.id(of: user))
  }
}

extension RecordReader {
  func existingRecord(forKey key: String) throws -> Record {
    guard let record = try record(forKey: key) else { throw StoreError.recordNotFound(key) }
    return record
  }
}
