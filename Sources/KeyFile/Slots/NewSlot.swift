import Foundation
import Primitives

/// A slot to create a store with, or to add to one.
public struct NewSlot: Sendable {
  /// No secret: whoever can read the key file can open the store.
  public static let file: NewSlot = NewSlot(method: FileMethod())

  /// A passphrase of 1 to 1,024 bytes, compared after Unicode normalisation (NFKC).
  public static func passphrase(_ passphrase: Secret) -> NewSlot { .passphrase(passphrase, cost: .standard) }

  package static func passphrase(_ passphrase: Secret, cost: Argon2) -> NewSlot {
    NewSlot(
      method: PassphraseMethod(cost: cost), credentials: Credentials(passphrase: passphrase),
      asksForSecret: true)
  }

  let method: any SlotMethod
  /// What opens the slot once it is made.
  package var credentials: Credentials = Credentials()
  var asksForSecret: Bool = false

  /// What will guard the slot.
  public var kind: Slot.Kind { method.kind }

  /// Makes a key pair and wraps its private half, then proves that the half comes back.
  func make(storeID: UUID, context: KeyFileContext) throws -> (
    member: KeyFileContents.Member, pair: BoxKeyPair
  ) {
    let slot = Slot(
      id: Random.bytes(StoredSlot.idLength).hex, kind: kind, createdAt: context.now,
      asksForSecret: asksForSecret,
      requiresPresence: false)
    let access = SlotAccess(storeID: storeID, credentials: credentials)
    let pair = try BoxKeyPair.random()
    let stored = StoredSlot(slot: slot, wrapped: try method.wrap(pair.privateHalf, for: slot, access: access))
    guard try method.unwrap(stored, access: access).matches(pair.privateHalf) else {
      throw StoreError(
        .slotUnavailable, "The new \(kind) slot did not give its key back, so it was not added.",
        hint: "Check what guards the slot, or choose another kind.")
    }
    return (KeyFileContents.Member(stored: stored, publicHalf: pair.publicHalf), pair)
  }
}
