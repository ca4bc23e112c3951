import Foundation

/// Looks for marker strings in bytes: as they are, and in hex, base64 and UTF-16.
public struct MarkerSearch: Sendable {
  private let needles: [(name: String, bytes: Data)]

  /// Markers should be a dozen bytes or more, so that none turns up by chance.
  public init(_ markers: [String]) {
    needles = markers.flatMap { marker in
      Self.spellings(of: marker).map { (name: "\(marker) (\($0.key))", bytes: $0.value) }
    }
  }

  /// The markers that occur, each with the spelling in which it does.
  public func findings(in data: Data) -> [String] {
    let haystack = NSData(data: data)
    return needles.filter { needle in
      needle.bytes.withUnsafeBytes {
        search(haystack.bytes, haystack.length, $0.baseAddress, $0.count) != nil
      }
    }.map(\.name).sorted()
  }

  /// The markers in the name or the content of anything below a directory, each with its place.
  public func findings(below directory: URL) throws -> [String] {
    try FileManager.default.subpathsOfDirectory(atPath: directory.path).flatMap { name in
      let file = directory.appending(path: name)
      let isFile = try file.resourceValues(forKeys: [.isRegularFileKey]).isRegularFile == true
      return findings(in: Data(name.utf8) + (isFile ? try Data(contentsOf: file) : Data())).map {
        "\($0) in \(name)"
      }
    }
  }

  private typealias Search =
    @convention(c) (UnsafeRawPointer?, Int, UnsafeRawPointer?, Int) -> UnsafeRawPointer?

  /// glibc's `memmem`, which Swift does not import. A search written in Swift crawls in a debug build.
  private let search: Search = unsafeBitCast(dlsym(nil, "memmem"), to: Search.self)

  private static func spellings(of marker: String) -> [String: Data] {
    let raw = Data(marker.utf8)
    let hex = raw.map { String(format: "%02x", $0) }.joined()
    var spellings = [
      "raw": raw, "hex": Data(hex.utf8), "upper-case hex": Data(hex.uppercased().utf8),
      "UTF-16LE": Data(marker.utf16.flatMap { [UInt8($0 & 0xFF), UInt8($0 >> 8)] }),
      "UTF-16BE": Data(marker.utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xFF)] }),
    ]
    // Base64 depends on where in a group of three the marker starts; only whole groups are certain.
    for skipped in 0..<3 {
      let rest = raw.dropFirst(skipped)
      spellings["base64 from byte \(skipped)"] = rest.prefix(rest.count / 3 * 3).base64EncodedData()
    }
    return spellings
  }
}
