import KeyFile
import Primitives

/// Where a store is and how it is opened. Paths are absolute.
package struct Configuration: Sendable {
  package let storePath: String
  /// Nil for the default place, which depends on the store's id.
  package let keyFilePath: String?
  /// Nil for the key file's directory.
  package var stateDirectoryPath: String?
  package var credentials: Credentials = Credentials()
  package var isReadOnly: Bool = false
  /// How long to wait for a lock.
  package var wait: Duration = .seconds(30)
  /// Who the audit log names where an event names nobody.
  package var actor: String?
  package var clock: any StoreClock = SystemClock()
  package var onWarning: @Sendable (StoreError) -> Void = { _ in }
  package var fileSystem: any FileSystem = LinuxFileSystem()
  package var tuning: Tuning = Tuning()
  package let layers: Layers

  package init(storePath: String, keyFilePath: String?, layers: Layers) {
    self.storePath = storePath
    self.keyFilePath = keyFilePath
    self.layers = layers
  }
}

/// Where the parts of an open store are.
package struct StorePaths: Sendable {
  /// The file that makes a directory a store.
  package static let manifestName: String = Manifest.fileName
  package static let anchorSuffix: String = Anchor.suffix

  package let store: String
  package let keyFile: String
  package let stateDirectory: String
}

/// Work that excludes only its own kind. The name completes "… did not finish in time".
package enum LongJob: Sendable {
  /// Rotation, and changes to the audit log's batches.
  case maintenance
  /// Whatever a layer above needs to run alone.
  case other(name: String)
}
