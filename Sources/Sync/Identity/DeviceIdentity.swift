/// A device's public keys, for checking what it signs and for encrypting to it. It holds no secret.
public struct DeviceIdentity: Hashable, Sendable, Codable, CustomStringConvertible {
  private static let prefix: String = "secstore1"
  private static let checksumLength: Int = 4

  /// The Ed25519 key, then the X25519 key.
  let keys: Bytes
  /// The short name by which messages and conflicts refer to the device: 16 hexadecimal digits.
  public let id: String

  init(keys: Bytes) {
    self.keys = keys
    id = Bytes(SHA256.hash(keys).prefix(8)).hex
  }

  /// Reads the line that ``description`` gives. White space and letter case do not matter, and a
  /// mistyped line is refused.
  public init(_ text: String) throws {
    let spelling = String(String.UnicodeScalarView(text.unicodeScalars.filter { !$0.isBlank })).lowercased()
    let bytes = Bytes(hex: spelling.dropFirst(Self.prefix.count)) ?? []
    self.init(keys: Bytes(bytes.dropLast(Self.checksumLength)))
    guard keys.count == SigningKeyPair.keyLength + BoxKeyPair.keyLength, description == spelling,
      try BoxKeyPair.random().sharedSecret(with: receivingKey) != nil
    else {
      throw StoreError(
        .invalidArgument, "That is not a device's identity, or it is mistyped or cut short.",
        hint: "Give that device's whole identity, which starts with secstore1.", remedies: [.showIdentity])
    }
  }

  /// Decodes the line as a string.
  public init(from decoder: any Decoder) throws { try self.init(String(from: decoder)) }

  /// Encodes the line as a string.
  public func encode(to encoder: any Encoder) throws { try description.encode(to: encoder) }

  /// One line, to hand to the owner of another device by a way that nobody can alter.
  public var description: String { Self.prefix + (keys + SHA256.hash(keys).suffix(Self.checksumLength)).hex }

  var signingKey: Bytes { Bytes(keys.prefix(SigningKeyPair.keyLength)) }
  var receivingKey: Bytes { Bytes(keys.suffix(BoxKeyPair.keyLength)) }
}

extension Unicode.Scalar {
  /// What a mail program or an editor adds to a long line: breaks, spaces and a byte order mark.
  fileprivate var isBlank: Bool { properties.isWhitespace || self == "\u{FEFF}" }
}

/// This device's private keys. They live in protected memory, and only for the length of a call.
struct DeviceKeys {
  let signing: SigningKeyPair
  let receiving: BoxKeyPair
  let identity: DeviceIdentity

  init(seed: Secret) throws {
    func derive(_ purpose: String) throws -> Secret {
      try HKDF.derive(from: seed, salt: [], info: Bytes("secstore/1/sync/\(purpose)".utf8))
    }
    signing = try SigningKeyPair(seed: derive("signing"))
    receiving = try BoxKeyPair(privateHalf: derive("receiving"))
    identity = DeviceIdentity(keys: signing.publicHalf + receiving.publicHalf)
  }
}
