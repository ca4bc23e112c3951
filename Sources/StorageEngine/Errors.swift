import Glibc
import Primitives

// SecureStorage publishes these codes under the same names.
extension StoreError.Code {
  static let droppedFilesRemain: Self = Self("dropped_files_remain", .conflict)
  static let formatUpgraded: Self = Self("format_upgraded", .conflict)
  static let storeNotFound: Self = Self("store_not_found", .notFound)
  static let newerFormat: Self = Self("newer_format", .input)
  static let readOnly: Self = Self("read_only", .input)
  static let keyInUse: Self = Self("key_in_use", .conflict)
  static let recordDamaged: Self = Self("record_damaged", .integrity)
  static let catalogDamaged: Self = Self("catalog_damaged", .integrity)
  static let rolledBack: Self = Self("rolled_back", .integrity)
}

extension StoreError {
  /// `fault` completes "its file …".
  package static func damaged(_ entity: Entity, _ fault: String, kinds: EntityKinds) -> StoreError {
    let isOfRecord = entity.address.kind == .record || entity.address.subject != entity.address.key
    return StoreError(
      .recordDamaged,
      "The \(kinds.label(of: entity.address)) is damaged: its file \(entity.entry.file.entityName) \(fault).",
      hint: "Put that file back from a copy of the store, "
        + (isOfRecord ? "bring the record back from a backup, " : "")
        + "or repair the store.",
      remedies: (isOfRecord ? [.restoreRecord] : []) + [.planRepair],
      key: entity.address.subject)
  }

  package static func catalogDamaged(_ message: String) -> StoreError {
    StoreError(
      .catalogDamaged, message,
      hint:
        "Restore a backup, or rebuild the catalog from the records' files.", remedies: [.rebuildCatalog])
  }

  static func busy(_ activity: String) -> StoreError {
    StoreError(
      .busy, "The store is busy: \(activity) did not finish in time.",
      hint: "Try again, or wait longer.", remedies: [.waitLonger])
  }

  /// For a failure past the point where the commit may have taken effect.
  static func uncertain(_ error: any Error) -> StoreError {
    let cause = StoreError(error)
    guard cause.code != .syncFailed else { return cause }
    return StoreError(
      .syncFailed, "\(cause.message) The change is either whole or absent, never partial.",
      hint: "Check the disk, open the store again, and read the value to see which it holds.",
      systemCode: cause.systemCode, underlyingError: cause)
  }

  package static let storeLocked: StoreError = StoreError(
    .locked, "The store is locked.", hint: "Unlock it first.")

  static let storeReadOnly: StoreError = StoreError(
    .readOnly, "The store was opened read-only, and this would write to it.",
    hint: "Open it for writing.", remedies: [.openWritable])

  package static let keyFileOutdated: StoreError = StoreError(
    .keyOutdated,
    "The key file is older than the one that this store last used, and may hold a slot that was removed.",
    hint:
      "Put the newer key file back, or check the slots and accept the rollback.",
    remedies: [.listSlots, .acceptRollback])
}

extension Error {
  /// Whether reading the other entities may still succeed.
  package var concernsOneFile: Bool { has(.recordDamaged) || has(.permissionDenied) || isErrno(EIO) }
}
