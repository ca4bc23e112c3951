@_exported import EngineTestSupport
import Foundation
import SecureStorage
import TestSupport

/// A place for a store and its key file in a scratch directory.
package struct ScratchStore: Sendable {
  package let scratch: Scratch
  package var options: StoreOptions

  package init(tuning: Tuning = Tuning()) throws {
    scratch = try Scratch()
    options = StoreOptions()
    options.tuning = tuning
  }

  package var directory: URL { scratch["store"] }
  package var keyFile: URL { scratch["keys/store.key"] }

  /// Opens the store, making it the first time.
  package func open(_ adjust: (inout StoreOptions) -> Void = { _ in }) throws -> SecureStore {
    var options = options
    adjust(&options)
    return try SecureStore.open(at: directory, keyFile: keyFile, createIfMissing: true, options: options)
  }

  /// Opens the store for the length of `body`.
  @discardableResult
  package func use<Result>(_ body: (SecureStore) throws -> Result) throws -> Result {
    let store = try open()
    defer { try? store.close() }
    return try body(store)
  }

  /// The file that holds a record now.
  package func file(of key: String) throws -> URL {
    directory.appending(path: try use { try $0.inspect(key: key).file })
  }

  /// The names of the entity files in the store's directory.
  package func entityFiles() throws -> Set<String> {
    Set(try FileManager.default.contentsOfDirectory(atPath: directory.path).filter { $0.hasSuffix(".enc") })
  }

  /// Inverts one bit of a file.
  package static func flip(_ file: URL, at offset: Int = 100) throws {
    let handle = try FileHandle(forUpdating: file)
    defer { try? handle.close() }
    let byte = try Data(contentsOf: file)[offset]
    try handle.seek(toOffset: UInt64(offset))
    try handle.write(contentsOf: [byte ^ 1])
  }
}
