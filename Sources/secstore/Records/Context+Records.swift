import Profiles

extension Flag {
  /// The flags that choose whose records a command acts on.
  static let owner: [Flag] = [userRecords, me, privateRecords, privatePassword]

  fileprivate static let userRecords: Flag = Flag(
    "--user", value: "USER", "Act as the operator on this user's records, by email or id")
  fileprivate static let privateRecords: Flag = Flag("--private", "With --me: act on the private records")
  fileprivate static let privatePassword: Flag = Flag(
    "--password-file", value: "FILE", "With --private: the password. Default: ask on the terminal")
  fileprivate static let me: Flag = Flag("--me", "Act on the records of the user who is logged in")
}

extension Context {
  /// The records that this command acts on.
  func records() throws -> any RecordStore {
    try arguments.requireAtMostOne(of: .userRecords, .me)
    if arguments.has(.privateRecords) { return try privateRecords() }
    guard !arguments.has(.privatePassword) else {
      throw StoreError.usage(
        "--password-file works only with --private.", hint: "Add --me --private, or leave it out.")
    }
    if arguments.has(.me) { return try session() }
    guard let user = arguments.value(.userRecords) else { return try store() }
    let accounts = try accounts()
    return accounts.records(of: try accounts.id(of: user))
  }

  /// A shell keeps its session, and so asks only once.
  private func privateRecords() throws -> any RecordStore {
    guard !arguments.has(.userRecords) else {
      throw StoreError(
        .privateRecordsLocked, "An operator cannot open a user's private records.",
        hint: "The user logs in, and gives --me --private.")
    }
    guard arguments.has(.me) else {
      throw StoreError.usage("--private needs --me.", hint: "Log in, and give both.")
    }
    let session = try session()
    do { return try session.privateRecords() } catch let error as StoreError
      where error == .privateRecordsLocked
    {
      try session.unlockPrivateRecords(
        password: secret("password", from: .privatePassword, missing: .privateRecordsLocked))
      return try session.privateRecords()
    }
  }
}

extension RecordReader {
  func existingRecord(forKey key: String) throws -> Record {
    guard let record = try record(forKey: key) else { throw StoreError.recordNotFound(key) }
    return record
  }
}
