import FoundationEssentials

/// Where a store and its key are, and how to open them.
struct Location: Sendable {
  private let storePath: String
  private let keyFilePath: String?
  var options: StoreOptions

  /// The paths are made absolute now, in case the working directory changes before an unlock.
  init(_ directory: URL, keyFile: URL?, options: StoreOptions) {
    storePath = directory.absolutePath
    keyFilePath = keyFile?.absolutePath
    self.options = options
  }

  func configuration(observers: [any WriteObserver] = []) -> Configuration {
    let layers = Layers(
      kinds: Keyspaces.kinds, observers: observers, secrets: [ChangeNotes.deviceSeed],
      describe: { AuditEvent($0) })
    var configuration = Configuration(storePath: storePath, keyFilePath: keyFilePath, layers: layers)
    configuration.stateDirectoryPath = options.stateDirectory?.absolutePath
    configuration.credentials = options.credentials
    configuration.isReadOnly = options.isReadOnly
    configuration.wait = options.wait
    configuration.actor = options.actor
    configuration.clock = options.clock
    configuration.onWarning = options.onWarning
    configuration.fileSystem = options.fileSystem
    configuration.tuning = options.tuning
    return configuration
  }
}

/// What a call would refuse anyway, for a caller who is about to put a question to a person first.
extension SecureStore {
  package static func requireStore(at directory: URL) throws {
    try Location(directory, keyFile: nil, options: StoreOptions()).configuration().requireStore()
  }

  package static func requireNoStore(at directory: URL) throws {
    try Location(directory, keyFile: nil, options: StoreOptions()).configuration().requireVacant()
  }
}
