import FoundationEssentials

/// What the catalog knows of a record. Getting it reads no record's file.
public struct RecordInfo: Sendable, Equatable {
  /// The key, in NFC.
  public let key: String
  /// Rises with every save, and is never used twice for a key, even after a delete.
  public let revision: UInt64
  /// The document's length in bytes.
  public let size: Int
  /// When the record was last saved.
  public let modified: Date
  private let fileID: FileID

  package init(_ entity: Entity) {
    key = entity.address.key
    revision = entity.entry.revision
    size = entity.entry.size
    modified = Date(milliseconds: entity.entry.modified)
    fileID = entity.entry.file
  }

  /// The name of the record's file in the store's directory.
  public var file: String { fileID.entityName }
}

/// A record with its document.
public struct Record: Sendable {
  /// The key, in NFC.
  public let key: String
  /// Pass it as `ifRevision` to save only if nobody else has meanwhile.
  public let revision: UInt64
  /// The document, byte for byte as it was saved.
  public let json: Data
  private let coding: RecordCoding

  package init(_ entity: Entity, document: ArraySlice<UInt8>, coding: RecordCoding) {
    self.init(key: entity.address.key, revision: entity.entry.revision, document: document, coding: coding)
  }

  package init(key: String, revision: UInt64, document: ArraySlice<UInt8>, coding: RecordCoding) {
    self.key = key
    self.revision = revision
    json = document.withUnsafeBufferPointer { Data(buffer: $0) }
    self.coding = coding
  }

  /// The document as a value. Throws ``StoreError/Code/typeMismatch``, naming the field, if it does not fit.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try coding.decode(type, from: json, key: key)
  }
}
