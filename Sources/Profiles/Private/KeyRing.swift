import FoundationEssentials

/// All the wrapped keys of one user, as they were at one moment. Opening and wrapping are slow on purpose, so they
/// are done before a transaction, and only stored inside it.
struct KeyRing {
  /// Inner keys by their id.
  typealias Keys = [Bytes: Secret]
  typealias Wrappings = [(keyID: Bytes, wrapped: WrappedKey)]

  let user: UUID
  private let stored: [WrappedKey.Stored]

  init(of user: UUID, in source: some EntitySource) throws {
    self.user = user
    stored = try Self.entities(of: user, in: source.catalog).map { entity in
      guard let id = Bytes(hex: entity.address.key.prefix { $0 != "/" }), id.count == PrivateKeys.idLength
      else {
        throw StoreError.unknownAccountForm
      }
      return WrappedKey.Stored(
        address: entity.address, keyID: id, wrapped: try source.load(WrappedKey.self, from: entity))
    }
  }

  static func entities(of user: UUID, in catalog: Catalog) throws -> [Entity] {
    try catalog.entities(under: Address(Keyspaces.privateKey, owner: user, key: "")).take()
  }

  var isEmpty: Bool { stored.isEmpty }
  var keyCount: Int { Set(stored.map(\.keyID)).count }

  /// The keys that a password or a code opens; none if it is wrong.
  func open(by guard: WrappedKey.Guard, _ secret: Secret) throws -> Keys {
    let spellings =
      try `guard` == .password
      ? secret.normalizedSpellings() : [RecoveryCode.normalized(secret)].compactMap { $0 }
    var keys: Keys = [:]
    for key in stored where key.wrapped.by == `guard` {
      for spelling in spellings where keys[key.keyID] == nil {
        keys[key.keyID] = try key.wrapped.open(id: key.keyID, of: user, with: spelling)
      }
    }
    return keys
  }

  func wrap(_ keys: Keys, by guard: WrappedKey.Guard, _ secret: Secret, cost: Argon2) throws -> Wrappings {
    try keys.map {
      ($0.key, try WrappedKey($0.value, id: $0.key, of: user, by: `guard`, secret.normalized(), cost: cost))
    }
  }

  /// Stores wrappings in the place of those of the same key and guard, which are erased. The caller then finishes
  /// the erasure.
  func store(_ wrappings: Wrappings, in tables: AccountTables) throws {
    guard try Self.entities(of: user, in: tables.catalog).map(\.address) == stored.map(\.address) else {
      throw StoreError(
        .revisionConflict, "The keys of the user's private records have changed meanwhile.",
        hint: "Nothing was changed. Try again.")
    }
    for (id, wrapped) in wrappings {
      try tables.transaction.requireFormat2()
      for old in stored where old.keyID == id && old.wrapped.by == wrapped.by {
        try tables.transaction.erase(old.address)
      }
      let address = Address(Keyspaces.privateKey, owner: user, key: "\(id.hex)/\(Random.bytes(8).hex)")
      try tables.save(wrapped, at: AccountAddress(address))
    }
  }
}

extension AccountStore {
  func keyRing(of user: UUID) throws -> KeyRing {
    try watchingForDamage(to: user) { try look { try KeyRing(of: user, in: $0) } }
  }

  /// After `KeyRing.store`. The change itself has succeeded, whatever happens here.
  func removeOldWrappings(_ wrappings: KeyRing.Wrappings) {
    guard !wrappings.isEmpty else { return }
    database.warnIfFails(
      "The private records' key is still in the store under its earlier secret too.", database.finishErasure)
  }
}
