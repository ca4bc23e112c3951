import CSodium

/// libsodium's AES-GCM. It expands the key on the stack for each call.
struct SodiumAESGCM: AESGCM {
  /// Nil on a processor without AES instructions that this libsodium can use.
  init?() {
    Sodium.start()
    guard crypto_aead_aes256gcm_is_available() == 1 else { return nil }
  }

  func encrypt(
    _ text: UnsafeMutableRawBufferPointer, tag: UnsafeMutablePointer<UInt8>, with inputs: AESGCMInputs
  ) {
    crypto_aead_aes256gcm_encrypt_detached(
      text.start, tag, nil, text.start, UInt64(text.count), inputs.associatedData,
      UInt64(inputs.associatedData.count), nil, inputs.nonce, inputs.key)
  }

  func decrypt(
    _ ciphertext: UnsafeRawBufferPointer, tag: UnsafePointer<UInt8>, with inputs: AESGCMInputs,
    into plaintext: UnsafeMutablePointer<UInt8>
  ) -> Bool {
    crypto_aead_aes256gcm_decrypt_detached(
      plaintext, nil, ciphertext.start, UInt64(ciphertext.count), tag, inputs.associatedData,
      UInt64(inputs.associatedData.count), inputs.nonce, inputs.key) == 0
  }
}
