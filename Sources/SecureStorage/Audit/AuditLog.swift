import Formats

/// The audit log as of one commit: its batches, and then the entries that are still in the journal.
/// It holds their files in place for as long as it lives.
package struct AuditLog {
  /// A batch as the catalog lists it.
  struct Batch {
    let entity: Entity
    let span: AuditSpan
  }

  let reader: ReadTransaction

  package init(_ opened: OpenStore) throws {
    try opened.writeNotedReads()
    reader = try opened.database.beginRead()
  }

  package init(_ reader: ReadTransaction) { self.reader = reader }

  func batches(under prefix: Address = Address(.audit, key: "")) -> Cursor<Batch> {
    reader.catalog.entities(under: prefix).compactMap { entity in
      try Cancellation.check()
      guard let span = AuditSpan(key: String(entity.address.key.dropFirst(prefix.key.count))) else {
        throw StoreError.catalogDamaged("The name of an audit batch is malformed.")
      }
      return Batch(entity: entity, span: span)
    }
  }

  func tail() -> Cursor<AuditLine> { reader.unbatchedAuditEntries() }

  func document(of entity: Entity) throws -> Bytes { Bytes(try reader.document(of: entity)) }

  func lines(of batch: Batch) throws -> [AuditLine] {
    (JSONValue(trusted: try document(of: batch.entity))["entries"]?.elements ?? []).map(
      Self.line(stored:))
  }

  /// This device's entries after a sequence number, as they are stored. It logs nothing.
  package func lines(after sequence: UInt64) -> Cursor<AuditLine> {
    batches().filter { $0.span.lastSequence > sequence }
      .flatMap(lines(of:)).followed(by: tail()).filter { $0.sequence > sequence }
  }

  /// This device's entries and those that sync brought, merged by time. A damaged batch hides none of
  /// the others: its error is thrown after the last entry.
  package func forEachEntry(
    matching matcher: AuditMatcher, limit: Int = .max, _ body: (AuditEntry) throws -> Void
  ) throws {
    var damage: (any Error)?
    func entries(in batches: Cursor<Batch>) -> Cursor<JSONValue> {
      batches.filter { matcher.mayMatch($0.span) }.flatMap { batch in
        do { return JSONValue(trusted: try document(of: batch.entity))["entries"]?.elements ?? [] } catch
          where error.concernsOneFile
        {
          damage = damage ?? error
          return []
        }
      }
    }
    let own = entries(in: batches()).followed(by: tail().compactMap { JSONValue(trusted: $0.json) })
    let logs = try ([own] + otherDevices().map { entries(in: $0.batches) }).map {
      $0.filter(matcher.matches).compactMap(matcher.decode)
    }
    // A copied or restored store sends the log that it inherited, and equal entries are merged into one.
    let merged = Cursor.merging(logs) { first, second in
      first.id == second.id
        ? 0
        : (first.timestamp, first.sequence, first.id) < (second.timestamp, second.sequence, second.id)
          ? -1 : 1
    }
    for _ in 0..<max(limit, 0) {
      guard let entry = try merged.next() else { break }
      try body(entry)
    }
    if let damage { throw damage }
  }

  /// Sync keeps them in entities whose keys are `audit DEVICE SPAN`.
  func otherDevices() throws -> [(id: String, batches: Cursor<Batch>)] {
    let (catalog, start) = (reader.catalog, Address(Keyspaces.sync, key: "audit "))
    var (devices, after): ([(id: String, batches: Cursor<Batch>)], String?) = ([], nil)
    while let first = try catalog.entities(under: start, after: after).next() {
      let id = String(first.address.key.dropFirst(start.key.count).prefix { $0 != " " })
      let name = start.key + id
      devices.append((id, batches(under: Address(Keyspaces.sync, key: name + " "))))
      after = name + "!"
    }
    return devices
  }

  private static func line(stored entry: JSONValue) -> AuditLine {
    AuditLine(
      sequence: UInt64(clamping: entry["sequence"]?.integer ?? 0),
      timestamp: entry["timestamp"]?.integer ?? 0,
      json: entry.bytes)
  }

  /// Nil unless another device's entry is one that queries can read.
  package static func line(received json: JSONValue) -> AuditLine? {
    (try? AuditEntry(json)) == nil ? nil : line(stored: json)
  }
}

extension SecureStore {
  /// The entries of the audit log that match, oldest first. Only batches whose time span overlaps the
  /// query's are read. The query itself is logged, after the entries that it sees.
  ///
  /// ```swift
  /// let reads = try store.auditEntries(matching: AuditQuery(types: [.dataAccessed], key: "Patient/42"))
  /// ```
  ///
  /// - Throws: `recordDamaged` if a batch is damaged, or `auditBroken` if an entry is malformed. It never
  ///   returns a list with entries silently left out.
  public func auditEntries(matching query: AuditQuery = AuditQuery(), limit: Int? = nil) throws
    -> [AuditEntry]
  {
    var entries: [AuditEntry] = []
    try readAudit(query, loggedAs: .auditRead, limit: limit ?? .max) { entries.append($0) }
    return entries
  }

  /// Calls `body` with each matching entry, oldest first and in bounded memory. The query itself is logged.
  ///
  /// ```swift
  /// try store.forEachAuditEntry(matching: AuditQuery(isFlaggedOnly: true)) { print($0.type) }
  /// ```
  ///
  /// - Throws: What `body` throws; or `recordDamaged` for a damaged batch, after all the other entries.
  public func forEachAuditEntry(
    matching query: AuditQuery = AuditQuery(), _ body: (AuditEntry) throws -> Void
  )
    throws
  {
    try readAudit(query, loggedAs: .auditRead, body)
  }

  /// The event types in the log, read only as far as it takes to meet all of `wanted`.
  package func auditEventTypes(lookingFor wanted: Set<AuditEventType>) throws -> Set<AuditEventType> {
    struct FoundAll: Error {}
    var types: Set<AuditEventType> = []
    do {
      try AuditLog(opened()).forEachEntry(matching: AuditMatcher(AuditQuery())) { entry in
        if types.insert(entry.type).inserted, types.isSuperset(of: wanted) { throw FoundAll() }
      }
    } catch is FoundAll {}
    return types
  }

  func readAudit(
    _ query: AuditQuery, loggedAs type: AuditEventType, limit: Int = .max, _ body: (AuditEntry) throws -> Void
  ) throws {
    let (opened, matcher) = (try opened(), try AuditMatcher(query))
    let log = try AuditLog(opened)
    try opened.logReads([AuditEvent(type, details: query.details)], as: .immediate)
    try log.forEachEntry(matching: matcher, limit: limit, body)
  }
}
