import Primitives

/// What may be used to open a key file's slots.
///
/// Slots that need no question are tried first, and each question is asked at most once per opening.
public struct Credentials: Sendable {
  /// Gives a secret, or nil if there is none to give. It may block, to prompt.
  public typealias Question = @Sendable () throws -> Secret?

  /// Asked only if a `passphrase` slot has to be opened.
  public var askPassphrase: Question?
  /// Asked only if a `tpm` slot with a PIN has to be opened. An empty PIN counts as none, and costs no try.
  public var askPIN: Question?
  /// The embedder's own wrappers, each for the slots of its kind.
  public var wrappers: [any KeyWrapper]
  /// Asked only if a slot that requires presence has to be opened.
  public var presence: any PresenceCheck
  /// The kinds whose question troubles no one, since the answer was given beforehand.
  package var answered: Set<Slot.Kind> = []
  /// For a person at a prompt: asked after a wrong passphrase, until `passphraseTries` have been made.
  package var askPassphraseAgain: Question?
  package var passphraseTries: Int = 1

  /// Credentials that ask when there is need. With no arguments: for slots that need no secret.
  public init(
    askPassphrase: Question? = nil, askPIN: Question? = nil, wrappers: [any KeyWrapper] = [],
    presence: any PresenceCheck = FingerprintReader()
  ) {
    self.askPassphrase = askPassphrase
    self.askPIN = askPIN
    self.wrappers = wrappers
    self.presence = presence
  }

  /// Credentials that hold a passphrase, which stays in protected memory for as long as they live.
  public init(passphrase: Secret) {
    self.init(askPassphrase: { passphrase })
    answered = [.passphrase]
  }

  /// Credentials that hold a TPM slot's PIN, which stays in protected memory for as long as they live.
  public init(pin: Secret) {
    self.init(askPIN: { pin })
    answered = [.tpm]
  }
}
