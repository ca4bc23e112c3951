import Formats

extension AuditEventType {
  /// Records were searched. The entry has the prefix and the fields, but never the values asked for.
  public static let dataSearched: Self = "data_searched"
}

/// How the audit log tells of a search, which can reveal content without returning a record.
enum SearchLog {
  /// Leaves room for the rest of an entry, even if every byte must be escaped.
  private static let fieldBytes: Int = 8 << 10

  static func details(of query: PreparedQuery) -> [String: String] {
    let list = query.fields.names.sorted().joined(separator: ", ").utf8
    let shown = String(decoding: list.prefix(fieldBytes), as: UTF8.self)
    return ["prefix": query.prefix, "fields": list.count > fieldBytes ? shown + "…" : shown]
  }

  /// The prefix that an entry's search covered; nil for an entry that is no search.
  static func prefix(searchedBy entry: JSONValue) -> Bytes? {
    let type = entry["eventType"]?.string.map(AuditEventType.init(rawValue:))
    return type == .dataSearched || type == .dataAccessed ? entry["details"]?["prefix"]?.stringBytes : nil
  }
}
