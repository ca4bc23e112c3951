import FoundationEssentials

/// Describes one encrypted file, and whether it is intact. It holds none of the content.
public struct Inspection: Sendable {
  /// `record`, `user`, `session`, `audit` and so on.
  public let kind: String
  /// The record's key.
  public let key: String
  /// The owner whose derived key encrypts it, if any.
  public let owner: UUID?
  /// The record's revision.
  public let revision: UInt64
  /// The generation of the master key that encrypts it.
  public let keyGeneration: Int
  /// The file's name.
  public let file: String
  /// The document's length in bytes.
  public let size: Int
  /// The length that the file should have, with its padding.
  public let fileSize: Int
  /// The file's first 12 bytes in hexadecimal; nil if it is missing or too short.
  public let nonce: String?
  /// The file's last 16 bytes in hexadecimal; nil if it is missing or too short.
  public let tag: String?
  /// Nil if the file is intact.
  public let problem: StoreError?
}

extension RecordStore {
  /// Examines a record's file. Damage is reported in the result, not thrown.
  public func inspect(key: String) throws -> Inspection {
    try snapshot { snapshot in
      let address = try snapshot.scope.address(of: key, in: snapshot.catalog())
      guard let entity = try snapshot.catalog().entity(at: address) else {
        throw StoreError.recordNotFound(address.key)
      }
      return try snapshot.inspect(entity)
    }
  }
}

extension SecureStore {
  /// Finds which record a file of the store's directory holds, and examines it. Of a path, only the
  /// last part counts.
  public func inspect(file path: String) throws -> Inspection {
    let name = path.lastPathPart
    return try snapshot { snapshot in
      guard
        let entity = try snapshot.catalog().allEntities().filter({ $0.entry.file.entityName == name }).next()
      else {
        throw StoreError(
          .recordNotFound, "\(name) is not one of this store's current files.",
          hint: "It may be an earlier version or another store's. Verify the store to find such files.",
          remedies: [.verify])
      }
      return try snapshot.inspect(entity)
    }
  }
}

extension Snapshot {
  /// A stored file is intact only with all its chunks.
  private func check(_ entity: Entity) throws {
    let document = try storedReader.document(of: entity)
    guard entity.address.kind == .record, let content = FileContent(namedBy: document) else { return }
    guard try content.isComplete(for: entity.address, in: catalog()) else {
      throw StoreError.chunksMissing(of: entity.address)
    }
    try content.chunks(of: entity.address, in: catalog()).each { _ = try storedReader.document(of: $0) }
  }

  fileprivate func inspect(_ entity: Entity) throws -> Inspection {
    var problem: StoreError?
    do { try check(entity) } catch  where error.has(category: .integrity) {
      problem = StoreError(error)
    }
    var content: Bytes = []
    do { content = try base.encryptedFile(of: entity) } catch  where error.has(.recordDamaged) {}
    let sealed = content.count >= SealingKey.overhead ? content : nil
    return Inspection(
      kind: Keyspaces.kinds.name(of: entity.address.kind), key: entity.address.key,
      owner: try PrivateOwner.user(of: entity.address.owner, in: catalog()),
      revision: entity.entry.revision, keyGeneration: Int(entity.entry.generation),
      file: entity.entry.file.entityName, size: entity.entry.size, fileSize: entity.entry.fileSize,
      nonce: sealed.map { Bytes($0.prefix(SealingKey.nonceLength)).hex },
      tag: sealed.map { Bytes($0.suffix(SealingKey.tagLength)).hex }, problem: problem)
  }
}
