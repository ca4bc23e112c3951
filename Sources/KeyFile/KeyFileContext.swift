import FoundationEssentials
import Primitives

/// Where a key file is, and what it needs of its surroundings.
package struct KeyFileContext: Sendable {
  /// Absolute, and possibly a symbolic link.
  package let path: String
  let storeDirectory: String
  let fileSystem: any FileSystem
  let clock: any StoreClock
  let wait: Duration
  let warn: @Sendable (StoreError) -> Void
  /// For the keyring's and the TPM's tools. Nil for this process's own.
  package var environment: [String: String]?

  package init(
    path: String, storeDirectory: String, fileSystem: any FileSystem, clock: any StoreClock, wait: Duration,
    warn: @escaping @Sendable (StoreError) -> Void
  ) {
    self.path = path
    self.storeDirectory = storeDirectory
    self.fileSystem = fileSystem
    self.clock = clock
    self.wait = wait
    self.warn = warn
  }

  /// The time, as exactly as a key file holds it.
  var now: Date { Date(milliseconds: min(max(clock.now.milliseconds, 0), SecretReader.times.upperBound)) }

  /// Where `path` leads, or will lead.
  var destination: String { destination(of: path) }

  /// A key inside the store would travel with every copy of it.
  func checkLocation() throws {
    guard leadsIntoStore(path) else { return }
    throw StoreError(
      .keyInsideStore,
      "The key file \(path) lies inside the store, so every copy of the store would carry it.",
      hint: "Keep the key file outside \(storeDirectory).", remedies: [.nameKeyFile])
  }

  /// Whether an absolute path is, or will be, the store's directory or something in it.
  package func leadsIntoStore(_ path: String) -> Bool {
    destination(of: path).pathParts.starts(with: destination(of: storeDirectory).pathParts)
  }

  /// Where a path leads, or will lead once its missing parts are made.
  private func destination(of path: String) -> String {
    if let resolved = try? fileSystem.resolve(path) { return resolved }
    var linksLeft = 40
    var remaining = Array(path.pathParts.reversed())
    var reached: [String] = []
    while let part = remaining.popLast() {
      guard part != ".." else {
        _ = reached.popLast()
        continue
      }
      let next = "/" + (reached + [part]).joined(separator: "/")
      if linksLeft > 0, let target = try? FileManager.default.destinationOfSymbolicLink(atPath: next) {
        linksLeft -= 1
        if target.utf8.first == UInt8(ascii: "/") { reached = [] }
        remaining += target.pathParts.reversed()
      } else {
        reached.append(part)
      }
    }
    return "/" + reached.joined(separator: "/")
  }
}
