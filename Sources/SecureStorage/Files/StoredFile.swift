import FoundationEssentials

/// What a stored file's manifest says. The manifest is the document of its record.
public struct StoredFile: Sendable, Equatable {
  /// The most bytes that a stored file may have: 1 TiB.
  public static let maximumSize: Int = 1 << 40

  /// The record's key.
  public let key: String
  /// The record's revision.
  public let revision: UInt64
  /// The name that it was given, if any.
  public let name: String?
  /// Its media type, such as `image/jpeg`.
  public let type: String
  /// Its length in bytes.
  public let size: Int
  /// The SHA-256 of its bytes, in hexadecimal.
  public let sha256: String

  init(_ manifest: FileManifest, key: String, revision: UInt64) {
    (self.key, self.revision) = (key, revision)
    (name, type, size, sha256) = (manifest.name, manifest.type, manifest.content.size, manifest.sha256)
  }
}

extension Record {
  /// Nil unless this record is a stored file.
  public var file: StoredFile? {
    guard json.count <= FileManifest.maximumBytes else { return nil }
    return FileManifest(Bytes(json)).map { StoredFile($0, key: key, revision: revision) }
  }

  package func requireNoFile() throws { if file != nil { throw StoreError.manifestAlone(key) } }
}

extension StoreError {
  static func manifestAlone(_ key: String) -> StoreError {
    StoreError(
      .typeMismatch,
      "The manifest of a stored file cannot be changed or saved by itself, as \"\(key)\" would be.",
      hint: "Store the file again with its bytes.", remedies: [.saveFile], key: key)
  }
}
