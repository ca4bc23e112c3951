import CCrypt
import CSodium
import Glibc

/// bcrypt, from libxcrypt, made to read every byte of a password.
///
/// bcrypt stops at 72 bytes and at a NUL, so such a password is first replaced by its HMAC-SHA256 under
/// the salt's 22 characters, in base64. Any other password gives the hash that every bcrypt gives.
package enum Bcrypt {
  private static let longestPlainPassword: Int = 72
  /// `$2b$12$` and the salt.
  private static let settingLength: Int = 29
  private static let saltLength: Int = 22
  private static let hashLength: Int = 60

  /// The 60-character hash, under a fresh salt.
  package static func hash(_ password: Secret, cost: Int) throws -> String {
    try hash(password, setting: newSetting(cost: cost))
  }

  package static func verify(_ password: Secret, against hash: String) throws -> Bool {
    let computed = try self.hash(password, setting: hash)
    return Bytes(computed.utf8).withUnsafeBytes { computed in
      Bytes(hash.utf8).withUnsafeBytes { constantTimeEqual(computed, $0) }
    }
  }

  /// A hash that no known password matches, and that takes as long to check as a real one.
  package static func decoy(cost: Int) throws -> String {
    try newSetting(cost: cost) + String(repeating: ".", count: hashLength - settingLength)
  }

  private static func newSetting(cost: Int) throws -> String {
    let salt = Random.bytes(16).map(CChar.init(bitPattern:))
    var output = [CChar](repeating: 0, count: Int(CRYPT_GENSALT_OUTPUT_SIZE))
    return try output.withUnsafeMutableBufferPointer { output in
      guard (4...31).contains(cost),
        let setting = crypt_gensalt_rn(
          "$2b$", UInt(cost), salt, Int32(salt.count), output.baseAddress, Int32(output.count))
      else { throw failure }
      return String(cString: setting)
    }
  }

  private static func hash(_ password: Secret, setting: String) throws -> String {
    // libxcrypt would take another prefix for another, weaker, method.
    guard setting.hasPrefix("$2"), setting.utf8.count >= settingLength else { throw failure }
    let phrase = try phrase(for: password, salt: Bytes(setting.utf8.prefix(settingLength).suffix(saltLength)))
    var hash: String?
    // The work area holds the key schedule, so it is a secret too, and is wiped as one.
    _ = try Secret(count: MemoryLayout<crypt_data>.size) { area in
      hash = phrase.withUnsafeBytes { phrase in
        crypt_rn(phrase.bindMemory(to: CChar.self).baseAddress, setting, area.baseAddress, Int32(area.count))
          .map { String(cString: $0) }
      }
    }
    guard let hash, hash.utf8.count == hashLength else { throw failure }
    return hash
  }

  /// What bcrypt is given, with a closing NUL.
  private static func phrase(for password: Secret, salt: Bytes) throws -> Secret {
    try password.withUnsafeBytes { bytes in
      guard bytes.count > longestPlainPassword || bytes.contains(0) else {
        return try Secret(count: bytes.count + 1) { $0.copyMemory(from: bytes) }
      }
      let digest = try Secret(count: SHA256.length) { digest in
        salt.withUnsafeBytes { HMAC.sha256([bytes], key: $0, into: digest) }
      }
      let variant = sodium_base64_VARIANT_ORIGINAL
      return try Secret(count: sodium_base64_encoded_len(digest.count, variant)) { text in
        digest.withUnsafeBytes { _ = sodium_bin2base64(text.start, text.count, $0.start, $0.count, variant) }
      }
    }
  }

  private static var failure: StoreError {
    StoreError(
      .systemFailure, "libxcrypt could not compute a bcrypt hash.",
      hint: "Check that the system's libxcrypt was built with bcrypt.")
  }
}
