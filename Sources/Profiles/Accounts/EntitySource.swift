import FoundationEssentials

/// Somewhere to read this module's entities from.
protocol EntitySource {
  var reader: any EntityReader { get }
}

struct AccountReader: EntitySource {
  let reader: any EntityReader
}

extension EntitySource {
  var catalog: Catalog { reader.catalog }

  func contains(_ address: AccountAddress) throws -> Bool { try catalog.entity(at: address.stored) != nil }

  func entities(under prefix: AccountAddress) -> Cursor<Entity> { catalog.entities(under: prefix.stored) }

  func load<Value: Decodable>(_ type: Value.Type, at address: AccountAddress) throws -> Value? {
    try catalog.entity(at: address.stored).map { try load(type, from: $0) }
  }

  func load<Value: Decodable>(_ type: Value.Type, from entity: Entity) throws -> Value {
    guard let value: Value = StoredJSON.decode(Bytes(try reader.document(of: entity))) else {
      throw StoreError.unknownAccountForm
    }
    return value
  }

  func account(_ id: UUID) throws -> Account {
    guard let account = try load(Account.self, at: .account(id)) else { throw StoreError.userNotFound }
    return account
  }

  func deviceNotes(_ id: UUID) throws -> DeviceNotes {
    try load(DeviceNotes.self, at: .deviceNotes(id)) ?? DeviceNotes()
  }

  func user(_ id: UUID) throws -> User {
    let account = try account(id)
    let status: User.Status =
      account.isDeleted ? .deleted : try contains(.securityLock(id)) ? .securityLocked : .active
    return User(
      id: id, email: account.email, fullName: account.fullName, status: status, createdAt: account.createdAt,
      lastLoginAt: try deviceNotes(id).lastLoginAt, authMethod: account.authMethod,
      biometricEnabled: account.biometricEnabled, hasPasscode: account.passcodeHash != nil,
      retainedUntil: account.retainedUntil)
  }

  /// An account that is neither deleted nor locked.
  func activeAccount(_ id: UUID) throws -> Account {
    let account = try account(id)
    if account.isDeleted { throw StoreError.accountDeleted }
    if try contains(.securityLock(id)) { throw StoreError.accountLocked }
    return account
  }

  func userIDs() throws -> [UUID] {
    try catalog.entities(of: Keyspaces.user).compactMap(\.address.owner).take()
  }
}

extension StoreError {
  static let unknownAccountForm: StoreError = StoreError(
    .newerFormat, "An account's data is in a form that this version does not know.", hint: "Update secstore.")
}
