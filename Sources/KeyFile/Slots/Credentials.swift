import Primitives

/// What may be used to open a key file's slots.
///
/// Slots that need no question are tried first, and each question is asked at most once per opening.
public struct Credentials: Sendable {
  /// Gives a secret, or nil if there is none to give. It may block, to prompt.
  public typealias Question = @Sendable () throws -> Secret?

  /// Asked only if a `passphrase` slot has to be opened.
  public var askPassphrase: Question?
  /// Asked only if a `tpm` slot with a PIN has to be opened.
  public var askPIN: Question?

  /// Credentials that ask when there is need. With no arguments: for slots that need no secret.
  public init(askPassphrase: Question? = nil, askPIN: Question? = nil) {
    self.askPassphrase = askPassphrase
    self.askPIN = askPIN
  }

  /// Credentials that hold a passphrase, which stays in guarded memory for as long as they live.
  public init(passphrase: Secret) { self.init(askPassphrase: { passphrase }) }
}
