import SecureStorage

extension Flag {
  static let pinFile: Flag = Flag(
    "--pin-file", value: "FILE", "The PIN of the key file's TPM slot. Default: ask on the terminal",
    variable: "SECSTORE_PIN_FILE")
  static let newPINFile: Flag = Flag(
    "--new-pin-file", value: "FILE", "Give the TPM slot the PIN in this file")
  static let pin: Flag = Flag("--pin", "Give the TPM slot a PIN, from the terminal or --pin-file")
  static let requireFingerprint: Flag = Flag(
    "--require-fingerprint",
    "Open the slot only after fprintd has matched a finger. This is policy, not cryptography")
}

extension Context {
  var fingerprintReader: FingerprintReader { FingerprintReader { [messages] in messages.note($0) } }

  /// Asks only when a slot needs it.
  var credentials: Credentials {
    var credentials = Credentials(
      askPassphrase: { try self.secret("passphrase", from: .passphraseFile, missing: .passphraseRequired) },
      askPIN: { try self.secret("TPM PIN", from: .pinFile, missing: .pinRequired) },
      presence: fingerprintReader)
    if isTyped(.passphraseFile) {
      credentials.passphraseTries = Self.triesAtAPrompt
      credentials.askPassphraseAgain = { [ask = credentials.askPassphrase] in
        try self.terminal()?.say("Wrong passphrase. Try again.")
        return try ask?()
      }
    }
    if isGiven(.passphraseFile) { credentials.answered.insert(.passphrase) }
    if isGiven(.pinFile) { credentials.answered.insert(.tpm) }
    return credentials
  }

  /// The slot that the flags describe. `passphraseFlag` names the file of a new passphrase.
  func newSlot(_ kind: String, passphraseFrom passphraseFlag: Flag) throws -> NewSlot {
    let slot: NewSlot =
      switch kind {
      case Slot.Kind.passphrase.name: .passphrase(try newSecret("new passphrase", from: passphraseFlag))
      case Slot.Kind.keyring.name: .keyring
      case Slot.Kind.tpm.name: .tpm(pin: try newPIN())
      default: .file
      }
    return arguments.has(.requireFingerprint) ? slot.requiringPresence(fingerprintReader) : slot
  }

  /// A secret that the slot would ignore leaves it weaker than its owner believes.
  func refuse(_ flags: Flag..., unless kind: String, is wanted: Slot.Kind) throws {
    guard kind != wanted.name, let flag = flags.first(where: arguments.has) else { return }
    throw StoreError.usage(
      "\(flag.name) is for a \(wanted) slot, and this would be a \(kind) slot.",
      hint:
        "Leave it out, or ask for a \(wanted) slot: init --\(wanted), restore --\(wanted) or key add \(wanted)."
    )
  }

  /// Points out what the slots, taken together, leave open.
  func advise(on slots: [Slot]) {
    let bare = slots.filter { $0.kind == .file && !$0.requiresPresence }
    if let first = bare.first, bare.count < slots.count {
      let name = slots.count { $0.kind == .file } == 1 ? first.kind.name : first.id
      messages.warn(
        StoreError(
          .keyExposed, "The file slot opens the store without any secret, which defeats the others.",
          hint: "Remove it with: secstore key rm \(name)"))
    }
    if slots.count(where: { $0.kind == .tpm && $0.asksForSecret }) > 1 {
      messages.note(
        "A PIN is tried on each TPM slot in turn, and each miss counts towards the TPM's lockout.")
      messages.note("Keep one slot with a PIN: secstore key ls, then secstore key rm ID")
    }
    if slots.allSatisfy({ $0.kind == .keyring || $0.kind == .tpm || $0.requiresPresence }) {
      messages.note(
        "Every slot depends on this machine: if its keyring, TPM or reader is lost, so is the data.")
      messages.note("For a second way in: secstore key add passphrase")
    }
  }

  private func newPIN() throws -> Secret? {
    if arguments.has(.newPINFile) { return try newSecret("new TPM PIN", from: .newPINFile) }
    return arguments.has(.pin) || isGiven(.pinFile) ? try newSecret("new TPM PIN", from: .pinFile) : nil
  }

  private func isGiven(_ flag: Flag) -> Bool {
    (arguments.value(flag) ?? shell?.arguments.value(flag)) != nil
  }
}
