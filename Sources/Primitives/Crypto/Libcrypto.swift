/// The calls of OpenSSL 3's libcrypto that AES-GCM needs. The library is loaded at run time, so that building
/// needs no OpenSSL, and it is never unloaded.
struct Libcrypto: @unchecked Sendable {
  typealias Input = UnsafePointer<UInt8>
  typealias Output = UnsafeMutablePointer<UInt8>

  /// `EVP_CTRL_AEAD_GET_TAG` and `EVP_CTRL_AEAD_SET_TAG`.
  static let getTag: Int32 = 0x10
  static let setTag: Int32 = 0x11
  /// `OPENSSL_INIT_NO_ATEXIT`.
  private static let noCleanupAtExit: UInt64 = 0x80000

  let newContext: @convention(c) () -> OpaquePointer?
  let freeContext: @convention(c) (OpaquePointer) -> Void
  let begin:
    @convention(c) (
      _ context: OpaquePointer, _ cipher: OpaquePointer, _ key: Input, _ nonce: Input, _ encrypts: Int32,
      _ parameters: OpaquePointer?
    ) -> Int32
  let update: @convention(c) (OpaquePointer, Output?, UnsafeMutablePointer<Int32>, Input, Int32) -> Int32
  let finish: @convention(c) (OpaquePointer, Output, UnsafeMutablePointer<Int32>) -> Int32
  let control: @convention(c) (OpaquePointer, Int32, Int32, UnsafeMutableRawPointer) -> Int32
  /// Looked up once, since a look-up takes longer than encrypting a record.
  let aes256GCM: OpaquePointer

  private struct Unavailable: Error {}

  init() throws {
    let library = try SystemLibrary("libcrypto.so.3", debianPackage: "libssl3", purpose: "OpenSSL's AES-GCM")
    newContext = try library.function("EVP_CIPHER_CTX_new")
    freeContext = try library.function("EVP_CIPHER_CTX_free")
    begin = try library.function("EVP_CipherInit_ex2")
    update = try library.function("EVP_CipherUpdate")
    finish = try library.function("EVP_CipherFinal_ex")
    control = try library.function("EVP_CIPHER_CTX_ctrl")

    let start: @convention(c) (UInt64, OpaquePointer?) -> Int32 = try library.function("OPENSSL_init_crypto")
    let newLibraryContext: @convention(c) () -> OpaquePointer? = try library.function("OSSL_LIB_CTX_new")
    let fetch: @convention(c) (OpaquePointer, UnsafePointer<CChar>, UnsafePointer<CChar>?) -> OpaquePointer? =
      try library.function("EVP_CIPHER_fetch")
    // Other threads may still be encrypting when the program exits. A library context of our own keeps the
    // providers that the program or the system has configured apart from ours.
    guard start(Self.noCleanupAtExit, nil) == 1, let libraryContext = newLibraryContext(),
      let cipher = fetch(libraryContext, "AES-256-GCM", nil)
    else { throw Unavailable() }
    aes256GCM = cipher
  }
}
