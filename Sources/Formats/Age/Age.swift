import Primitives

/// The age v1 file format (age-encryption.org/v1), with its scrypt and X25519 recipients.
package enum Age {
  /// Who can open a file.
  package enum Audience: Sendable {
    case passphrase(Secret, workFactor: Int = Age.standardWorkFactor)
    /// X25519 public keys.
    case recipients([Bytes])
  }

  /// What opens a file.
  package enum Key: Sendable {
    case passphrase(Secret)
    case identities([BoxKeyPair])
  }

  package static let standardWorkFactor: Int = 18
  static let maximumWorkFactor: Int = 22
  static let fileKeyLength: Int = 16
  static let saltLength: Int = 16
  static let chunkLength: Int = 64 << 10

  static func payloadKey(_ fileKey: Secret, salt: Bytes) throws -> ChaChaPolyKey {
    try ChaChaPolyKey(HKDF.derive(from: fileKey, salt: salt, info: Bytes("payload".utf8)))
  }

  /// Numbering the chunks and marking the last one shows any that is moved, dropped or added.
  static func nonce(chunk: UInt64, isLast: Bool) -> UInt64 { chunk << 8 | (isLast ? 1 : 0) }

  static let badRecipient: StoreError = StoreError(
    .invalidArgument, "That is not an age recipient, or it is mistyped.",
    hint: "Give the public key, age1…, that age-keygen -y prints.")

  static func damaged(_ name: String) -> StoreError {
    StoreError(.backupDamaged, "\(name) is cut short or altered.", hint: "Use another copy of it.")
  }
}

extension StoreError.Code {
  /// The passphrase or identity does not open this backup.
  public static let wrongBackupSecret: Self = Self("wrong_backup_secret", .key)
  /// A backup is cut short or altered, or is not the one expected.
  public static let backupDamaged: Self = Self("backup_damaged", .integrity)
}
