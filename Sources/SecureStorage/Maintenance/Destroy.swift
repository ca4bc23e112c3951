import FoundationEssentials

extension SecureStore {
  /// Removes a store, its key file and its anchors for good, even if the store is damaged. Returns the
  /// files that it left because the store did not write them.
  ///
  /// It needs the right key, and the store closed everywhere. It throws ``StoreError/Code/keyInUse`` if
  /// another anchored copy of the store needs the key, and ``StoreError/Code/held`` while there is a legal hold.
  @discardableResult
  public static func destroy(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    throws -> [String]
  {
    try Database.destroy(Location(directory, keyFile: keyFile, options: options).configuration()) {
      contents in
      guard let hold = try Retention(in: contents).activeHolds(by: options.clock).first else { return }
      throw StoreError.held("The store cannot be destroyed", by: hold, key: nil)
    }
  }
}
