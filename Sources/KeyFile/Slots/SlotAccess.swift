import FoundationEssentials
import Primitives

/// One attempt to get at slots. It remembers the answers, so that no slot asks again.
final class SlotAccess {
  /// The spellings of a secret; none if there was no answer.
  private typealias Answer = Result<[Secret], any Error>

  let storeID: UUID
  let context: KeyFileContext
  private let credentials: Credentials
  private lazy var passphraseAnswer: Answer = SlotAccess.ask(credentials.askPassphrase)
  private lazy var pinAnswer: Answer = SlotAccess.ask(credentials.askPIN)
  /// Which of an answer's spellings is being tried.
  private var spelling: Int = 0
  private lazy var presenceAnswer: Result<Bool, any Error> = Result {
    try credentials.presence.verify(reason: "unlock the store's key")
  }

  init(storeID: UUID, credentials: Credentials, context: KeyFileContext) {
    self.storeID = storeID
    self.credentials = credentials
    self.context = context
  }

  var environment: [String: String] { context.environment ?? ProcessInfo.processInfo.environment }

  func passphrase() throws -> Secret {
    if let passphrase = try passphraseAnswer.get().dropFirst(spelling).first { return passphrase }
    throw StoreError.noPassphrase
  }

  func pin() throws -> Secret {
    if let pin = try pinAnswer.get().dropFirst(spelling).first, pin.count > 0 { return pin }
    throw StoreError.noPIN
  }

  func requirePresence() throws {
    let isMatch: Bool
    do { isMatch = try presenceAnswer.get() } catch  where !(error is StoreError) {
      throw StoreError(
        .presenceUnavailable, "The presence check failed: \(String(describing: error).printable)",
        hint: "Try again, or open the store by another slot.")
    }
    guard isMatch else {
      throw StoreError(
        .presenceRefused, "The fingerprint, or other proof of presence, did not match.",
        hint: "Try again, or open the store by another slot.")
    }
  }

  /// Tries each slot, those that trouble the user least first.
  func openAnySlot(of file: SealedKeyFile) throws -> (entry: SealedKeyFile.Entry, pair: BoxKeyPair) {
    var failures: [StoreError] = []
    var entries = file.entries.sorted { trouble($0.stored.slot) < trouble($1.stored.slot) }
    var triesLeft = credentials.passphraseTries
    while true {
      for entry in entries {
        do { return (entry, try BoxKeyPair(privateHalf: unwrap(entry.stored))) } catch let error as StoreError
        {
          if error.code == .cancelled { throw error }
          if !failures.contains(error) { failures.append(error) }
        }
      }
      triesLeft -= 1
      guard triesLeft > 0, failures.contains(where: { $0.code == .wrongPassphrase }),
        case .success = passphraseAnswer
      else { throw Self.summary(of: failures) }
      // Never a PIN, since each wrong one counts towards the TPM's lockout.
      entries.removeAll { ![.passphrase, .recovery].contains($0.stored.slot.kind) }
      passphraseAnswer = Self.ask(credentials.askPassphraseAgain)
    }
  }

  /// Throws if each of these slots is known not to open. It asks nothing, so only a keyring or a TPM can
  /// show that.
  func requireOneUsable(among slots: [StoredSlot]) throws {
    guard slots.allSatisfy({ $0.slot.kind == .keyring || $0.slot.kind == .tpm }) else { return }
    var failures: [StoreError] = []
    for stored in slots {
      do {
        _ = try method(for: stored.slot.kind).unwrap(stored, access: self)
        return
      } catch let error as StoreError where error.code != .cancelled {
        if error.code == .pinRequired { return }
        failures.append(error)
      }
    }
    guard let failure = failures.first else { return }
    throw StoreError(
      .lastSlot, "The slot cannot be removed, since no other opens the store now. \(failure.message)",
      hint: "Make that slot work again, or add another first.", remedies: [.addSlot])
  }

  private static func ask(_ question: Credentials.Question?) -> Answer {
    Result { try question?()?.normalizedSpellings() ?? [] }
  }

  private func tryingSpellings(_ unwrap: () throws -> Secret) throws -> Secret {
    defer { spelling = 0 }
    while true {
      do { return try unwrap() } catch  where error.has(.wrongPassphrase) || error.has(.wrongPIN) {
        spelling += 1
        guard spelling < (try (error.has(.wrongPIN) ? pinAnswer : passphraseAnswer).get().count) else {
          throw error
        }
      }
    }
  }

  private func trouble(_ slot: Slot) -> (Int, Int) {
    let asks =
      slot.asksForSecret && !credentials.answered.contains(slot.kind == .recovery ? .passphrase : slot.kind)
    let cost =
      slot.kind == .file ? 0 : [.passphrase, .recovery].contains(slot.kind) ? 3 : slot.asksForSecret ? 2 : 1
    return ((asks ? 2 : 0) + (slot.requiresPresence ? 1 : 0), cost)
  }

  private func unwrap(_ stored: StoredSlot) throws -> Secret {
    let method = try method(for: stored.slot.kind)
    if stored.slot.requiresPresence { try requirePresence() }
    do { return try tryingSpellings { try method.unwrap(stored, access: self) } } catch let error
      as StoreError
      where error.code == .toolMissing || error.code == .toolTimedOut
    {
      // To whoever opens the store, this is one more way for the key to be out of reach.
      throw StoreError(wrapping: error, code: .slotUnavailable)
    }
  }

  private func method(for kind: Slot.Kind) throws -> any SlotMethod {
    switch kind {
    case .file: return FileMethod()
    case .passphrase: return PassphraseMethod(cost: .standard)
    case .keyring: return KeyringMethod()
    case .tpm: return TPMMethod()
    default:
      if let wrapper = credentials.wrappers.first(where: { $0.kind == kind.name }) {
        return CustomMethod(wrapper: wrapper)
      }
      if kind == .recovery { return RecoveryMethod() }
      throw StoreError(
        .slotUnavailable, "The \(kind) slot belongs to another program.",
        hint: "Open the store with that program.")
    }
  }

  /// Every slot's reason, led by that of the last one that was really tried.
  private static func summary(of failures: [StoreError]) -> any Error {
    let untried: Set<StoreError.Code> = [.passphraseRequired, .pinRequired]
    guard let main = failures.last(where: { !untried.contains($0.code) }) ?? failures.last else {
      return KeyFileDefect.altered
    }
    let all = [main] + failures.filter { $0 != main }
    return StoreError(
      main.code, all.map(\.message).joined(separator: " "), hint: all.map(\.hint).joined(separator: " "),
      remedies: all.flatMap(\.remedies), underlyingError: main.underlyingError)
  }
}
