/// The document of a stored file's record.
package struct FileManifest {
  /// With the longest name and type, escaped, and a private record's seal around it.
  package static let maximumBytes: Int = 8192
  private static let marker: String = "secstoreFile"
  private static let opening: Bytes = Bytes(#"{"\#(marker)":1,"#.utf8)

  let name: String?
  let type: String
  let sha256: String
  let content: FileContent

  var document: Bytes {
    let fields: JSONFields = [
      Self.marker: 1, "name": name, "type": type, "size": content.size, "sha256": sha256, "id": content.id,
    ]
    return fields.jsonBytes
  }

  /// Also true of a manifest that another program has laid out anew. Every save asks, so it starts with a
  /// quick look for the marker's capital.
  package static func isResembled(by document: UnsafeRawBufferPointer) -> Bool {
    guard document.count <= maximumBytes else { return document.starts(with: opening) }
    var start = 8
    while start < document.count, let capital = document.offset(of: UInt8(ascii: "F"), from: start) {
      if document[(capital - 8)...].starts(with: marker.utf8) {
        return JSONValue(trusted: Bytes(document))[marker] != nil
      }
      start = capital + 1
    }
    return false
  }

  /// Whether two documents are manifests of the same name, type and bytes, each stored by itself.
  package static func describeTheSameFile(_ first: Bytes, _ second: Bytes) -> Bool {
    guard let first = FileManifest(first), let second = FileManifest(second) else { return false }
    return (first.name, first.type, first.sha256) == (second.name, second.type, second.sha256)
  }
}

extension FileManifest {
  /// Nil for any other document.
  init?(_ document: Bytes) {
    guard document.count <= Self.maximumBytes, document.starts(with: Self.opening) else { return nil }
    let json = JSONValue(trusted: document)
    guard let type = json["type"]?.string, let sha256 = json["sha256"]?.string,
      let content = FileContent(fields: json, isPrivate: false)
    else { return nil }
    self.init(name: json["name"]?.string, type: type, sha256: sha256, content: content)
  }
}
