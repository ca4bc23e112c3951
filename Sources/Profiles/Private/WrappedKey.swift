import FoundationEssentials

/// One key of a user's private records, encrypted under a password or a recovery code.
///
/// Each is an entity of its own, `KEY-ID/RANDOM`, that is never overwritten. So sync has no conflict to drop one
/// in, even if two devices each make a key or change the password.
struct WrappedKey: Codable, Sendable {
  enum Guard: String, Codable {
    case password, recovery
  }

  /// With its place in the store.
  struct Stored: Sendable {
    let address: Address
    let keyID: Bytes
    let wrapped: WrappedKey
  }

  let by: Guard
  /// Argon2id's cost, for a password.
  private let passes: UInt32?
  private let memoryKiB: UInt32?
  private let salt: Data
  private var box: Data = Data()

  /// A password must be in NFKC, and a code as `RecoveryCode` normalises it.
  init(_ key: Secret, id: Bytes, of user: UUID, by: Guard, _ secret: Secret, cost: Argon2) throws {
    self.by = by
    (passes, memoryKiB) = by == .password ? (cost.passes, cost.memoryKiB) : (nil, nil)
    salt = Data(Random.bytes(Argon2.saltLength))
    box = Data(try wrappingKey(from: secret).seal(key, associatedData: user.bytes + id))
  }

  /// Nil if it is the wrong secret.
  func open(id: Bytes, of user: UUID, with secret: Secret) throws -> Secret? {
    try wrappingKey(from: secret).openSecret(Bytes(box), associatedData: user.bytes + id)
  }

  private func wrappingKey(from secret: Secret) throws -> SealingKey {
    guard by == .password else {
      return try SealingKey(
        HKDF.derive(from: secret, salt: Bytes(salt), info: Bytes("secstore/2/private/recovery".utf8)))
    }
    guard let passes, let memoryKiB, let cost = Argon2(passes: passes, memoryKiB: memoryKiB) else {
      throw StoreError.unknownAccountForm
    }
    return try SealingKey(cost.deriveKey(from: secret, salt: Bytes(salt)))
  }
}
