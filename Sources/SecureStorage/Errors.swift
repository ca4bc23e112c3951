extension StoreError.Code {
  /// A warning after an erasure: files that a repair set aside may hold what was erased.
  public static let droppedFilesRemain: Self = Self("dropped_files_remain", .conflict)
  /// A notice, and no failure: the store has moved to format 2, which release 1 does not open.
  public static let formatUpgraded: Self = Self("format_upgraded", .conflict)
  /// There is no store at that path.
  public static let storeNotFound: Self = Self("store_not_found", .notFound)
  /// There is no such record.
  public static let recordNotFound: Self = Self("record_not_found", .notFound)
  /// A later version of secstore wrote this store.
  public static let newerFormat: Self = Self("newer_format", .input)
  /// A key is empty or holds a control character.
  public static let invalidKey: Self = Self("invalid_key", .input)
  /// An intact record does not fit the type asked for, or a value cannot be written as JSON.
  public static let typeMismatch: Self = Self("type_mismatch", .input)
  /// The store was opened read-only.
  public static let readOnly: Self = Self("read_only", .input)
  /// The store was closed, or a transaction or snapshot was used after its block had ended.
  public static let closed: Self = Self("closed", .input)
  /// The record's revision is not the one that the caller named.
  public static let revisionConflict: Self = Self("revision_conflict", .conflict)
  /// A store or a copy of it still needs the key that was to be removed.
  public static let keyInUse: Self = Self("key_in_use", .conflict)
  /// A record's file is missing or was altered.
  public static let recordDamaged: Self = Self("record_damaged", .integrity)
  /// The catalog, the journal or `store.json` is missing or was altered.
  public static let catalogDamaged: Self = Self("catalog_damaged", .integrity)
  /// The store is older than its anchor says, or the anchor cannot be read.
  public static let rolledBack: Self = Self("rolled_back", .integrity)
}

extension StoreError {
  package static func recordNotFound(_ key: String) -> StoreError {
    StoreError(
      .recordNotFound, "There is no record \"\(key)\".", hint: "Check the key.", remedies: [.listKeys],
      key: key)
  }

  static let storeClosed: StoreError = StoreError(.closed, "The store is closed.", hint: "Open it again.")
}
