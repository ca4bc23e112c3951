import CSodium

/// An X25519 key pair for libsodium's sealed boxes: the public half seals, and only the private half opens.
package struct BoxKeyPair: Sendable {
  package static let keyLength: Int = 32
  /// An ephemeral public key and a Poly1305 tag.
  package static let overhead: Int = 48

  package let privateHalf: Secret
  package let publicHalf: Bytes

  package init(privateHalf: Secret) throws {
    self.privateHalf = try privateHalf.requiringKeyLength()
    var point = Bytes(repeating: 0, count: Self.keyLength)
    privateHalf.withUnsafeBytes { _ = crypto_scalarmult_base(&point, $0.start) }
    publicHalf = point
  }

  package static func random() throws -> BoxKeyPair { try BoxKeyPair(privateHalf: .random(count: keyLength)) }

  /// Nil if `publicHalf` is no usable public key.
  package static func seal(_ plaintext: Secret, to publicHalf: Bytes) -> Bytes? {
    guard publicHalf.count == keyLength else { return nil }
    var box = Bytes(repeating: 0, count: plaintext.count + overhead)
    let status = plaintext.withUnsafeBytes { crypto_box_seal(&box, $0.start, UInt64($0.count), publicHalf) }
    return status == 0 ? box : nil
  }

  /// Nil if the box was sealed to another pair, or altered.
  package func open(_ box: Bytes) throws -> Secret? {
    guard box.count >= Self.overhead else { return nil }
    var status: Int32 = -1
    let plaintext = try Secret(count: box.count - Self.overhead) { output in
      status = privateHalf.withUnsafeBytes {
        crypto_box_seal_open(output.start, box, UInt64(box.count), publicHalf, $0.start)
      }
    }
    return status == 0 ? plaintext : nil
  }
}
