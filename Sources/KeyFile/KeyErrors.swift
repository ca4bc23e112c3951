import Primitives

extension StoreError.Code {
  /// There is no key file at the path.
  public static let keyMissing: Self = Self("key_missing", .key)
  /// The key file is there, but the system would not let it be read.
  public static let keyUnreadable: Self = Self("key_unreadable", .key)
  /// The key file was altered or cut short, or is no key file.
  public static let keyDamaged: Self = Self("key_damaged", .key)
  /// The key file belongs to another store.
  public static let wrongKey: Self = Self("wrong_key", .key)
  /// The key file is an older copy of the right one.
  public static let keyOutdated: Self = Self("key_outdated", .key)
  /// The key file was written by a later version of the library.
  public static let keyFormatUnsupported: Self = Self("key_format_unsupported", .key)
  /// Other users can write the key file, which is refused, or read it, which is a warning.
  public static let keyExposed: Self = Self("key_exposed", .key)
  /// The key file's path leads into the store.
  public static let keyInsideStore: Self = Self("key_inside_store", .input)
  /// The passphrase opens no slot.
  public static let wrongPassphrase: Self = Self("wrong_passphrase", .key)
  /// A warning: a new passphrase is short enough to be guessed.
  public static let weakPassphrase: Self = Self("weak_passphrase", .input)
  /// A passphrase is needed, and none was given.
  public static let passphraseRequired: Self = Self("passphrase_required", .key)
  /// The keys were wiped from memory.
  public static let locked: Self = Self("locked", .key)
  /// What protects a slot is out of reach, or failed.
  public static let slotUnavailable: Self = Self("slot_unavailable", .key)
  /// The slot that opened this handle has since been removed or replaced.
  public static let slotRemoved: Self = Self("slot_removed", .key)
  /// No slot has that id or kind.
  public static let slotNotFound: Self = Self("slot_not_found", .input)
  /// The only slot cannot be removed.
  public static let lastSlot: Self = Self("last_slot", .input)
}

/// Why bytes are not a usable key file. The caller adds the path.
package enum KeyFileDefect: Error, Equatable {
  case notAKeyFile
  case altered
  case laterFormat
  case absurdCost
}

extension StoreError {
  init(_ defect: KeyFileDefect, path: String) {
    let restore = "Put back a copy of the key file, or restore the store from a backup."
    switch defect {
    case .notAKeyFile:
      self.init(
        .keyDamaged, "The key file \(path) is damaged, or is not a secstore key file.",
        hint: "Check the path. \(restore) A bare 32-byte key must be imported into a new store.",
        remedies: [.importKey])
    case .altered:
      self.init(.keyDamaged, "The key file \(path) is damaged: it was altered or cut short.", hint: restore)
    case .absurdCost:
      self.init(
        .keyDamaged, "The key file \(path) is damaged: its Argon2 parameters are out of range.", hint: restore
      )
    case .laterFormat:
      self.init(
        .keyFormatUnsupported, "The key file \(path) is in a format that this version does not know.",
        hint: "Update secstore.")
    }
  }

  static let keysWiped: StoreError = StoreError(.locked, "The store is locked.", hint: "Unlock it first.")

  static let noPassphrase: StoreError = StoreError(
    .passphraseRequired, "The key needs a passphrase, and none was given.",
    hint: "Enter the passphrase.", remedies: [.givePassphrase])

  static let noPIN: StoreError = StoreError(
    .pinRequired, "The TPM slot needs a PIN, and none was given.", hint: "Enter the PIN.",
    remedies: [.givePIN])

  static let slotGone: StoreError = StoreError(
    .slotRemoved, "The key slot that opened this store has been removed or replaced.",
    hint: "Open the store again, with a slot that it still has.")

  static func keyMissing(path: String) -> StoreError {
    StoreError(
      .keyMissing, "The key file \(path) is missing.",
      hint: "Put it back, or say where it is. No new key can open this store.", remedies: [.nameKeyFile])
  }
}
