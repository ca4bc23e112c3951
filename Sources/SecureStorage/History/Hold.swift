import FoundationEssentials

/// A legal hold. What it covers cannot be deleted, erased or destroyed, and keeps every version that is overwritten.
public struct Hold: Sendable, Equatable, Codable {
  /// What it is known by: up to 128 bytes.
  public let name: String
  /// It covers the records whose keys start with this.
  public private(set) var prefix: String?
  /// It covers the records with these keys.
  public private(set) var keys: Set<String>
  /// With a user, it covers only theirs: all of them, if there is neither a prefix nor a key.
  public let user: UUID?
  /// When it ends by itself; nil if only releasing it does.
  public let until: Date?

  /// Makes a hold; each parameter sets the property of its name. Without `user` it covers every owner's records.
  public init(
    _ name: String, prefix: String? = nil, keys: Set<String> = [], user: UUID? = nil, until: Date? = nil
  ) {
    self.name = name
    self.prefix = prefix
    self.keys = keys
    self.user = user
    self.until = until
  }

  static func setting(named name: String) -> Setting<Hold> { Setting("hold/" + name) }

  func covers(_ record: Address) -> Bool {
    if let user, record.owner != user, record.owner != PrivateOwner.id(of: user) { return false }
    guard prefix != nil || !keys.isEmpty else { return true }
    return keys.contains(record.key) || prefix.map { record.key.utf8.starts(with: $0.utf8) } == true
  }

  fileprivate func checked(at now: Date) throws -> Hold {
    guard (1...128).contains(name.utf8.count), (try? RecordKey.normalized(name)) == name else {
      throw StoreError(
        .invalidArgument, "A hold's name has 1 to 128 bytes, and no control character.",
        hint: "Give it another.")
    }
    guard prefix != nil || !keys.isEmpty || user != nil else {
      throw StoreError(
        .invalidArgument, "The hold covers nothing.", hint: "Give it a prefix, keys or a user.")
    }
    guard until ?? now >= now else {
      throw StoreError(
        .invalidArgument, "The hold would have ended already.", hint: "Give a time in the future, or none.")
    }
    var hold = self
    hold.prefix = try prefix.map(RecordKey.normalizedPrefix)
    hold.keys = Set(try keys.map(RecordKey.normalized))
    return hold
  }

  fileprivate var event: AuditEvent {
    let details = ["name": name, "prefix": prefix, "until": until?.timestamp].compactMapValues { $0 }
    return AuditEvent(.holdAdded, userID: user, keys: keys.sorted(), details: details)
  }
}

extension AuditEventType {
  /// A legal hold was placed.
  public static let holdAdded: Self = "hold_added"
  /// A legal hold was released. Flagged.
  public static let holdRemoved: Self = "hold_removed"
}

extension SecureStore {
  /// Places a legal hold, which takes effect at once in every process. The first one moves the store to format 2.
  ///
  /// ```swift
  /// try store.addHold(Hold("case-2031", prefix: "Patient/42/"))
  /// ```
  ///
  /// - Throws: `alreadyExists` if a hold has that name, or `invalidArgument` if it covers nothing.
  public func addHold(_ hold: Hold) throws {
    let hold = try hold.checked(at: options.clock.now)
    try changeRetention { retention, transaction in
      guard !retention.holds.contains(where: { $0.name == hold.name }) else {
        throw StoreError(
          .alreadyExists, "There is a hold \"\(hold.name)\" already.", hint: "Choose another name.",
          remedies: [.listHolds])
      }
      try Hold.setting(named: hold.name.nfc).save(hold, in: transaction)
      try transaction.log(hold.event)
    }
  }

  /// Every hold, by name, also those whose time has passed.
  public func holds() throws -> [Hold] { try retention().holds }

  /// Releases a hold. The old versions that only it kept go at once.
  ///
  /// - Throws: `holdNotFound`.
  public func removeHold(named name: String) throws {
    try changeRetention { retention, transaction in
      guard let hold = retention.holds.first(where: { $0.name == name }) else {
        throw StoreError(
          .holdNotFound, "There is no hold \"\(name.printable)\".", hint: "Check the name.",
          remedies: [.listHolds])
      }
      try transaction.delete(Hold.setting(named: name.nfc).address)
      var event = hold.event
      (event.type, event.isFlagged) = (.holdRemoved, true)
      try transaction.log(event)
    }
    try opened().database.warnIfFails("The hold is released, but the versions that it kept remain.") {
      try expireHistory()
    }
  }
}

extension StoreError {
  /// `refusal` is a sentence without its full stop.
  package static func held(_ refusal: String, by hold: Hold, key: String?) -> StoreError {
    StoreError(
      .held, "\(refusal): it is under the legal hold \"\(hold.name)\".",
      hint: "Nothing was changed. The hold must be released first.", remedies: [.listHolds], key: key)
  }
}
