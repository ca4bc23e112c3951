import FoundationEssentials
import Glibc
import Primitives

/// An entity's file before it is written, or as the journal keeps it.
struct SealedFile: Sendable, Equatable {
  let id: FileID
  let bytes: Bytes
}

/// Seals and opens entities. A file is bound to its name, and the catalog to the name, so a file that
/// opens is the very one that was committed.
struct EntityFiles: Sendable {
  let layout: Layout
  let keys: KeyCache
  let kinds: EntityKinds

  func seal(
    _ document: UnsafeRawBufferPointer, in envelope: Envelope, generation: UInt32
  ) throws -> (entry: Entry, file: SealedFile) {
    let opening = envelope.opening(kinds: kinds)
    let entry = Entry(
      file: layout.newFileID(), revision: envelope.revision, generation: generation, size: document.count,
      valueOffset: opening.count, modified: envelope.modified)
    let key = try key(owner: envelope.address.owner, generation: generation)
    let count = entry.fileSize - SealingKey.overhead
    let bytes = key.seal(count: count, associatedData: layout.binding(entry.file)) { text in
      let end = opening.count + document.count
      opening.withUnsafeBytes { text.copyMemory(from: $0) }
      UnsafeMutableRawBufferPointer(rebasing: text[opening.count...]).copyMemory(from: document)
      if let start = text.baseAddress { memset(start + end, 0x20, count - end) }
      text[end] = UInt8(ascii: "}")
    }
    return (entry, SealedFile(id: entry.file, bytes: bytes))
  }

  /// The document, from the entity's file or from `copy` of it.
  func document(of entity: Entity, copy: Bytes? = nil) throws -> ArraySlice<UInt8> {
    let entry = entity.entry
    let sealed = try copy ?? read(entity)
    guard sealed.count == entry.fileSize,
      let plaintext = try key(owner: entity.address.owner, generation: entry.generation)
        .open(reusing: consume sealed, associatedData: layout.binding(entry.file))
    else { throw StoreError.damaged(entity, "was altered, cut short or replaced", kinds: kinds) }
    return plaintext.dropFirst(entry.valueOffset).prefix(entry.size)
  }

  /// One byte more than is due is asked for, which shows a file that has grown without reading it all.
  /// Once the bytes that are due have come, no second call looks for that byte: they authenticate or not.
  func read(_ entity: Entity) throws -> Bytes {
    do {
      return try layout.store.open(entity.entry.file.entityName, for: .reading).read(
        atLeast: entity.entry.fileSize, atMost: entity.entry.fileSize + 1)
    } catch  where error.isErrno(ENOENT) {
      throw StoreError.damaged(entity, "is missing", kinds: kinds)
    } catch  where error.meansNotARegularFile {
      throw StoreError.damaged(entity, "is not a regular file", kinds: kinds)
    }
  }

  func key(owner: UUID?, generation: UInt32) throws -> SealingKey {
    try keys.key(.record, salt: owner?.bytes ?? layout.idBytes, generation: generation)
  }
}
