import CSodium

/// A ChaCha20-Poly1305 key (RFC 8439), for the age format. A box is `ciphertext | tag (16)`.
///
/// The nonce is a number that the caller must never use twice with one key.
package struct ChaChaPolyKey: Sendable {
  package static let tagLength: Int = 16

  private let secret: Secret

  package init(_ secret: Secret) throws { self.secret = try secret.requiringKeyLength() }

  package func seal(_ plaintext: UnsafeRawBufferPointer, nonce: UInt64) -> Bytes {
    Bytes(unsafeUninitializedCapacity: plaintext.count + Self.tagLength) { box, filled in
      secret.withUnsafeBytes { key in
        _ = crypto_aead_chacha20poly1305_ietf_encrypt(
          UnsafeMutableRawBufferPointer(box).start, nil, plaintext.start, UInt64(plaintext.count), nil, 0,
          nil,
          Self.bytes(of: nonce), key.start)
      }
      filled = plaintext.count + Self.tagLength
    }
  }

  /// False if the box is not authentic, or if `plaintext` does not have exactly the room for it.
  package func open(
    _ box: UnsafeRawBufferPointer, nonce: UInt64, into plaintext: UnsafeMutableRawBufferPointer
  )
    -> Bool
  {
    guard plaintext.count == box.count - Self.tagLength else { return false }
    return secret.withUnsafeBytes { key in
      crypto_aead_chacha20poly1305_ietf_decrypt(
        plaintext.start, nil, nil, box.start, UInt64(box.count), nil, 0, Self.bytes(of: nonce), key.start)
        == 0
    }
  }

  private static func bytes(of nonce: UInt64) -> Bytes {
    var bytes: Bytes = [0, 0, 0, 0]
    bytes.append(integer: nonce)
    return bytes
  }
}
