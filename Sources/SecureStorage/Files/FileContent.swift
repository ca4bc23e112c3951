/// The chunks that hold one stored file's bytes. Their keys are the record's, the content's id and a number, with
/// line feeds between. A new upload gets a new id, so versions of a record can each name their own.
package struct FileContent: Hashable, Sendable {
  /// Leaves room for the envelope within 1 MiB, which padding does not round up.
  static let chunkLength: Int = (1 << 20) - 4096

  /// 32 hexadecimal digits.
  package let id: String
  let size: Int
  let isPrivate: Bool

  var chunkCount: Int { (size + Self.chunkLength - 1) / Self.chunkLength }

  /// The start of the addresses of all chunks with that id.
  static func prefix(id: String, of record: Address) -> Address {
    record.part(Keyspaces.chunk, named: id + "\n")
  }

  static func address(ofChunk number: Int, id: String, of record: Address) -> Address {
    record.part(Keyspaces.chunk, named: "\(id)\n\(UInt32(clamping: number).keyDigits)")
  }

  package func chunks(of record: Address, in catalog: Catalog) -> Cursor<Entity> {
    catalog.entities(under: Self.prefix(id: id, of: record))
  }

  /// Nil if the catalog lacks it, or lists another length than it should have.
  func chunk(_ number: Int, of record: Address, in catalog: Catalog) throws -> Entity? {
    let length =
      min(Self.chunkLength, size - number * Self.chunkLength) + (isPrivate ? PrivateKeys.overhead : 0)
    let chunk = try catalog.entity(at: Self.address(ofChunk: number, id: id, of: record))
    return chunk?.entry.size == length ? chunk : nil
  }

  package func isComplete(for record: Address, in catalog: Catalog) throws -> Bool {
    try (0..<chunkCount).allSatisfy { try chunk($0, of: record, in: catalog) != nil }
  }

  /// The entities that may name a record's chunks: the record, its old versions, and those that sync holds.
  static func holders(for record: Address, in catalog: Catalog) throws -> [Entity] {
    let holders =
      try [catalog.entity(at: record)].compactMap { $0 }
      + catalog.entities(under: record.part(Keyspaces.history)).take()
      + Shelf.all.flatMap { try $0.entities(of: record, in: catalog) }
    return holders.filter { $0.entry.size <= FileManifest.maximumBytes }
  }

  /// Whether the record, or a version of it that the store holds, names these chunks.
  package func isNamed(for record: Address, in reader: some EntityReader) throws -> Bool {
    try Self.holders(for: record, in: reader.catalog).contains {
      (try? reader.document(of: $0)).flatMap(FileContent.init(namedBy:))?.id == id
    }
  }

  /// The ids that a record has chunks of.
  static func storedIDs(of record: Address, in catalog: Catalog) throws -> [String] {
    var ids: [String] = []
    let prefix = record.part(Keyspaces.chunk)
    while let id = try catalog.entities(under: prefix, after: ids.last.map { prefix.key + $0 + "~" }).next()?
      .address.partNames.first
    {
      ids.append(id)
    }
    return ids
  }
}

extension FileContent {
  /// What a document names, as it is stored. Nil unless it is a stored file, private or not.
  package init?(namedBy document: some Collection<UInt8>) {
    guard document.count <= FileManifest.maximumBytes else { return nil }
    let content =
      PrivateKeys.isSealed(document)
      ? FileContent(fields: JSONValue(trusted: Bytes(document)), isPrivate: true)
      : FileManifest(Bytes(document))?.content
    guard let content else { return nil }
    self = content
  }

  init?(fields: JSONValue, isPrivate: Bool) {
    guard let id = fields["id"]?.string, id.utf8.count == 32, Bytes(hex: id)?.hex == id,
      let size = fields["size"]?.integer.flatMap(Int.init(exactly:)),
      (0...StoredFile.maximumSize).contains(size)
    else { return nil }
    self.init(id: id, size: size, isPrivate: isPrivate)
  }
}

extension Address {
  /// For a chunk, the id of its content.
  package var contentID: String? { partNames.first }
}
