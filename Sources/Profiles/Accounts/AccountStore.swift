import FoundationEssentials

/// An unlocked store, as this module reads and writes it.
struct AccountStore: Sendable {
  let opened: OpenStore

  var database: Database { opened.database }
  var options: StoreOptions { opened.options }
  var now: Moment { Moment(options.clock) }

  func look<Result>(_ body: (AccountReader) throws -> Result) throws -> Result {
    try database.read { try body(AccountReader(reader: $0)) }
  }

  func write<Result>(waiting wait: Duration? = nil, _ body: (AccountTables) throws -> Result) throws -> Result
  {
    try database.write(waiting: wait) { try body(AccountTables($0)) }
  }

  /// Commits an entry by itself. A read-only handle, which can only look and resume, logs nothing.
  func record(_ event: AuditEvent) throws { try opened.logReads([event], as: .immediate) }

  func wipeKeys(of user: UUID) { database.wipeKeys(of: user) }
}

extension SecureStore {
  func accountStore() throws -> AccountStore { AccountStore(opened: try opened()) }
}
