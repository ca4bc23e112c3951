import FoundationEssentials
import Primitives

/// A slot to create a store with, or to add to one.
public struct NewSlot: Sendable {
  /// No secret: whoever can read the key file can open the store.
  public static let file: NewSlot = NewSlot(method: FileMethod())

  /// An item in the desktop's keyring (the Secret Service). It needs the package `libsecret-tools`.
  public static let keyring: NewSlot = NewSlot(method: KeyringMethod())

  /// A passphrase of 1 to 1,024 bytes, compared after Unicode normalisation (NFKC).
  public static func passphrase(_ passphrase: Secret) -> NewSlot { .passphrase(passphrase, cost: .standard) }

  /// This machine's TPM, which limits the tries at a PIN. It needs the package `tpm2-tools`.
  public static func tpm(pin: Secret? = nil) -> NewSlot {
    NewSlot(
      method: TPMMethod(), credentials: pin.map(Credentials.init(pin:)) ?? Credentials(),
      asksForSecret: pin != nil)
  }

  /// A slot that the embedder's own wrapper protects.
  public static func custom(_ wrapper: any KeyWrapper) -> NewSlot {
    NewSlot(method: CustomMethod(wrapper: wrapper), credentials: Credentials(wrappers: [wrapper]))
  }

  package static func passphrase(_ passphrase: Secret, cost: Argon2) -> NewSlot {
    NewSlot(
      method: PassphraseMethod(cost: cost), credentials: Credentials(passphrase: passphrase),
      asksForSecret: true)
  }

  package static func recovery(code: Secret) -> NewSlot {
    NewSlot(method: RecoveryMethod(), credentials: Credentials(passphrase: code), asksForSecret: true)
  }

  let method: any SlotMethod
  /// What opens the slot once it is made.
  package var credentials: Credentials = Credentials()
  var asksForSecret: Bool = false
  var requiresPresence: Bool = false

  /// What will guard the slot.
  public var kind: Slot.Kind { method.kind }

  /// The same slot, opening only after a presence check. `check` must pass once for the slot to be added.
  ///
  /// This is policy, not cryptography: a program that ignores it can open the slot without.
  public func requiringPresence(_ check: any PresenceCheck = FingerprintReader()) -> NewSlot {
    var slot = self
    slot.requiresPresence = true
    slot.credentials.presence = check
    return slot
  }

  package func describes(_ slot: Slot) -> Bool {
    slot.kind == kind && slot.asksForSecret == asksForSecret && slot.requiresPresence == requiresPresence
  }

  /// Makes a key pair and wraps its private half, then proves that the half comes back.
  func make(storeID: UUID, context: KeyFileContext) throws -> (
    member: KeyFileContents.Member, pair: BoxKeyPair
  ) {
    let slot = Slot(
      id: Random.bytes(StoredSlot.idLength).hex, kind: kind, createdAt: context.now,
      asksForSecret: asksForSecret,
      requiresPresence: requiresPresence)
    let access = SlotAccess(storeID: storeID, credentials: credentials, context: context)
    if requiresPresence { try access.requirePresence() }
    let pair = try BoxKeyPair.random()
    let stored = StoredSlot(slot: slot, wrapped: try method.wrap(pair.privateHalf, for: slot, access: access))
    do {
      guard try method.unwrap(stored, access: access).matches(pair.privateHalf) else {
        throw KeyFileDefect.altered
      }
    } catch {
      context.discard(slot, storeID: storeID)
      throw error
    }
    return (KeyFileContents.Member(stored: stored, publicHalf: pair.publicHalf), pair)
  }
}

extension NewSlot {
  /// The slot that these credentials are meant for. Whoever brings a guard must not get a key without one.
  package init(openedBy credentials: Credentials) throws {
    if let ask = credentials.askPassphrase {
      guard let passphrase = try ask() else { throw StoreError.noPassphrase }
      self = .passphrase(passphrase)
    } else if let ask = credentials.askPIN {
      guard let pin = try ask() else { throw StoreError.noPIN }
      self = .tpm(pin: pin)
    } else {
      self = credentials.wrappers.first.map(NewSlot.custom) ?? .file
    }
  }
}

extension KeyFileContext {
  /// Removes what a slot that the key file no longer has, or never got, keeps elsewhere.
  func discard(_ slot: Slot, storeID: UUID) {
    guard slot.kind == .keyring else { return }
    KeyringMethod().discard(
      slot, access: SlotAccess(storeID: storeID, credentials: Credentials(), context: self))
  }
}
