import Formats

/// Who can open a backup.
public struct BackupProtection: Sendable {
  package let audience: Age.Audience

  package init(_ audience: Age.Audience) { self.audience = audience }

  /// Whoever knows the passphrase. Stretching it takes 256 MiB of memory.
  public static func passphrase(_ passphrase: Secret) -> BackupProtection {
    BackupProtection(.passphrase(passphrase))
  }

  /// Whoever holds the identity of one of these age recipients, each `age1…`. Making the backup needs no secret.
  public static func recipients(_ recipients: [String]) throws -> BackupProtection {
    BackupProtection(.recipients(try recipients.map(Age.recipient)))
  }
}

/// What opens a backup.
public struct BackupSecret: Sendable {
  let key: Age.Key

  /// The passphrase that it was made with. It is tried as given, then in NFC and NFD.
  public static func passphrase(_ passphrase: Secret) -> BackupSecret {
    BackupSecret(key: .passphrase(passphrase))
  }

  /// The content of a file that `age-keygen` wrote, with one or more identities.
  public static func identity(_ file: Secret) throws -> BackupSecret {
    BackupSecret(key: .identities(try Age.identities(in: file)))
  }
}
