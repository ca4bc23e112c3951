import CSodium

extension BoxKeyPair {
  /// Plain X25519 (RFC 7748). Nil if the other half is no usable public key, such as one of low order.
  package func sharedSecret(with other: Bytes) throws -> Secret? {
    guard other.count == Self.keyLength else { return nil }
    var status: Int32 = -1
    let shared = try Secret(count: Self.keyLength) { output in
      status = privateHalf.withUnsafeBytes { crypto_scalarmult(output.start, $0.start, other) }
    }
    return status == 0 ? shared : nil
  }
}
