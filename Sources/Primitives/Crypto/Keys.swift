/// One generation of a store's master key. It only derives other keys, and never seals anything itself.
package struct MasterKey: Sendable {
  package static let length: Int = 32

  package let secret: Secret

  package init(_ secret: Secret) throws { self.secret = try secret.requiringKeyLength() }

  package static func random() throws -> MasterKey { try MasterKey(.random(count: length)) }

  package func sealingKey(salt: Bytes, info: String) throws -> SealingKey {
    try SealingKey(HKDF.derive(from: secret, salt: salt, info: Bytes(info.utf8)))
  }
}

/// An AES-256-GCM key. A sealed box is `nonce (12) | ciphertext | tag (16)`.
package struct SealingKey: Sendable {
  package static let nonceLength: Int = 12
  package static let tagLength: Int = 16
  package static let overhead: Int = nonceLength + tagLength

  private let secret: Secret
  private let choice: CipherChoice
  private let basicCipher: any AESGCM

  package init(_ secret: Secret) throws { try self.init(secret, choice: .shared) }

  init(_ secret: Secret, choice: CipherChoice) throws {
    self.choice = choice
    basicCipher = try choice.basic()
    self.secret = try secret.requiringKeyLength()
  }

  package func seal(_ plaintext: Bytes, associatedData: Bytes) -> Bytes {
    seal(count: plaintext.count, associatedData: associatedData) { $0.copyBytes(from: plaintext) }
  }

  /// Lets `fill` write all `count` bytes of plain text where they are then encrypted, which saves a copy.
  /// `label` is put before the box as it is.
  package func seal(
    count: Int, associatedData: Bytes, after label: Bytes = [], fill: (UnsafeMutableRawBufferPointer) -> Void
  ) -> Bytes {
    seal(count: count, associatedData: associatedData, after: label, nonce: Random.fill, fill: fill)
  }

  /// Only the published test vectors choose their own nonce.
  func seal(
    count: Int, associatedData: Bytes, after label: Bytes = [],
    nonce: (UnsafeMutableRawBufferPointer) -> Void,
    fill: (UnsafeMutableRawBufferPointer) -> Void
  ) -> Bytes {
    let cipher = cipher(forByteCount: count)
    return Bytes(unsafeUninitializedCapacity: label.count + count + Self.overhead) { buffer, filled in
      let box = UnsafeMutableRawBufferPointer(buffer).start + buffer.initialize(fromContentsOf: label)
      let text = box + Self.nonceLength
      nonce(UnsafeMutableRawBufferPointer(start: box, count: Self.nonceLength))
      fill(UnsafeMutableRawBufferPointer(start: text, count: count))
      secret.withUnsafeBytes { key in
        cipher.encrypt(
          UnsafeMutableRawBufferPointer(start: text, count: count), tag: text + count,
          with: AESGCMInputs(key: key.start, nonce: box, associatedData: associatedData))
      }
      filled = label.count + count + Self.overhead
    }
  }

  /// Nil if the box was not sealed under this key with this associated data, or was altered.
  package func open(_ box: Bytes, associatedData: Bytes) -> Bytes? {
    guard box.count >= Self.overhead else { return nil }
    var isAuthentic = false
    let plaintext = Bytes(unsafeUninitializedCapacity: box.count - Self.overhead) { buffer, filled in
      let output = UnsafeMutableRawBufferPointer(buffer)
      isAuthentic = box.withUnsafeBytes { open($0, associatedData: associatedData, into: output) }
      filled = isAuthentic ? box.count - Self.overhead : 0
    }
    return isAuthentic ? plaintext : nil
  }

  /// Decrypts the box where it lies, which saves a second buffer of its size.
  package func open(reusing box: consuming Bytes, associatedData: Bytes) -> ArraySlice<UInt8>? {
    guard box.count >= Self.overhead else { return nil }
    let text = Self.nonceLength..<box.count - Self.tagLength
    let isAuthentic = box.withUnsafeMutableBytes { box in
      open(UnsafeRawBufferPointer(box), associatedData: associatedData, into: .init(rebasing: box[text]))
    }
    return isAuthentic ? box[text] : nil
  }

  package func seal(_ plaintext: Secret, associatedData: Bytes) -> Bytes {
    seal(count: plaintext.count, associatedData: associatedData) { text in
      plaintext.withUnsafeBytes { text.copyMemory(from: $0) }
    }
  }

  /// Opens straight into guarded memory.
  package func openSecret(_ box: Bytes, associatedData: Bytes) throws -> Secret? {
    guard box.count >= Self.overhead else { return nil }
    var isAuthentic = false
    let plaintext = try Secret(count: box.count - Self.overhead) { output in
      isAuthentic = box.withUnsafeBytes { open($0, associatedData: associatedData, into: output) }
    }
    return isAuthentic ? plaintext : nil
  }

  private func open(
    _ box: UnsafeRawBufferPointer, associatedData: Bytes, into output: UnsafeMutableRawBufferPointer
  ) -> Bool {
    let (count, text) = (box.count - Self.overhead, box.start + Self.nonceLength)
    let cipher = cipher(forByteCount: count)
    return secret.withUnsafeBytes { key in
      cipher.decrypt(
        UnsafeRawBufferPointer(start: text, count: count), tag: text + count,
        with: AESGCMInputs(key: key.start, nonce: box.start, associatedData: associatedData),
        into: output.start)
    }
  }

  private func cipher(forByteCount count: Int) -> any AESGCM {
    choice.faster(forByteCount: count) ?? basicCipher
  }
}

extension Secret {
  func requiringKeyLength() throws -> Secret {
    guard count == MasterKey.length else {
      throw StoreError(.invalidArgument, "A key has 32 bytes, not \(count).", hint: "Give a 256-bit key.")
    }
    return self
  }
}
