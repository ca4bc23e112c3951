import Foundation

extension SecureStore {
  /// A file for what is taken out of this store. It is refused where it would replace the key, or put
  /// plain text among the sealed files.
  package func outputFile(at url: URL, replacing: Bool) throws -> OutputFile {
    let engine = try engine()
    let destination = OutputFile.resolved(url.absolutePath).pathParts
    for (path, place) in [
      (engine.keyFilePath, "is the store's key file"), (engine.layout.store.path, "lies inside the store"),
    ]
    where destination.starts(with: OutputFile.resolved(path).pathParts) {
      throw StoreError(
        .invalidArgument, "\(url.absolutePath) \(place).", hint: "Write the output somewhere else.")
    }
    return try OutputFile(path: url.absolutePath, replacing: replacing)
  }
}
