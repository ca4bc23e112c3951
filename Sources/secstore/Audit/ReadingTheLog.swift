import FoundationEssentials
import Profiles

extension Command {
  static let audit: Command = Command(
    name: "audit", summary: "Show entries of the audit log, oldest first",
    details: """
      An entry must meet every condition given. A time is a date, such as 2026-03-01, or a date and time, such as \
      2026-03-01T14:30 or 2026-03-01T14:30:05+01:00; it is in UTC unless it says otherwise. --until includes the \
      whole day, minute or second that it names. Reading the log is itself logged.

      With --json or --format each entry has sequence, id, timestamp, eventType, userId, actor, deviceId, keys, \
      details and flagged. No cell of the CSV can run as a formula.
      """,
    flags: [
      .type, .concerning, .key, .keyPrefix, .onlyMatching, .since, .until, .flagged, .auditFormat, .output,
      .force,
    ],
    examples: [
      "secstore audit --key Patient/42 --type data_accessed",
      "secstore audit --key Patient/42 --only-matching --format csv",
      "secstore audit --since 2026-03-01 --until 2026-03-31 --format csv -o march.csv",
    ]
  ) { context in
    let arguments = context.arguments
    try arguments.requireAtMostOne(of: .key, .keyPrefix)
    var query = AuditQuery(
      types: Set(arguments.values(.type).map(AuditEventType.init(rawValue:))), key: arguments.value(.key),
      keyPrefix: arguments.value(.keyPrefix), since: try arguments.period(.since)?.lowerBound,
      until: try arguments.period(.until)?.upperBound, isFlaggedOnly: arguments.has(.flagged))
    if let since = query.since, let until = query.until, since > until {
      throw StoreError.usage("--since is later than --until.", hint: "Swap them.")
    }
    query.showsOnlyMatchingKeys = arguments.has(.onlyMatching)
    if query.showsOnlyMatchingKeys, query.key == nil, query.keyPrefix == nil {
      throw StoreError.usage("--only-matching needs --key or --prefix.", hint: "Name the records to show.")
    }
    query.userID = try arguments.value(.concerning).map(context.auditedUser)
    try context.showAuditEntries(matching: query)
    try context.warnOfUnknownEventTypes(in: query.types)
  }
}

extension Context {
  fileprivate func showAuditEntries(matching query: AuditQuery) throws {
    let (store, matcher, path) = (try store(), try AuditMatcher(query), arguments.value(.output))
    guard arguments.has(.auditFormat) || path != nil else {
      // Emails are only a help to the eye, so a damaged account must not hide the log.
      let emails = output.isTerminal && !isJSON ? (try? accounts().emails()) ?? [:] : [:]
      return try store.forEachAuditEntry(matching: query) { [output, isJSON] entry in
        try isJSON
          ? output.document(AuditFormat.jsonLines.line(entry))
          : output.line(entry.summary(for: matcher, emails: emails))
      }
    }
    let isCSV =
      arguments.value(.auditFormat).map { $0 == "csv" } ?? path?.lowercased().hasSuffix(".csv") ?? false
    try store.exportAudit(matching: query, to: destination(path ?? "-"), format: isCSV ? .csv : .jsonLines)
  }

  /// An id need not belong to an account: the entries of an erased user stay.
  fileprivate func auditedUser(_ name: String) throws -> UUID {
    do { return try UUID(uuidString: name) ?? accounts().id(of: name) } catch  where error.has(.userNotFound)
    {
      throw StoreError(
        .userNotFound, "No account has that email.",
        hint: "Name an erased user by id: `secstore audit --type account_erased` lists them.")
    }
  }
}

extension AuditEntry {
  /// One line for people. Of many keys it shows the first few that the query asked about.
  fileprivate func summary(for matcher: AuditMatcher, emails: [UUID: String]) -> String {
    func named(_ id: String) -> String {
      id + (UUID(uuidString: id).flatMap { emails[$0] }.map { " (\($0))" } ?? "")
    }
    let shown = keys.filter { matcher.wants(key: Bytes($0.utf8)) }.prefix(5)
    var parts = [
      String(sequence).rightAligned(to: 6), timestamp.timestamp, type.rawValue, "by \(named(actor))",
    ]
    if isFlagged { parts.append("FLAGGED") }
    if let user = userID?.text, user != actor { parts.append("user \(named(user))") }
    if !shown.isEmpty { parts.append(shown.joined(separator: ", ")) }
    if keys.count > shown.count { parts.append("and \((keys.count - shown.count).grouped) more") }
    return (parts + details.sorted(by: <).map { "\($0)=\($1)" }).joined(separator: "  ")
  }
}

extension Flag {
  fileprivate static let type: Flag = Flag(
    "--type", value: "TYPE", "Only this event type, such as login_failure", isRepeatable: true)
  fileprivate static let concerning: Flag = Flag(
    "--user", value: "EMAIL|ID", "Only what concerns this user, or was done by them")
  fileprivate static let key: Flag = Flag("--key", value: "KEY", "Only entries that name this record")
  fileprivate static let keyPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "Only entries that name a record with this prefix")
  fileprivate static let onlyMatching: Flag = Flag(
    "--only-matching", "With --key or --prefix: leave the other keys out of each entry")
  fileprivate static let since: Flag = Flag("--since", value: "TIME", "From this time on")
  fileprivate static let until: Flag = Flag("--until", value: "TIME", "Up to and including this time")
  fileprivate static let flagged: Flag = Flag("--flagged", "Only entries that call for a security review")
  fileprivate static let auditFormat: Flag = Flag("--format", value: "jsonl|csv", "Export in this format")
}
