import FoundationEssentials

/// One way into a key file. Any one slot opens the store.
public struct Slot: Sendable, Hashable, Identifiable {
  /// What protects a slot.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// No secret: the key file's permissions are the protection.
    public static let file: Kind = Kind(name: "file")
    /// A passphrase, stretched by Argon2id.
    public static let passphrase: Kind = Kind(name: "passphrase")
    /// An item in the desktop's keyring.
    public static let keyring: Kind = Kind(name: "keyring")
    /// This machine's TPM.
    public static let tpm: Kind = Kind(name: "tpm")

    /// A random code to keep on paper, which is given as a passphrase is. Release 1 does not open such a slot.
    public static let recovery: Kind = Kind(name: "recovery")

    /// The names that a wrapper may not take. `recovery` is not among them, since release 1 allowed it.
    static let builtIn: Set<Kind> = [.file, .passphrase, .keyring, .tpm]

    /// The name of one of the kinds above, or the name that an embedder gave to its own.
    public let name: String

    /// The same as ``name``.
    public var description: String { name }

    /// Names are printed, so they hold nothing that a terminal would act on.
    var isWellFormed: Bool {
      (1...64).contains(name.utf8.count)
        && name.utf8.allSatisfy("abcdefghijklmnopqrstuvwxyz0123456789.-".utf8.contains)
    }
  }

  /// Eight hexadecimal digits. Changing a passphrase gives its slot a new id.
  public let id: String
  /// What protects it.
  public let kind: Kind
  /// When it was added.
  public let createdAt: Date
  /// Whether opening it takes a passphrase or a PIN.
  public let asksForSecret: Bool
  /// Whether it opens only after a presence check, such as a fingerprint.
  public let requiresPresence: Bool
  /// What a person has called it. The store keeps that, and not the key file.
  public package(set) var label: String?
}
