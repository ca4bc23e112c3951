import FoundationEssentials

extension SecureStore {
  /// Removes a store, its key file and its anchors for good, even if the store is damaged. Returns the
  /// files that it left because the store did not write them.
  ///
  /// It needs the right key, and the store closed everywhere. It throws ``StoreError/Code/keyInUse`` if
  /// another anchored copy of the store needs the key.
  @discardableResult
  public static func destroy(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    throws -> [String]
  {
    try Database.destroy(Location(directory, keyFile: keyFile, options: options).configuration())
  }
}
