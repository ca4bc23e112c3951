import CSodium

/// An Ed25519 key pair (RFC 8032).
package struct SigningKeyPair: Sendable {
  package static let keyLength: Int = 32
  package static let signatureLength: Int = 64

  package let publicHalf: Bytes
  /// libsodium's form: the seed, then the public half.
  private let privateHalf: Secret

  package init(seed: Secret) throws {
    var point = Bytes(repeating: 0, count: Self.keyLength)
    privateHalf = try seed.requiringKeyLength().withUnsafeBytes { seed in
      try Secret(count: 2 * Self.keyLength) { crypto_sign_ed25519_seed_keypair(&point, $0.start, seed.start) }
    }
    publicHalf = point
  }

  package func signature(of message: Bytes) -> Bytes {
    var signature = Bytes(repeating: 0, count: Self.signatureLength)
    privateHalf.withUnsafeBytes {
      _ = crypto_sign_ed25519_detached(&signature, nil, message, UInt64(message.count), $0.start)
    }
    return signature
  }

  package static func isSignature(_ signature: Bytes, of message: Bytes, by publicHalf: Bytes) -> Bool {
    Sodium.start()
    return signature.count == signatureLength && publicHalf.count == keyLength
      && crypto_sign_ed25519_verify_detached(signature, message, UInt64(message.count), publicHalf) == 0
  }
}
