import Primitives

extension Age.Audience {
  func wrap(_ fileKey: Secret) throws -> [AgeHeader.Stanza] {
    func stanza(_ arguments: String..., key: ChaChaPolyKey) -> AgeHeader.Stanza {
      AgeHeader.Stanza(arguments: arguments, body: fileKey.withUnsafeBytes { key.seal($0, nonce: 0) })
    }
    switch self {
    case .passphrase(let passphrase, let workFactor):
      guard passphrase.count > 0 else {
        throw StoreError(.invalidArgument, "The passphrase is empty.", hint: "Give one of several words.")
      }
      let salt = Random.bytes(Age.saltLength)
      let key = try scryptKey(passphrase, salt: salt, workFactor: workFactor)
      return [stanza("scrypt", salt.unpaddedBase64, String(workFactor), key: key)]
    case .recipients(let recipients):
      guard !recipients.isEmpty else {
        throw StoreError(.invalidArgument, "There is no recipient.", hint: "Give at least one.")
      }
      return try recipients.map { recipient in
        let ephemeral = try BoxKeyPair.random()
        guard let shared = try ephemeral.sharedSecret(with: recipient) else { throw Age.badRecipient }
        let key = try x25519Key(shared, share: ephemeral.publicHalf, recipient: recipient)
        return stanza("X25519", ephemeral.publicHalf.unpaddedBase64, key: key)
      }
    }
  }
}

extension Age.Key {
  func unwrap(_ stanzas: [AgeHeader.Stanza], name: String) throws -> Secret {
    let scrypt = stanzas.first { $0.arguments.first == "scrypt" }
    // Beside another recipient, a passphrase would no longer show who made the file.
    guard scrypt == nil || stanzas.count == 1 else { throw Age.damaged(name) }
    func refusal(_ message: String, hint: String, remedies: [Remedy] = []) -> StoreError {
      StoreError(.wrongBackupSecret, message, hint: hint, remedies: remedies)
    }
    switch (self, scrypt) {
    case (.passphrase(let passphrase), let stanza?):
      if let fileKey = try stanza.open(withPassphrase: passphrase, name: name) { return fileKey }
      throw refusal("That passphrase does not open \(name).", hint: "Give the one that it was made with.")
    case (.identities(let identities), nil):
      for stanza in stanzas where stanza.arguments.first == "X25519" {
        for identity in identities {
          if let fileKey = try stanza.open(with: identity, name: name) { return fileKey }
        }
      }
      let kinds = stanzas.compactMap(\.arguments.first)
      if !kinds.contains("X25519"), kinds.contains(where: { $0.hasPrefix("ssh-") || $0.hasPrefix("mlkem") }) {
        throw refusal(
          "\(name) is encrypted only to SSH or post-quantum keys, which secstore cannot use.",
          hint: "Decrypt it with age, and encrypt it again to a key from age-keygen.")
      }
      throw refusal(
        "That identity does not open \(name).", hint: "Give the identity of one of its recipients.")
    case (.passphrase, nil):
      throw refusal(
        "\(name) is encrypted to recipients, not to a passphrase.",
        hint: "Give the identity of one of its recipients.", remedies: [.giveIdentity])
    case (.identities, _?):
      throw refusal(
        "\(name) is encrypted to a passphrase, not to recipients.", hint: "Give the backup's passphrase.",
        remedies: [.giveBackupPassphrase])
    }
  }
}

extension AgeHeader.Stanza {
  fileprivate func open(withPassphrase passphrase: Secret, name: String) throws -> Secret? {
    guard arguments.count == 3, hasKeyBody, let salt = Bytes(unpaddedBase64: arguments[1]),
      salt.count == Age.saltLength, let workFactor = Int(arguments[2]), workFactor > 0,
      String(workFactor) == arguments[2]
    else { throw Age.damaged(name) }
    guard workFactor <= Age.maximumWorkFactor else {
      throw StoreError(
        .limitExceeded,
        "\(name) asks for scrypt work factor \(workFactor); the limit is \(Age.maximumWorkFactor).",
        hint: "Use another copy of it, or encrypt it again with age.")
    }
    for spelling in try passphrase.spellings() {
      if let fileKey = try open(with: scryptKey(spelling, salt: salt, workFactor: workFactor)) {
        return fileKey
      }
    }
    return nil
  }

  fileprivate func open(with identity: BoxKeyPair, name: String) throws -> Secret? {
    guard arguments.count == 2, hasKeyBody, let share = Bytes(unpaddedBase64: arguments[1]),
      let shared = try identity.sharedSecret(with: share)
    else { throw Age.damaged(name) }
    return try open(with: x25519Key(shared, share: share, recipient: identity.publicHalf))
  }

  private var hasKeyBody: Bool { body.count == Age.fileKeyLength + ChaChaPolyKey.tagLength }

  private func open(with key: ChaChaPolyKey) throws -> Secret? {
    var isAuthentic = false
    let fileKey = try Secret(count: Age.fileKeyLength) { output in
      isAuthentic = body.withUnsafeBytes { key.open($0, nonce: 0, into: output) }
    }
    return isAuthentic ? fileKey : nil
  }
}

extension Secret {
  /// As given, composed and decomposed, since age does not normalise a passphrase.
  fileprivate func spellings() throws -> [Secret] {
    guard let text = nonASCIIText else { return [self] }
    let others = [text.nfc, text.nfd]
    return try [self] + others.map { try Secret($0) }.filter { !$0.matches(self) }
  }
}

private func scryptKey(_ passphrase: Secret, salt: Bytes, workFactor: Int) throws -> ChaChaPolyKey {
  let labelled = Bytes("age-encryption.org/v1/scrypt".utf8) + salt
  return try ChaChaPolyKey(Scrypt.deriveKey(from: passphrase, salt: labelled, workFactor: workFactor))
}

private func x25519Key(_ shared: Secret, share: Bytes, recipient: Bytes) throws -> ChaChaPolyKey {
  let label = Bytes("age-encryption.org/v1/X25519".utf8)
  return try ChaChaPolyKey(HKDF.derive(from: shared, salt: share + recipient, info: label))
}
