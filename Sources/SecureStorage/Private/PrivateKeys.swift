import FoundationEssentials

/// The inner seal of one user's private records, and the keys for it, which exist only in memory.
///
/// A record is stored as `{"secstorePrivate":1,"sealed":BASE64}`, and a chunk as the bare box. A box is the key's
/// id and then AES-256-GCM, bound to the user and to the record's or chunk's key.
package final class PrivateKeys: Sendable {
  struct Reference: Sendable {
    weak var keys: PrivateKeys?
  }

  package static let idLength: Int = 16
  static let overhead: Int = idLength + SealingKey.overhead
  private static let opening: Bytes = Bytes(#"{"secstorePrivate":1,"#.utf8)

  package let user: UUID
  /// By id. There are several if devices each made one, and none once they are wiped.
  private let keys: Locked<[Bytes: SealingKey]> = Locked([:])

  package init(of user: UUID) { self.user = user }

  /// Locking or closing the store wipes the keys again.
  package func add(_ secrets: [Bytes: Secret], for opened: OpenStore) throws {
    let derived = try secrets.mapValues {
      try MasterKey($0).sealingKey(salt: user.bytes, info: "secstore/2/private/record")
    }
    try opened.privateKeys.withLock { references in
      guard let others = references?.filter({ $0.keys != nil && $0.keys !== self }) else {
        throw StoreError.storeLocked
      }
      references = others + [Reference(keys: self)]
      keys.withLock { $0.merge(derived) { $1 } }
    }
  }

  package var isWiped: Bool { keys.withLock(\.isEmpty) }
  package func wipe() { keys.withLock { $0 = [:] } }

  package static func isSealed(_ document: some Sequence<UInt8>) -> Bool { document.starts(with: opening) }

  /// The chunks of a stored file are named outside the seal, so that the store can keep and remove them.
  func seal(_ document: Bytes, for record: Address, naming content: FileContent? = nil) throws -> Bytes {
    var fields: JSONFields = ["secstorePrivate": 1]
    if let content {
      fields.add("id", content.id)
      fields.add("size", content.size)
    }
    let text = Data(try box(document, named: record.key)).base64EncodedData()
    fields.add("sealed") { $0 += [0x22] + text + [0x22] }
    guard fields.byteCount < Limits.documentBytes else {
      throw StoreError(
        .limitExceeded, "A private document must be under 48 MiB.", hint: "Store it as a file.",
        key: record.key)
    }
    return fields.jsonBytes
  }

  /// For a record, an old version or a chunk. For any other entity, `name` is its record's key.
  func open(_ stored: ArraySlice<UInt8>, of entity: Entity, named name: String? = nil) throws -> ArraySlice<
    UInt8
  > {
    let isChunk = entity.address.kind == Keyspaces.chunk
    let box =
      isChunk
      ? Bytes(stored)
      : JSONValue(trusted: Bytes(stored))["sealed"]?.stringBytes.flatMap { Data(base64Encoded: Data($0)) }
        .map(Bytes.init)
    if let box, box.count >= Self.overhead,
      let plaintext = try key(withID: Bytes(box[..<Self.idLength]), for: entity.address.subject).open(
        Bytes(box[Self.idLength...]),
        associatedData: binding(name ?? (isChunk ? entity.address.key : entity.address.subject)))
    {
      return plaintext[...]
    }
    throw StoreError.damaged(entity, "does not open with its user's key", kinds: Keyspaces.kinds)
  }

  func box(_ plaintext: Bytes, named name: String) throws -> Bytes {
    guard let (id, key) = keys.withLock({ $0.min { compareBytes($0.key, $1.key) < 0 } }) else {
      throw StoreError.privateRecordsLocked
    }
    return key.seal(count: plaintext.count, associatedData: binding(name), after: id) {
      $0.copyBytes(from: plaintext)
    }
  }

  /// A reader that takes the inner seal off.
  func opening(_ reader: any EntityReader) -> any EntityReader { PrivateReader(stored: reader, keys: self) }

  private func binding(_ name: String) -> Bytes { user.bytes + name.utf8 }

  private func key(withID id: Bytes, for recordKey: String) throws -> SealingKey {
    if let key = keys.withLock({ $0[id] }) { return key }
    guard !isWiped else { throw StoreError.privateRecordsLocked }
    throw StoreError(
      .privateRecordsLocked,
      "The private record \"\(recordKey)\" is under a key that this password did not open.",
      hint:
        "If it came from another device just now, give the password again. Otherwise it waits for a recovery code or an earlier password.",
      remedies: [.recoverPrivateRecords], key: recordKey)
  }
}

private struct PrivateReader: EntityReader {
  let stored: any EntityReader
  let keys: PrivateKeys

  var catalog: Catalog { stored.catalog }
  var totals: Totals { stored.totals }

  func document(of entity: Entity) throws -> ArraySlice<UInt8> {
    try keys.open(stored.document(of: entity), of: entity)
  }

  func mapDocuments<Output: Sendable>(
    of entities: [Entity], _ transform: @Sendable (Entity, ArraySlice<UInt8>) -> Output
  ) throws -> [Result<Output, any Error>] {
    try stored.mapDocuments(of: entities) { [keys] entity, document in
      Result { transform(entity, try keys.open(document, of: entity)) }
    }.map { $0.flatMap { $0 } }
  }
}

extension StoreError {
  package static let privateRecordsLocked: StoreError = StoreError(
    .privateRecordsLocked, "The private records are locked.",
    hint:
      "Only their user's password opens them, and a passcode, a fingerprint or a resumed session does not.")
}

extension Address {
  /// For a wrapped key, what the addresses of all wrappings of the same key start with.
  package var wrappingsOfSameKey: Address { Address(kind, owner: owner, key: key.prefix { $0 != "/" } + "/") }
}
