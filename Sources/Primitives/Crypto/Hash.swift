import CSodium

/// SHA-256, whole or in pieces.
package struct SHA256 {
  package static let length: Int = 32

  private var state: crypto_hash_sha256_state = crypto_hash_sha256_state()

  package init() { crypto_hash_sha256_init(&state) }

  package mutating func update(_ bytes: UnsafeRawBufferPointer) {
    crypto_hash_sha256_update(&state, bytes.start, UInt64(bytes.count))
  }

  package mutating func update(_ bytes: Bytes) { bytes.withUnsafeBytes { update($0) } }

  package func finish() -> Bytes {
    var final = state
    var digest = Bytes(repeating: 0, count: Self.length)
    crypto_hash_sha256_final(&final, &digest)
    return digest
  }

  /// The digest of the parts, one after another.
  package static func hash(_ parts: Bytes...) -> Bytes {
    var hasher = SHA256()
    for part in parts { hasher.update(part) }
    return hasher.finish()
  }
}

package enum HMAC {
  package static func sha256(_ message: Bytes, key: Secret) -> Bytes {
    var code = Bytes(repeating: 0, count: SHA256.length)
    key.withUnsafeBytes { key in
      message.withUnsafeBytes { message in
        code.withUnsafeMutableBytes { sha256([message], key: key, into: $0) }
      }
    }
    return code
  }

  /// Writes 32 bytes. Call it inside `Secret.withUnsafeBytes`, which clears the stack afterwards.
  package static func sha256(
    _ parts: [UnsafeRawBufferPointer], key: UnsafeRawBufferPointer, into code: UnsafeMutableRawBufferPointer
  ) {
    var state = crypto_auth_hmacsha256_state()
    crypto_auth_hmacsha256_init(&state, key.start, key.count)
    for part in parts { crypto_auth_hmacsha256_update(&state, part.start, UInt64(part.count)) }
    crypto_auth_hmacsha256_final(&state, code.start)
    withUnsafeMutableBytes(of: &state) { $0.wipe() }
  }
}

/// HKDF-SHA256 (RFC 5869), built on HMAC because libsodium 1.0.18 has none.
package enum HKDF {
  package static func derive(from material: Secret, salt: Bytes, info: Bytes, count: Int = 32) throws
    -> Secret
  {
    guard (1...255 * SHA256.length).contains(count) else {
      throw StoreError(
        .invalidArgument, "HKDF gives 1 to 8,160 bytes.", hint: "Ask for a length in that range.")
    }
    let extracted = try Secret(count: SHA256.length) { output in
      material.withUnsafeBytes { material in
        salt.withUnsafeBytes { HMAC.sha256([material], key: $0, into: output) }
      }
    }
    let blocks = (count + SHA256.length - 1) / SHA256.length
    let expanded = try Secret(count: blocks * SHA256.length) { output in
      extracted.withUnsafeBytes { key in
        var previous = UnsafeRawBufferPointer(start: nil, count: 0)
        for index in 0..<blocks {
          let block = UnsafeMutableRawBufferPointer(rebasing: output[(index * SHA256.length)...].prefix(32))
          (info + [UInt8(index + 1)]).withUnsafeBytes { HMAC.sha256([previous, $0], key: key, into: block) }
          previous = UnsafeRawBufferPointer(block)
        }
      }
    }
    if expanded.count == count { return expanded }
    return try expanded.slice(0..<count)
  }
}

/// SipHash-2-4 under a key that need not be secret. It tells accidents apart; it does not authenticate.
package struct Checksum: Sendable {
  private let key: Bytes

  package init(salt: Bytes) { key = Bytes(SHA256.hash(salt).prefix(16)) }

  package func of(_ bytes: UnsafeRawBufferPointer) -> UInt64 {
    var sum: UInt64 = 0
    withUnsafeMutableBytes(of: &sum) { _ = crypto_shorthash($0.start, bytes.start, UInt64(bytes.count), key) }
    return UInt64(bigEndian: sum)
  }

  package func appended(to bytes: Bytes) -> Bytes {
    var result = bytes
    result.append(integer: bytes.withUnsafeBytes(of))
    return result
  }

  /// What `appended(to:)` was given, or nil if the bytes have changed since.
  package func removed(from bytes: Bytes) -> Bytes? {
    let content = Bytes(bytes.dropLast(8))
    return appended(to: content) == bytes ? content : nil
  }
}
