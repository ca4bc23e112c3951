import Formats
import FoundationEssentials

/// Which entries of the audit log are wanted. An entry must meet every condition that is set.
public struct AuditQuery: Sendable {
  /// Any of these types. Empty means all.
  public var types: Set<AuditEventType>
  /// Entries that concern this user, or that name the user as the actor.
  public var userID: UUID?
  /// Entries that name this record, and searches under a prefix that covers it.
  public var key: String?
  /// Entries that name a record whose key starts with this, and searches that could have met one.
  public var keyPrefix: String?
  /// The earliest time, itself included.
  public var since: Date?
  /// The latest time, itself included.
  public var until: Date?
  /// Only the entries that call for a security review.
  public var isFlaggedOnly: Bool
  /// Leaves out of each entry the keys that ``key`` and ``keyPrefix`` do not ask for. One entry can name
  /// hundreds of records, so set this before giving a person the entries about their own.
  public var showsOnlyMatchingKeys: Bool = false

  /// Makes a query; each parameter sets the property of its name.
  public init(
    types: Set<AuditEventType> = [], userID: UUID? = nil, key: String? = nil, keyPrefix: String? = nil,
    since: Date? = nil, until: Date? = nil, isFlaggedOnly: Bool = false
  ) {
    self.types = types
    self.userID = userID
    self.key = key
    self.keyPrefix = keyPrefix
    self.since = since
    self.until = until
    self.isFlaggedOnly = isFlaggedOnly
  }

  /// How the log tells of the query. Keys go here, since the records themselves were not touched.
  var details: [String: String] {
    [
      "types": types.isEmpty ? nil : types.map(\.rawValue).sorted().joined(separator: " "),
      "user": userID?.text, "key": key, "prefix": keyPrefix, "since": since?.timestamp,
      "until": until?.timestamp, "flagged": isFlaggedOnly ? "true" : nil,
      "onlyMatching": showsOnlyMatchingKeys ? "true" : nil,
    ].compactMapValues { $0 }
  }
}

/// A query made ready to test entries as they are stored, so that only the matches are decoded.
package struct AuditMatcher {
  private let query: AuditQuery
  private let user: String?
  private let key: Bytes?
  private let keyPrefix: Bytes?
  private let earliest: Int64
  private let latest: Int64

  package init(_ query: AuditQuery) throws {
    self.query = query
    user = query.userID?.text
    key = try query.key.map { Bytes(try RecordKey.normalized($0).utf8) }
    keyPrefix = try query.keyPrefix.map { Bytes(try RecordKey.normalizedPrefix($0).utf8) }
    earliest = query.since?.milliseconds ?? .min
    latest = query.until?.milliseconds ?? .max
  }

  func mayMatch(_ span: AuditSpan) -> Bool { span.latest >= earliest && span.earliest <= latest }

  func matches(_ entry: JSONValue) -> Bool {
    if let time = entry["timestamp"]?.integer, time < earliest || time > latest { return false }
    if query.isFlaggedOnly, entry["flagged"]?.bool == false { return false }
    if !query.types.isEmpty, let type = entry["eventType"]?.string,
      !query.types.contains(AuditEventType(rawValue: type))
    {
      return false
    }
    if let user, entry["userId"]?.string != user, entry["actor"]?.string != user { return false }
    guard key != nil || keyPrefix != nil else { return true }
    if let searched = SearchLog.prefix(searchedBy: entry), overlaps(searched) { return true }
    return entry["keys"]?.elements.contains { wants(key: $0.stringBytes ?? []) } ?? false
  }

  /// A matching entry as the query shows it.
  func decode(_ stored: JSONValue) throws -> AuditEntry {
    var entry = try AuditEntry(stored)
    if query.showsOnlyMatchingKeys { entry.keys.removeAll { !wants(key: Bytes($0.utf8)) } }
    return entry
  }

  /// Whether a key that the query asks for can start with `prefix`.
  private func overlaps(_ prefix: Bytes) -> Bool {
    if let key { return key.starts(with: prefix) && wants(key: key) }
    return wants(key: prefix) || keyPrefix?.starts(with: prefix) == true
  }

  package func wants(key candidate: Bytes) -> Bool {
    (key ?? candidate) == candidate && candidate.starts(with: keyPrefix ?? [])
  }
}
