import FoundationEssentials

/// The accounts, sessions and login counts within one write transaction.
package struct AccountTables: EntitySource {
  let transaction: WriteTransaction

  package init(_ transaction: WriteTransaction) { self.transaction = transaction }

  var reader: any EntityReader { transaction }
  var now: Moment { Moment(transaction.database.configuration.clock) }

  /// Returns the new revision.
  @discardableResult
  func save(_ value: some Encodable, at address: AccountAddress) throws -> UInt64 {
    try transaction.write(StoredJSON.encode(value), to: address.stored)
  }

  /// Stores an entity whose key says all.
  func mark(_ address: AccountAddress) throws {
    if try !contains(address) { try transaction.write(Bytes("{}".utf8), to: address.stored) }
  }

  @discardableResult
  func delete(_ address: AccountAddress) throws -> Bool { try transaction.delete(address.stored) }

  func log(_ event: AuditEvent) throws { try transaction.log(event) }

  func updateDeviceNotes(_ id: UUID, _ change: (inout DeviceNotes) throws -> Void) throws {
    let old = try deviceNotes(id)
    var notes = old
    try change(&notes)
    if notes != old { try save(notes, at: .deviceNotes(id)) }
  }
}
