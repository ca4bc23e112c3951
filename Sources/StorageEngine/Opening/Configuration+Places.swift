import FoundationEssentials
import Glibc
import KeyFile
import Primitives

/// Finding a store and its key.
extension Configuration {
  func keyContext(for storeID: UUID) throws -> KeyFileContext {
    KeyFileContext(
      path: try keyFilePath ?? Self.defaultKeyPath(for: storeID), storeDirectory: storePath,
      fileSystem: fileSystem, clock: clock, wait: wait, warn: onWarning)
  }

  /// Refuses a key file or a state directory inside the store, even if none of them exists yet.
  func checkPlaces(_ context: KeyFileContext) throws {
    try MasterKeys.checkLocation(context)
    guard let state = stateDirectoryPath, context.leadsIntoStore(state) else { return }
    throw StoreError(
      .invalidArgument,
      "The state directory \(state) lies inside the store, so a rollback of the store would go unnoticed.",
      hint: "Choose a directory outside \(storePath).", remedies: [.nameStateDirectory])
  }

  /// The store's directory, if a store was ever completed there.
  func existingStore() throws -> Directory {
    do {
      let directory = try Directory(storePath, on: fileSystem)
      if try directory.status(of: Manifest.fileName) != nil { return directory }
      do { try Manifest.requireNoRemains(in: directory) } catch {
        // Another process may have completed the store since the first look.
        if try directory.status(of: Manifest.fileName) != nil { return directory }
        throw error
      }
    } catch  where error.isErrno(ENOENT, ENOTDIR) {}
    throw StoreError(
      .storeNotFound, "There is no store at \(storePath).",
      hint: "Create a store, or choose another directory.", remedies: [.createStore, .nameStore])
  }

  /// The store's directory, even if only remains of the store are left in it.
  func possiblyDamagedStore() throws -> Directory {
    do { return try existingStore() } catch  where error.has(.catalogDamaged) {
      return try Directory(storePath, on: fileSystem)
    }
  }

  /// Whether a complete store can be seen there.
  package var holdsStore: Bool { (try? existingStore()) != nil }

  /// Throws unless there is a store, or the remains of one.
  package func requireStore() throws { _ = try possiblyDamagedStore() }

  package func requireVacant() throws {
    do { _ = try existingStore() } catch  where error.has(.storeNotFound) { return }
    throw StoreError(
      .alreadyExists, "There is a store at \(storePath) already, and a store is never replaced.",
      hint: "Use it as it is, or choose another directory.", remedies: [.nameStore])
  }

  private static func defaultKeyPath(for storeID: UUID) throws -> String {
    func absolute(_ variable: String) -> String? {
      getenv(variable).map { String(cString: $0) }.flatMap { $0.hasPrefix("/") ? $0 : nil }
    }
    guard let configuration = absolute("XDG_CONFIG_HOME") ?? absolute("HOME").map({ $0 + "/.config" }) else {
      throw StoreError(
        .invalidArgument, "There is no home directory to keep the key file in.",
        hint: "Say where the key file is, or set HOME.", remedies: [.nameKeyFile])
    }
    return "/"
      + (configuration.pathParts + ["secstore", "keys", "\(storeID.text).key"]).joined(separator: "/")
  }
}
