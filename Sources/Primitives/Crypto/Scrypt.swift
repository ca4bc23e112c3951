import CSodium

/// scrypt (RFC 7914) with r = 8 and p = 1, for the age format. It takes 2^workFactor KiB of memory.
package enum Scrypt {
  package static func deriveKey(from passphrase: Secret, salt: Bytes, workFactor: Int) throws -> Secret {
    try Secret(count: MasterKey.length) { key in
      let status = passphrase.withUnsafeBytes { text in
        crypto_pwhash_scryptsalsa208sha256_ll(
          text.start, text.count, salt, salt.count, 1 << workFactor, 8, 1, key.start, key.count)
      }
      guard status == 0 else {
        throw StoreError(
          .systemFailure, "The passphrase needs \((1 << workFactor) >> 10) MiB of memory, which is not free.",
          hint: "Free some memory, or raise the process's memory limit.")
      }
    }
  }
}
