import Foundation

/// A private directory that goes away with its owner.
public final class Scratch: Sendable {
  /// The directory itself.
  public let url: URL

  /// Makes an empty directory under the system's temporary one.
  public init() throws {
    url = FileManager.default.temporaryDirectory.appending(path: "secstore-test-\(UUID().uuidString)")
    try FileManager.default.createDirectory(
      at: url, withIntermediateDirectories: false, attributes: [.posixPermissions: 0o700])
  }

  deinit { try? FileManager.default.removeItem(at: url) }

  /// A place inside the directory.
  public subscript(path: String) -> URL { url.appending(path: path) }

  /// Every regular file below `path` with its bytes, to show that something changed nothing.
  public func contents(of path: String = "") throws -> [String: Data] {
    var files: [String: Data] = [:]
    for name in try FileManager.default.subpathsOfDirectory(atPath: self[path].path) {
      let file = self[path].appending(path: name)
      guard
        try FileManager.default.attributesOfItem(atPath: file.path)[.type] as? FileAttributeType
          == .typeRegular
      else { continue }
      files[name] = try Data(contentsOf: file)
    }
    return files
  }
}
