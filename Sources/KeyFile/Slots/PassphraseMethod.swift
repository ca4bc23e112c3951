import Primitives

/// Seals the private half with AES-256-GCM, under a key that Argon2id derives from the passphrase.
struct PassphraseMethod: SlotMethod {
  struct Wrapped {
    let cost: Argon2
    let salt: Bytes
    let box: Bytes

    init(_ wrapped: Secret) throws {
      var reader = SecretReader(wrapped)
      guard let cost = Argon2(passes: try reader.integer(), memoryKiB: try reader.integer()) else {
        throw KeyFileDefect.absurdCost
      }
      self.cost = cost
      salt = try reader.bytes(Argon2.saltLength)
      box = try reader.bytes(BoxKeyPair.keyLength + SealingKey.overhead)
      guard reader.isAtEnd else { throw KeyFileDefect.altered }
    }
  }

  let kind: Slot.Kind = .passphrase
  /// For new slots. An existing slot states its own.
  let cost: Argon2

  func wrap(_ privateHalf: Secret, for slot: Slot, access: SlotAccess) throws -> Secret {
    let passphrase = try access.passphrase()
    guard passphrase.count > 0 else {
      throw StoreError(.invalidArgument, "The passphrase is empty.", hint: "Choose one of several words.")
    }
    let salt = Random.bytes(Argon2.saltLength)
    let key = try SealingKey(cost.deriveKey(from: passphrase, salt: salt))
    var fields = Bytes()
    fields.append(integer: cost.passes)
    fields.append(integer: cost.memoryKiB)
    return try Secret(bytes: fields + salt + key.seal(privateHalf, associatedData: []))
  }

  func unwrap(_ stored: StoredSlot, access: SlotAccess) throws -> Secret {
    let wrapped = try Wrapped(stored.wrapped)
    let key = try SealingKey(wrapped.cost.deriveKey(from: access.passphrase(), salt: wrapped.salt))
    guard let privateHalf = try key.openSecret(wrapped.box, associatedData: []) else {
      throw StoreError(
        .wrongPassphrase, "Wrong passphrase: it does not open this store's key.",
        hint: "Check the keyboard layout and Caps Lock. Spaces count, even at the end.")
    }
    return privateHalf
  }
}
