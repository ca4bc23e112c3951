/// For how long the old versions of the records under a prefix are kept. It covers every owner's records.
public struct HistoryRule: Sendable, Equatable, Codable {
  static let maximumDays: Int = 36_500

  /// What the keys start with, in NFC.
  public let prefix: String
  /// How many days a version is kept after it was overwritten or deleted.
  public let days: Int
  /// False once it is stopped: no new version is kept, and those that there are run out.
  public internal(set) var isKeeping: Bool

  func covers(_ key: String) -> Bool { key.utf8.starts(with: prefix.utf8) }
}

extension AuditEventType {
  /// History was turned on, changed or stopped for a prefix.
  public static let historyChanged: Self = "history_changed"
  /// Old versions whose time was up were removed.
  public static let historyExpired: Self = "history_expired"
}

extension SecureStore {
  /// Keeps, for `days`, each version that is overwritten or deleted under `prefix`. Calling it again changes
  /// the number of days, also for the versions that there are. The first call moves the store to format 2.
  ///
  /// ```swift
  /// try store.keepHistory(withPrefix: "Patient/", days: 90)
  /// ```
  ///
  /// - Throws: `limitExceeded` unless `days` is 1 to 36,500; or the errors of a transaction.
  public func keepHistory(withPrefix prefix: String, days: Int) throws {
    guard (1...HistoryRule.maximumDays).contains(days) else {
      throw StoreError(
        .limitExceeded, "History is kept for 1 to 36,500 days.", hint: "Give a number in that range.")
    }
    let rule = HistoryRule(prefix: try RecordKey.normalizedPrefix(prefix), days: days, isKeeping: true)
    guard try !historyRules().contains(rule) else { return }
    try changeRetention { retention, transaction in
      let rules = retention.rules.filter { $0.prefix != rule.prefix } + [rule]
      try Retention.rulesSetting.save(rules.sorted { $0.prefix < $1.prefix }, in: transaction)
      try transaction.log(
        AuditEvent(.historyChanged, details: ["prefix": rule.prefix, "days": String(days)]))
    }
  }

  /// Keeps no more versions under `prefix`. Those that there are stay until their days have passed.
  ///
  /// - Throws: `versionNotFound` if history is not kept for exactly that prefix.
  public func stopHistory(withPrefix prefix: String) throws {
    let prefix = try RecordKey.normalizedPrefix(prefix)
    try changeRetention { retention, transaction in
      var rules = retention.rules
      guard let index = rules.firstIndex(where: { $0.prefix == prefix && $0.isKeeping }) else {
        throw StoreError(
          .versionNotFound, "History is not kept for the prefix \"\(prefix)\".",
          hint: "Give the prefix exactly as it was turned on.")
      }
      rules[index].isKeeping = false
      try Retention.rulesSetting.save(rules, in: transaction)
      try transaction.log(AuditEvent(.historyChanged, details: ["prefix": prefix, "stopped": "true"]))
    }
  }

  /// The prefixes that have history, in order.
  public func historyRules() throws -> [HistoryRule] { try retention().rules }

  /// Removes the old versions whose time is up, and returns how many. An open store does so by itself each hour.
  @discardableResult
  public func expireHistory() throws -> Int { try HistoryExpiry.run(on: opened()) }

  func retention() throws -> Retention {
    let opened = try opened()
    return try opened.database.read { try opened.retention.retention(in: $0) }
  }

  func changeRetention(_ change: (Retention, WriteTransaction) throws -> Void) throws {
    let opened = try opened()
    try opened.database.write { transaction in
      let retention = try opened.retention.retention(in: transaction)
      try change(retention, transaction)
      try transaction.requireFormat2()
      // While nothing was kept, nothing advanced the time.
      let time =
        retention.isEmpty ? TrustedTime(startingAt: options.clock) : retention.time(by: options.clock)
      try TrustedTime.setting.save(time, in: transaction)
    }
    opened.retention.expiry.start()
  }
}
