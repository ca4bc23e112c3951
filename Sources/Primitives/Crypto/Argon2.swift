import CSodium

/// Argon2id, version 1.3, with one lane, at a cost that is known to be bearable.
package struct Argon2: Sendable, Equatable {
  package static let saltLength: Int = 16
  /// The memory and passes of RFC 9106's second recommendation.
  package static let standard: Argon2 = Argon2(checkedPasses: 3, memoryKiB: 64 << 10)
  /// The least that libsodium allows. For tests only.
  package static let cheapest: Argon2 = Argon2(checkedPasses: 1, memoryKiB: 8)

  package let passes: UInt32
  package let memoryKiB: UInt32

  /// Nil beyond 16 passes, 1 GiB of memory, or 4 GiB over all passes, so that no file can demand hours.
  package init?(passes: UInt32, memoryKiB: UInt32) {
    guard (1...16).contains(passes), (8...1 << 20).contains(memoryKiB), passes * memoryKiB <= 4 << 20 else {
      return nil
    }
    self.init(checkedPasses: passes, memoryKiB: memoryKiB)
  }

  private init(checkedPasses: UInt32, memoryKiB: UInt32) {
    self.passes = checkedPasses
    self.memoryKiB = memoryKiB
  }

  package func deriveKey(from passphrase: Secret, salt: Bytes) throws -> Secret {
    guard salt.count == Self.saltLength else {
      throw StoreError(.invalidArgument, "An Argon2 salt has 16 bytes.", hint: "Give one of that length.")
    }
    return try Secret(count: MasterKey.length) { key in
      // Argon2 keeps several 1 KiB blocks on the stack, deeper than the usual scrub reaches.
      let status = Sodium.scrubbing(stackBytes: 32 << 10) {
        passphrase.withUnsafeBytes { text in
          UnsafeRawPointer(text.start).withMemoryRebound(to: CChar.self, capacity: text.count) {
            crypto_pwhash(
              key.start, UInt64(key.count), $0, UInt64(text.count), salt, UInt64(passes),
              Int(memoryKiB) << 10, crypto_pwhash_ALG_ARGON2ID13)
          }
        }
      }
      guard status == 0 else {
        throw StoreError(
          .systemFailure,
          "Checking the passphrase needs \(memoryKiB >> 10) MiB of memory, which is not free.",
          hint: "Free some memory, or raise the process's memory limit.")
      }
    }
  }
}
