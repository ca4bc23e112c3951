import Foundation

/// The public test data in `../shared/samples`. Tests that need it skip, and say so, when it is absent.
public enum Samples {
  /// The top of this repository.
  public static let repository = URL(filePath: #filePath)
    .deletingLastPathComponent().deletingLastPathComponent().deletingLastPathComponent()

  /// Whether the data is there.
  public static let areAvailable = FileManager.default.fileExists(atPath: url("").path)

  /// A file or folder of the data.
  public static func url(_ name: String) -> URL {
    repository.deletingLastPathComponent().appending(path: "shared/samples/\(name)")
  }

  /// The cases of one of the JSON files.
  public static func cases<Case: Decodable>(_ name: String, as _: Case.Type) throws -> [Case] {
    try JSONDecoder().decode([Case].self, from: Data(contentsOf: url(name)))
  }
}
