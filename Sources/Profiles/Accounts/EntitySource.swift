import Foundation

/// Somewhere to read this module's entities from: a view of the store, or a transaction.
protocol EntitySource {
  var catalog: Catalog { get }
  func document(of entity: Entity) throws -> ArraySlice<UInt8>
}

extension EntitySource {
  func contains(_ address: Address) throws -> Bool { try catalog.entity(at: address) != nil }

  func load<Value: Decodable>(_ type: Value.Type, at address: Address) throws -> Value? {
    try catalog.entity(at: address).map { try load(type, from: $0) }
  }

  func load<Value: Decodable>(_ type: Value.Type, from entity: Entity) throws -> Value {
    try EntityCoding.decode(type, from: Data(document(of: entity)))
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

  func userIDs() throws -> [UUID] { try catalog.entities(of: .user).compactMap(\.address.owner).take() }
}

extension Workspace: EntitySource {
  var now: Moment { Moment(engine.options.clock) }

  func save(_ value: some Encodable, at address: Address) throws {
    try write(EntityCoding.encode(value), to: address)
  }

  /// Stores an entity whose key says all.
  func mark(_ address: Address) throws {
    if try !contains(address) { try write(Bytes("{}".utf8), to: address) }
  }

  func updateDeviceNotes(_ id: UUID, _ change: (inout DeviceNotes) throws -> Void) throws {
    let old = try deviceNotes(id)
    var notes = old
    try change(&notes)
    if notes != old { try save(notes, at: .deviceNotes(id)) }
  }
}

struct ViewSource: EntitySource {
  let engine: Engine
  let catalog: Catalog

  func document(of entity: Entity) throws -> ArraySlice<UInt8> { try engine.document(of: entity) }
}

extension Engine {
  var now: Moment { Moment(options.clock) }

  func look<Result>(_ body: (ViewSource) throws -> Result) throws -> Result {
    try read { try body(ViewSource(engine: self, catalog: $0.catalog)) }
  }

  /// Commits an entry by itself. A read-only handle, which can only look and resume, logs nothing.
  func record(_ event: AuditEvent) throws { try logReads([event], as: .immediate) }
}

/// Fixed, whatever coding the embedder chose for records.
enum EntityCoding {
  static func encode(_ value: some Encodable) throws -> Bytes {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    encoder.dateEncodingStrategy = .custom { try $0.milliseconds.encode(to: $1) }
    return Bytes(try encoder.encode(value))
  }

  static func decode<Value: Decodable>(_ type: Value.Type, from json: Data) throws -> Value {
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .custom { Date(milliseconds: try Int64(from: $0)) }
    guard let value = try? decoder.decode(type, from: json) else {
      throw StoreError(
        .newerFormat, "An account's data is in a form that this version does not know.",
        hint: "Update secstore.")
    }
    return value
  }
}
