import Formats
import FoundationEssentials

/// Changes that take effect together or not at all. It reads its own writes, and is valid only inside
/// the block that receives it.
public final class Transaction: Snapshot, RecordWriter {
  /// Reaches every kind of entity, and logs nothing by itself.
  package let writer: WriteTransaction
  /// The keys that were changed since the last entry, and how.
  private var touched: (type: AuditEventType, keys: [String]) = (.dataModified, [])

  private init(_ writer: WriteTransaction, of opened: OpenStore, scope: Scope) throws {
    self.writer = writer
    try super.init(writer.base, of: opened, scope: scope, reader: writer)
  }

  /// Runs `body` on a scope's records within a write transaction, and logs what it touched. One may
  /// serve several scopes in turn.
  package static func run<Result>(
    in writer: WriteTransaction, of opened: OpenStore, scope: Scope, _ body: (Transaction) throws -> Result
  ) throws -> Result {
    try scope.policy?.confirmWrite(in: writer.catalog)
    let transaction = try Transaction(writer, of: opened, scope: scope)
    let outcome = Swift.Result { try body(transaction) }
    // Reads are logged apart from the commit, since they have been seen whatever becomes of it.
    let logging = Swift.Result { try transaction.end() }
    let result = try outcome.get()
    try logging.get()
    try transaction.logChanges()
    return result
  }

  /// How values are encoded.
  public var coding: RecordCoding { opened.options.coding }

  /// Saves a JSON document byte for byte, and returns the record's new revision. With `ifRevision` it
  /// saves only if the record is at that revision, 0 meaning absent.
  @discardableResult
  public func saveJSON(_ json: Data, forKey key: String, ifRevision revision: UInt64? = nil) throws -> UInt64
  {
    try json.withUnsafeBytes { document in
      try Self.validate(document)
      return try save(validated: document, forKey: key, ifRevision: revision)
    }
  }

  /// Deletes a record; false if there was none. `ifRevision` is as for saving.
  @discardableResult
  public func delete(forKey key: String, ifRevision revision: UInt64? = nil) throws -> Bool {
    let address = try scope.address(of: key, in: catalog())
    try scope.requireWritable(address)
    guard try entity(at: address, expecting: revision) != nil else { return false }
    try writer.delete(address)
    try note(.dataDeleted, address.key)
    return true
  }

  /// Adds an entry to the audit log, which commits together with the changes.
  public func log(_ event: AuditEvent) throws {
    try requireValid()
    try logChanges()
    var event = event
    event.actor = scope.actor ?? event.actor
    try writer.log(event)
  }

  /// Checks the document now, before any lock is taken, and gives the rest of the work.
  static func saving(_ json: Data, forKey key: String, ifRevision revision: UInt64?) throws
    -> @Sendable (Transaction) throws -> UInt64
  {
    try json.withUnsafeBytes(validate)
    return { transaction in
      try json.withUnsafeBytes { try transaction.save(validated: $0, forKey: key, ifRevision: revision) }
    }
  }

  package static func validate(_ document: UnsafeRawBufferPointer) throws {
    guard document.count <= Limits.documentBytes else { throw StoreError.documentTooLarge }
    try JSON.validate(document)
  }

  @discardableResult
  package func save(
    validated document: UnsafeRawBufferPointer, forKey key: String, ifRevision revision: UInt64?
  ) throws -> UInt64 {
    let address = try scope.address(of: key, in: catalog())
    if FileManifest.isResembled(by: document) {
      return try resave(manifest: document, at: address, ifRevision: revision)
    }
    guard let keys = scope.privateKeys else {
      guard !PrivateKeys.isSealed(document) else {
        throw StoreError(
          .invalidArgument,
          "The document for \"\(address.key)\" starts with secstorePrivate, which marks a private record.",
          hint: "Give that field another name.", key: address.key)
      }
      return try store(document, at: address, ifRevision: revision)
    }
    return try keys.seal(Bytes(document), for: address).withUnsafeBytes {
      try store($0, at: address, ifRevision: revision)
    }
  }

  /// A manifest alone never replaces a stored file. Saving the one that is there, as a migration does that
  /// passes every record through, changes nothing.
  private func resave(manifest: UnsafeRawBufferPointer, at address: Address, ifRevision revision: UInt64?)
    throws -> UInt64
  {
    guard let entity = try entity(at: address, expecting: revision),
      JSONValue(trusted: Bytes(try document(of: entity))).hasSameContent(
        as: JSONValue(trusted: Bytes(manifest)))
    else { throw StoreError.manifestAlone(address.key) }
    return entity.entry.revision
  }

  /// Writes a document as it is to be stored.
  func store(_ document: UnsafeRawBufferPointer, at address: Address, ifRevision revision: UInt64?) throws
    -> UInt64
  {
    try scope.requireWritable(address)
    if scope.policy == nil { try requireNoGrant(over: address) }
    let saved: UInt64
    do {
      saved = try writer.write(document, to: address, replacing: entity(at: address, expecting: revision))
    } catch  where error.has(.uniqueViolation) && address.owner != scope.owner {
      // The rival of a shared record may be out of this scope's reach.
      throw StoreError.uniqueViolation(address.key, with: nil, in: nil)
    }
    try note(.dataModified, address.key)
    return saved
  }

  /// In the user's sessions that key means the shared record.
  private func requireNoGrant(over address: Address) throws {
    guard let owner = address.owner, writer.base.position.format > 1,
      let grant = try Setting<[Grant]>.grants(of: owner).load(from: writer)?.first(where: {
        address.key.utf8.starts(with: $0.prefix.utf8)
      }),
      try catalog().entity(at: address) == nil
    else { return }
    throw StoreError(
      .grantHidesRecords,
      "The user's grant of \"\(grant.prefix)\" would hide a record \"\(address.key)\" of their own.",
      hint: "Save it as a shared record, or under another key.", remedies: [.listGrants], key: address.key)
  }

  @discardableResult
  func entity(at address: Address, expecting revision: UInt64?) throws -> Entity? {
    let entity = try catalog().entity(at: address)
    let found = entity?.entry.revision ?? 0
    guard let revision, revision != found else { return entity }
    let fault =
      revision == 0
      ? "exists already" : found == 0 ? "does not exist" : "is at revision \(found), not \(revision)"
    throw StoreError(
      .revisionConflict, "The record \"\(address.key)\" \(fault).",
      hint: "Read it again, and repeat the change on what it holds now.", key: address.key)
  }

  private func note(_ type: AuditEventType, _ key: String) throws {
    if touched.type != type || touched.keys.count == AuditEvent.maximumKeys { try logChanges() }
    touched.type = type
    touched.keys.append(key)
  }

  private func logChanges() throws {
    guard !touched.keys.isEmpty else { return }
    try writer.log(scope.event(touched.type, keys: touched.keys))
    touched.keys = []
  }
}
