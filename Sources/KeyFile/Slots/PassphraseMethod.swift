import Primitives

/// Derives the wrapping key from a passphrase, with Argon2id.
struct PassphraseMethod: WrappingKeyMethod {
  let kind: Slot.Kind = .passphrase
  /// For new slots. An existing slot states its own.
  let cost: Argon2

  var mismatch: StoreError {
    StoreError(
      .wrongPassphrase, "Wrong passphrase: it does not open this store's key.",
      hint: "Check the keyboard layout and Caps Lock. Spaces count, even at the end.")
  }

  static func decode(_ parameters: Bytes) throws -> (cost: Argon2, salt: Bytes) {
    guard parameters.count == 8 + Argon2.saltLength else { throw KeyFileDefect.altered }
    var reader = ByteReader(parameters)
    guard let cost = Argon2(passes: try reader.integer(), memoryKiB: try reader.integer()) else {
      throw KeyFileDefect.absurdCost
    }
    return (cost, try reader.bytes(Argon2.saltLength))
  }

  func makeKey(for slot: Slot, access: SlotAccess) throws -> (key: Secret, parameters: Bytes) {
    guard try access.passphrase().count > 0 else {
      throw StoreError(.invalidArgument, "The passphrase is empty.", hint: "Choose one of several words.")
    }
    try access.passphrase().shortPassphraseWarning.map(access.context.warn)
    var parameters = Bytes()
    parameters.append(integer: cost.passes)
    parameters.append(integer: cost.memoryKiB)
    parameters += Random.bytes(Argon2.saltLength)
    return (try recoverKey(from: parameters, for: slot, access: access), parameters)
  }

  func recoverKey(from parameters: Bytes, for slot: Slot, access: SlotAccess) throws -> Secret {
    let (cost, salt) = try Self.decode(parameters)
    return try cost.deriveKey(from: access.passphrase(), salt: salt)
  }
}

extension Secret {
  private static let advisedPassphraseLength: Int = 12

  /// For a new passphrase, which a thief can guess at without limit.
  package var shortPassphraseWarning: StoreError? {
    guard (1..<Self.advisedPassphraseLength).contains(nonASCIIText?.count ?? count) else { return nil }
    return StoreError(
      .weakPassphrase,
      "The passphrase has fewer than \(Self.advisedPassphraseLength) characters, so whoever gets the file may guess it.",
      hint: "A safer one has five or more random words.")
  }
}
