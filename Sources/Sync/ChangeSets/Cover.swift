/// The signed start of a change set's file. An age file follows it.
struct Cover {
  static let length: Int = magic.count + 89 + SigningKeyPair.signatureLength

  private static let magic: Bytes = Bytes("secstore-sync/1\n".utf8)

  /// A full change set holds the sender's whole state, so it needs none of the change sets before it.
  let isFull: Bool
  let number: UInt64
  let previous: Link
  let ciphertextLength: UInt64
  let ciphertextHash: Bytes

  func signed(with keys: DeviceKeys, in share: String) -> Bytes {
    fields + keys.signing.signature(of: Self.message(fields, from: keys.identity, in: share))
  }

  /// What the next change set names as the one before it.
  func link(from sender: DeviceIdentity, in share: String) -> Link {
    Link(number: number, hash: SHA256.hash(Self.message(fields, from: sender, in: share)).hex)
  }

  private var fields: Bytes {
    var bytes = Self.magic + [isFull ? 1 : 0]
    bytes.append(integer: number)
    bytes.append(integer: previous.number)
    bytes += Bytes(hex: previous.hash) ?? []
    bytes.append(integer: ciphertextLength)
    return bytes + ciphertextHash
  }

  /// The share and the sender are signed but not stored: the receiver knows whose it expects.
  private static func message(_ fields: Bytes, from sender: DeviceIdentity, in share: String) -> Bytes {
    fields + sender.keys + Bytes(share.utf8)
  }
}

extension Cover {
  /// Nil unless the sender signed these very bytes for this share.
  init?(verifying bytes: Bytes, from sender: DeviceIdentity, in share: String) {
    let fields = Bytes(bytes.dropLast(SigningKeyPair.signatureLength))
    guard bytes.count == Self.length, fields.starts(with: Self.magic),
      SigningKeyPair.isSignature(
        Bytes(bytes[fields.count...]), of: Self.message(fields, from: sender, in: share),
        by: sender.signingKey)
    else { return nil }
    var reader = ByteReader(Bytes(fields[Self.magic.count...]))
    do {
      self.init(
        isFull: try reader.integer(UInt8.self) == 1, number: try reader.integer(),
        previous: Link(number: try reader.integer(), hash: try reader.bytes(SHA256.length).hex),
        ciphertextLength: try reader.integer(), ciphertextHash: try reader.bytes(SHA256.length))
    } catch { return nil }
  }
}
