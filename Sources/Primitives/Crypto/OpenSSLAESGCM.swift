/// OpenSSL's AES-GCM.
///
/// Each call has a context of its own, which OpenSSL wipes when it is freed. Keeping one for each key would
/// save 0.2 µs a call, but would leave the expanded key outside guarded memory, and need a lock.
final class OpenSSLAESGCM: AESGCM {
  /// Loads libcrypto on first use. Nil if it is missing or does not work.
  static let shared: OpenSSLAESGCM? = OpenSSLAESGCM()

  /// OpenSSL counts bytes in an `int`.
  private static let largestUpdate: Int = 1 << 24
  private static let tagLength: Int32 = Int32(SealingKey.tagLength)

  private let library: Libcrypto

  private init?() {
    guard let library = try? Libcrypto() else { return nil }
    self.library = library
    guard givesTheKnownAnswer() else { return nil }
  }

  func encrypt(
    _ text: UnsafeMutableRawBufferPointer, tag: UnsafeMutablePointer<UInt8>, with inputs: AESGCMInputs
  ) {
    requireMemory(tryEncrypting(text, tag: tag, with: inputs))
  }

  func decrypt(
    _ ciphertext: UnsafeRawBufferPointer, tag: UnsafePointer<UInt8>, with inputs: AESGCMInputs,
    into plaintext: UnsafeMutablePointer<UInt8>
  ) -> Bool {
    var isAuthentic = false
    let didRun = withContext(inputs, encrypts: false) { context in
      guard update(context, with: ciphertext, into: plaintext),
        library.control(context, Libcrypto.setTag, Self.tagLength, UnsafeMutablePointer(mutating: tag)) == 1
      else { return false }
      var written: Int32 = 0
      isAuthentic = library.finish(context, plaintext, &written) == 1
      return true
    }
    requireMemory(didRun)
    // OpenSSL decrypts before it checks the tag.
    if !isAuthentic { UnsafeMutableRawBufferPointer(start: plaintext, count: ciphertext.count).wipe() }
    return isAuthentic
  }

  private func tryEncrypting(
    _ text: UnsafeMutableRawBufferPointer, tag: UnsafeMutablePointer<UInt8>, with inputs: AESGCMInputs
  ) -> Bool {
    withContext(inputs, encrypts: true) { context in
      var written: Int32 = 0
      return update(context, with: UnsafeRawBufferPointer(text), into: text.start)
        && library.finish(context, text.start, &written) == 1
        && library.control(context, Libcrypto.getTag, Self.tagLength, tag) == 1
    }
  }

  private func withContext(_ inputs: AESGCMInputs, encrypts: Bool, _ body: (OpaquePointer) -> Bool) -> Bool {
    guard let context = library.newContext() else { return false }
    defer { library.freeContext(context) }
    return library.begin(context, library.aes256GCM, inputs.key, inputs.nonce, encrypts ? 1 : 0, nil) == 1
      && inputs.associatedData.withUnsafeBytes { update(context, with: $0, into: nil) }
      && body(context)
  }

  /// Without an output, the input is associated data.
  private func update(
    _ context: OpaquePointer, with input: UnsafeRawBufferPointer, into output: Libcrypto.Output?
  )
    -> Bool
  {
    for offset in stride(from: 0, to: input.count, by: Self.largestUpdate) {
      let count = Int32(min(Self.largestUpdate, input.count - offset))
      var written: Int32 = 0
      guard library.update(context, output?.advanced(by: offset), &written, input.start + offset, count) == 1
      else { return false }
    }
    return true
  }

  /// Test case 14 of the GCM specification, whose key, nonce and one block of text are all zero.
  private func givesTheKnownAnswer() -> Bool {
    var box = Bytes(repeating: 0, count: 32)
    let didRun = Bytes(repeating: 0, count: 32).withUnsafeBytes { zeros in
      box.withUnsafeMutableBytes { box in
        tryEncrypting(
          UnsafeMutableRawBufferPointer(rebasing: box[..<16]), tag: box.start + 16,
          with: AESGCMInputs(key: zeros.start, nonce: zeros.start, associatedData: []))
      }
    }
    return didRun && box.hex == "cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919"
  }

  /// After the known answer, a call fails only if `malloc` does, which ends a Swift program anywhere else too.
  /// Going on would store plain text, or report an intact file as damaged.
  private func requireMemory(_ didRun: Bool) { precondition(didRun, "OpenSSL ran out of memory.") }
}
