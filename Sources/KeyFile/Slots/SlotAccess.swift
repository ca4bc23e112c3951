import Foundation
import Primitives

/// One attempt to get at slots. It remembers the answers, so that nothing is asked twice.
final class SlotAccess {
  let storeID: UUID
  private let credentials: Credentials
  private lazy var passphraseAnswer: Result<Secret?, any Error> = Result {
    try credentials.askPassphrase?()?.normalized()
  }

  init(storeID: UUID, credentials: Credentials) {
    self.storeID = storeID
    self.credentials = credentials
  }

  func passphrase() throws -> Secret {
    if let passphrase = try passphraseAnswer.get() { return passphrase }
    throw StoreError(
      .passphraseRequired, "The key is locked by a passphrase, and none was given.",
      hint: "Run the command on a terminal, or give --passphrase-file.")
  }

  /// Tries the slots that need no question first.
  func openAnySlot(of file: SealedKeyFile) throws -> (entry: SealedKeyFile.Entry, pair: BoxKeyPair) {
    var failure: any Error = KeyFileDefect.altered
    for entry in file.entries.sorted(by: { !$0.stored.slot.asksForSecret && $1.stored.slot.asksForSecret }) {
      do {
        let privateHalf = try method(for: entry.stored.slot.kind).unwrap(entry.stored, access: self)
        return (entry, try BoxKeyPair(privateHalf: privateHalf))
      } catch  where error.has(category: .key) {
        failure = error
      }
    }
    throw failure
  }

  private func method(for kind: Slot.Kind) throws -> any SlotMethod {
    switch kind {
    case .file: return FileMethod()
    case .passphrase: return PassphraseMethod(cost: .standard)
    default:
      throw StoreError(
        .slotUnavailable, "The \(kind) slot belongs to another program.",
        hint: "Open the store with that program.")
    }
  }
}
