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
  /// The file of a hold, a history rule, a grant or another of the store's settings is missing or was altered.
  public static let settingDamaged: Self = Self("setting_damaged", .integrity)
  /// A legal hold covers what was to be deleted, erased or destroyed.
  public static let held: Self = Self("held", .conflict)
  /// There is no hold of that name.
  public static let holdNotFound: Self = Self("hold_not_found", .notFound)
  /// History does not have that version, or is not kept for that prefix.
  public static let versionNotFound: Self = Self("version_not_found", .notFound)
  /// The record or user was erased, and may not come back this way.
  public static let erased: Self = Self("erased", .conflict)
  /// The session may read that record, but not change it.
  public static let accessDenied: Self = Self("access_denied", .authentication)
  /// Private records are needed, and the key that opens them is not in memory.
  public static let privateRecordsLocked: Self = Self("private_records_locked", .key)
  /// A warning: an export has the manifests of stored files, and not their bytes.
  public static let fileBytesSkipped: Self = Self("file_bytes_skipped", .input)
  /// A warning: private records were left out, since only their user can read them.
  public static let privateRecordsSkipped: Self = Self("private_records_skipped", .key)
  /// A warning: a search by condition did not look at the records that users own.
  public static let usersSkipped: Self = Self("users_skipped", .conflict)
  /// A record of the user's own would lie under a prefix that is granted to them, where no session sees it.
  public static let grantHidesRecords: Self = Self("grant_hides_records", .conflict)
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
