import FoundationEssentials

/// The user's id, the session's id and 32 random bytes, in hexadecimal. The store keeps only its hash.
struct SessionToken: Sendable {
  static let length: Int = 128

  let user: UUID
  let session: UUID
  let text: Secret

  init(user: UUID) throws {
    self.user = user
    session = UUID()
    text = try Secret(joining: [Secret(bytes: user.bytes + session.bytes), .random(count: 32)]).hexEncoded()
  }

  /// Nil unless the secret has a token's form. Blanks and line ends are dropped.
  init?(parsing secret: Secret) throws {
    text = try secret.compactMap { $0 <= 0x20 ? nil : $0 }
    guard text.count == Self.length, let bytes = try text.hexDecoded(),
      let user = bytes.withUnsafeBytes({ UUID(bytes: Bytes($0[0..<16])) }),
      let session = bytes.withUnsafeBytes({ UUID(bytes: Bytes($0[16..<32])) })
    else { return nil }
    (self.user, self.session) = (user, session)
  }

  var address: AccountAddress { .session(session, of: user) }
}

extension Secret {
  /// SHA-256 in hexadecimal. It suits a random secret only, and comparing two reveals nothing of either.
  var digest: String {
    withUnsafeBytes { bytes in
      var hasher = SHA256()
      hasher.update(bytes)
      return hasher.finish().hex
    }
  }
}
