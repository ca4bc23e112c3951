import FoundationEssentials

extension String {
  /// Of an absolute path. The root is its own parent.
  package var parentPath: String {
    "/" + pathParts.dropLast().joined(separator: "/")
  }

  package var lastPathPart: String { pathParts.last ?? "" }

  /// Split by byte, since a combining mark after a slash would hide the slash from a `Character` search.
  package var pathParts: [String] {
    utf8.split(separator: UInt8(ascii: "/")).map { String(decoding: $0, as: UTF8.self) }.filter { $0 != "." }
  }
}

extension URL {
  /// The absolute path as given: symbolic links are not resolved.
  package var absolutePath: String { "/" + absoluteURL.path.pathParts.joined(separator: "/") }
}
