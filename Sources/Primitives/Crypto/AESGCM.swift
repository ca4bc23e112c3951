import Synchronization

/// AES-256-GCM with a 12-byte nonce and a 16-byte tag. Every implementation gives the same bytes.
///
/// An implementation keeps nothing of a key after a call, so it may be called from any thread. Call it inside
/// `Secret.withUnsafeBytes`, which clears the stack and the registers afterwards.
protocol AESGCM: Sendable {
  /// Encrypts the text where it lies, and writes the tag.
  func encrypt(
    _ text: UnsafeMutableRawBufferPointer, tag: UnsafeMutablePointer<UInt8>, with inputs: AESGCMInputs)

  /// Writes as many bytes as the ciphertext has, over it if need be. If the tag is wrong, returns false and
  /// leaves no plain text.
  func decrypt(
    _ ciphertext: UnsafeRawBufferPointer, tag: UnsafePointer<UInt8>, with inputs: AESGCMInputs,
    into plaintext: UnsafeMutablePointer<UInt8>
  ) -> Bool
}

/// What encrypting and decrypting both need.
struct AESGCMInputs {
  let key: UnsafePointer<UInt8>
  let nonce: UnsafePointer<UInt8>
  let associatedData: Bytes
}

/// Picks the implementation for each box.
///
/// libsodium is ready at once, but needs AES instructions that it knows. OpenSSL runs anywhere and is up to
/// twice as fast, but takes about 1.5 ms to start. So a process starts it only when libsodium cannot serve, or
/// when it has had enough large boxes that OpenSSL would have saved that time.
final class CipherChoice: Sendable {
  /// Below this size, OpenSSL's cost for each call outweighs its speed.
  static let smallestBoxForOpenSSL: Int = 1024
  static let bytesBeforeOpenSSL: Int = 4 << 20

  static let shared: CipherChoice = CipherChoice(sodium: SodiumAESGCM()) { OpenSSLAESGCM.shared }

  private let sodium: (any AESGCM)?
  private let loadOpenSSL: @Sendable () -> (any AESGCM)?
  private let largeBoxBytes: Atomic<Int> = Atomic(0)

  init(sodium: (any AESGCM)?, loadOpenSSL: @escaping @Sendable () -> (any AESGCM)?) {
    self.sodium = sodium
    self.loadOpenSSL = loadOpenSSL
  }

  /// The implementation that serves unless a faster one does.
  func basic() throws -> any AESGCM {
    guard let cipher = sodium ?? loadOpenSSL() else {
      throw StoreError(
        .unsupportedProcessor,
        "libsodium has no AES-GCM for this processor, and OpenSSL's libcrypto could not be loaded instead.",
        hint: "Install OpenSSL 3. On Debian and Ubuntu, the package is libssl3 or libssl3t64.")
    }
    return cipher
  }

  /// OpenSSL, if it is there and worth using for a box of this size.
  func faster(forByteCount count: Int) -> (any AESGCM)? {
    guard count >= Self.smallestBoxForOpenSSL else { return nil }
    let isWorthStarting =
      largeBoxBytes.load(ordering: .relaxed) >= Self.bytesBeforeOpenSSL
      || largeBoxBytes.wrappingAdd(count, ordering: .relaxed).newValue >= Self.bytesBeforeOpenSSL
    return isWorthStarting ? loadOpenSSL() : nil
  }
}
