import Foundation
import SecureStorage
import TestSupport
import Testing

extension CommandRunner {
  /// `scripts/sanitize` names a build of the probe that has the thread sanitizer in it.
  private static let probe =
    ProcessInfo.processInfo.environment["SECSTORE_PROBE"]
    ?? binary.deletingLastPathComponent().appending(path: "StoreProbe").path

  /// Starts a scenario of `Tests/StoreProbe` on this runner's store.
  func startProbe(_ words: String...) throws -> RunningCommand {
    try launch([Self.probe] + words, input: .pipe)
  }

  /// Opens the store in this process for the length of `body`.
  @discardableResult
  func use<Result>(readOnly: Bool = false, _ body: (SecureStore) throws -> Result) throws -> Result {
    let handle = try SecureStore.open(
      at: store, keyFile: keyFile, options: StoreOptions(isReadOnly: readOnly))
    defer { try? handle.close() }
    return try body(handle)
  }

  /// Throws unless the store, as it lies, is sound and holds nothing but its live files.
  func requireTidy() throws {
    let verification = try use(readOnly: true) { try $0.verify() }
    let unfinished = try FileManager.default.subpathsOfDirectory(atPath: scratch.url.path).filter {
      $0.hasSuffix(".new") || $0.hasSuffix(".tmp")
    }
    try BrokenPromise.unless(
      verification.isSound && verification.strays.isEmpty && unfinished.isEmpty,
      "The store is not tidy: \(verification), \(unfinished)")
  }
}
