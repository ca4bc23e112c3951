import Primitives

/// What the catalog knows of an entity.
package struct Entry: Sendable, Equatable {
  package let file: FileID
  package let revision: UInt64
  package let generation: UInt32
  /// The length of the document.
  package let size: Int
  /// Where the document starts in the file's plain text.
  let valueOffset: Int
  /// Milliseconds since 1970.
  package let modified: Int64

  package var fileSize: Int { Padding.boxSize(forPlaintext: valueOffset + size + 1) }
}

extension Entry {
  init(decoding bytes: Bytes) throws {
    var reader = ByteReader(bytes)
    do {
      self.init(
        file: try FileID(from: &reader), revision: try reader.integer(), generation: try reader.integer(),
        size: Int(try reader.integer(UInt32.self)), valueOffset: Int(try reader.integer(UInt16.self)),
        modified: try reader.integer())
    } catch {
      throw StoreError.catalogDamaged("An entry of the catalog is malformed.")
    }
  }

  var encoded: Bytes {
    var bytes = Bytes()
    bytes.reserveCapacity(42)
    bytes.append(file)
    bytes.append(integer: revision)
    bytes.append(integer: generation)
    bytes.append(integer: UInt32(clamping: size))
    bytes.append(integer: UInt16(clamping: valueOffset))
    bytes.append(integer: modified)
    return bytes
  }
}

/// An entity as the catalog lists it, without its document.
package struct Entity: Sendable {
  package let address: Address
  package let entry: Entry
}

extension Entity {
  /// Nil for a deletion, and for an item that names no file.
  init?(_ item: Item) throws {
    guard !item.isDeletion, let address = Address(catalogKey: item.key) else { return nil }
    self.init(address: address, entry: try Entry(decoding: item.value))
  }
}

extension Cursor<Entity> {
  /// As many entities as can be read at once: under 8 MiB of documents, unless it is one. Empty at the end.
  package func nextBatch(limit: Int = 500) throws -> [Entity] {
    try Cancellation.check()
    var (batch, byteCount): ([Entity], Int) = ([], 0)
    while batch.count < limit, byteCount < 8 << 20, let entity = try next() {
      batch.append(entity)
      byteCount += entity.entry.size
    }
    return batch
  }
}
