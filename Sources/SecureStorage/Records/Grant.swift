import FoundationEssentials

/// A user's right to the shared records under a prefix: those that have no owner.
public struct Grant: Sendable, Hashable, Codable {
  /// What a grant allows.
  public struct Access: RawRepresentable, Sendable, Hashable, Codable {
    /// The stable name, `read` or `write`.
    public let rawValue: String

    /// Makes a value from its name. Any name but `write` allows only reading.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// Reading, listing, searching and history.
    public static let read: Self = Self(rawValue: "read")
    /// Also saving, deleting and erasing.
    public static let write: Self = Self(rawValue: "write")
  }

  /// What the keys start with, in NFC.
  public let prefix: String
  /// What the user may do. Where grants overlap, the one with the longest prefix decides.
  public let access: Access

  package init(prefix: String, access: Access) {
    self.prefix = prefix
    self.access = access
  }
}

extension Setting<[Grant]> {
  /// It has the user as its owner, so it goes when they do.
  package static func grants(of user: UUID) -> Self { Self("grants", owner: user) }
}
