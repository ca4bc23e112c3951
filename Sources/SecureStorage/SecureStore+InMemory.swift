import FoundationEssentials

extension SecureStore {
  /// An empty store for tests, which touches no disk and is gone once it is closed. It is the same engine,
  /// so every call behaves as it does on a disk. Pass a `ManualClock` in the options to control time.
  public static func inMemory(options: StoreOptions = StoreOptions()) throws -> SecureStore {
    var options = options
    options.fileSystem = MemoryFileSystem()
    return try create(
      at: URL(filePath: "/memory/store"), keyFile: URL(filePath: "/memory/keys/store.key"), options: options)
  }
}
