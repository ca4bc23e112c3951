import FoundationEssentials

/// A `setting` entity that holds one `Codable` value. Settings travel in backups, and not in sync.
package struct Setting<Value: Codable>: Sendable {
  package let address: Address

  package init(_ key: String, owner: UUID? = nil) { address = Address(.setting, owner: owner, key: key) }

  package func load(from reader: some EntityReader) throws -> Value? {
    try reader.catalog.entity(at: address).map { try Self.load($0, from: reader) }
  }

  /// Every setting whose key starts with this one's.
  package func loadAll(from reader: some EntityReader) -> Cursor<Value> {
    reader.catalog.entities(under: address).compactMap { try Self.load($0, from: reader) }
  }

  package func save(_ value: Value, in transaction: WriteTransaction) throws {
    try transaction.write(StoredJSON.encode(value), to: address)
  }

  /// Damage gets a code of its own, since it is no fault of the record that the caller was working on.
  private static func load(_ entity: Entity, from reader: some EntityReader) throws -> Value {
    let document: Bytes
    do { document = Bytes(try reader.document(of: entity)) } catch let error as StoreError
      where error.code == .recordDamaged
    {
      throw StoreError(wrapping: error, code: .settingDamaged)
    }
    guard let value: Value = StoredJSON.decode(document) else {
      throw StoreError(
        .newerFormat,
        "The \(Keyspaces.kinds.label(of: entity.address)) has a form that this version does not know.",
        hint: "Update secstore.")
    }
    return value
  }
}

/// The coding of what the store keeps for itself, whatever the embedder chose for records.
package enum StoredJSON {
  package static func encode(_ value: some Encodable) throws -> Bytes {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    encoder.dateEncodingStrategy = .custom { try $0.milliseconds.encode(to: $1) }
    return Bytes(try encoder.encode(value))
  }

  package static func decode<Value: Decodable>(_ json: Bytes) -> Value? {
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .custom { Date(milliseconds: try Int64(from: $0)) }
    return try? decoder.decode(Value.self, from: Data(json))
  }
}
