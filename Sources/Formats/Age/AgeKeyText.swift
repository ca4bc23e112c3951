import Primitives

// Keys as people hand them over. No error repeats the text, which may be a secret key.
extension Age {
  /// The public key in `age1…`.
  package static func recipient(_ text: String) throws -> Bytes {
    let bytes = Bytes(
      text.drop(while: \.isWhitespace).reversed().drop(while: \.isWhitespace).reversed().flatMap(\.utf8))
    if let key = try bytes.withUnsafeBytes({ try Bech32.key($0, prefix: "age") }) {
      return key.withUnsafeBytes(\.copied)
    }
    guard let kind = OtherKey(line: bytes) else { throw badRecipient }
    throw StoreError(
      .invalidArgument, "That is \(kind.rawValue), which secstore cannot encrypt to.", hint: badRecipient.hint
    )
  }

  /// The X25519 keys in a file as `age-keygen` writes it, which may also have been saved as UTF-16.
  /// Identities of other kinds are passed over.
  package static func identities(in file: Secret) throws -> [BoxKeyPair] {
    let text = try file.compactMap { $0 == 0x0D ? 0x0A : $0 == 0x0A || (0x21...0x7E).contains($0) ? $0 : nil }
    var keys: [BoxKeyPair] = []
    var passedOver: OtherKey?
    try text.withUnsafeBytes { bytes in
      var isInArmor = false
      for line in bytes.split(separator: 0x0A) where line.first != UInt8(ascii: "#") {
        if isInArmor {
          isInArmor = !line.starts(with: "-----END".utf8)
        } else if let key = try Bech32.key(UnsafeRawBufferPointer(rebasing: line), prefix: "age-secret-key-")
        {
          keys.append(try BoxKeyPair(privateHalf: key))
        } else if let kind = OtherKey(line: line), kind != .secret {
          passedOver = passedOver ?? kind
          isInArmor = line.starts(with: "-----BEGIN".utf8)
          // Without armor, an encrypted file runs to the end.
          if kind == .encrypted && !isInArmor { break }
        } else if try Bech32.key(UnsafeRawBufferPointer(rebasing: line), prefix: "age") != nil {
          passedOver = passedOver ?? .recipient
        } else {
          throw badIdentity
        }
      }
    }
    guard keys.isEmpty else { return keys }
    guard let passedOver else { throw badIdentity }
    throw StoreError(
      .invalidArgument, "The identity file holds \(passedOver.rawValue), which secstore cannot decrypt with.",
      hint: passedOver == .encrypted
        ? "Decrypt it with age -d, and pass the result through a pipe." : badIdentity.hint)
  }

  private static let badIdentity: StoreError = StoreError(
    .invalidArgument, "That is not an age identity file, or a key in it is mistyped.",
    hint: "Give the file that age-keygen wrote, with its AGE-SECRET-KEY-1… line.")
}

/// What may stand where an X25519 key of age's was expected.
private enum OtherKey: String {
  case ssh = "an SSH key"
  case postQuantum = "a post-quantum key"
  case plugin = "a plugin's key"
  case encrypted = "an encrypted identity"
  case secret = "a secret key"
  case recipient = "a public key"

  /// Blanks have been removed from an identity file's lines.
  private static let starts: [(String, OtherKey)] = [
    ("AGE-SECRET-KEY-PQ-1", .postQuantum), ("age1pq1", .postQuantum), ("age1tagpq1", .postQuantum),
    ("AGE-PLUGIN-", .plugin), ("AGE-SECRET-KEY-1", .secret), ("age-encryption.org/", .encrypted),
    ("-----BEGINAGE", .encrypted), ("-----BEGIN", .ssh), ("ssh-", .ssh), ("ecdsa-", .ssh), ("sk-", .ssh),
  ]

  init?(line: some Collection<UInt8>) {
    if let kind = Self.starts.first(where: { line.starts(with: $0.0.utf8) })?.1 {
      self = kind
    } else if line.starts(with: "age1".utf8), line.count > 62, line.dropFirst(4).contains(UInt8(ascii: "1")) {
      // A plugin's recipient has its name between two separators, and is longer than a plain one.
      self = .plugin
    } else {
      return nil
    }
  }
}
