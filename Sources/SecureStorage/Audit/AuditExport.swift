import Formats

/// How entries of the audit log are written out.
public struct AuditFormat: Sendable {
  fileprivate let header: Bytes
  package let line: @Sendable (AuditEntry) -> Bytes

  /// One JSON object a line.
  public static let jsonLines: Self = Self(header: []) { entry in
    var fields = JSONFields(capacity: 512)
    for (name, field) in zip(AuditEntry.fieldNames, entry.fields) { fields.add(name, field) }
    return fields.line()
  }

  /// A header and one row an entry. Keys and details are JSON, and no cell can run as a formula.
  public static let csv: Self = Self(header: CSV.row(AuditEntry.fieldNames)) { entry in
    CSV.row(bytes: entry.fields.map(\.cell))
  }
}

extension SecureStore {
  /// Writes the matching entries out, oldest first and in bounded memory. The export is logged first.
  ///
  /// ```swift
  /// try store.exportAudit(matching: AuditQuery(key: "Patient/42"), to: .file(report), format: .csv)
  /// ```
  ///
  /// - Throws: `alreadyExists` if the file exists and may not be replaced, or `recordDamaged` for a damaged
  ///   batch. A file appears whole or not at all.
  public func exportAudit(
    matching query: AuditQuery = AuditQuery(), to destination: OutputDestination,
    format: AuditFormat = .jsonLines
  ) throws {
    try destination.write(from: opened()) { sink in
      var pending = format.header
      try readAudit(query, loggedAs: .auditExported) { entry in
        pending += format.line(entry)
        guard pending.count >= 1 << 16 else { return }
        try sink.write(pending)
        pending = []
      }
      if !pending.isEmpty { try sink.write(pending) }
    }
  }
}

private enum AuditField: JSONWritable {
  case text(String?)
  case json(any JSONWritable)

  func write(to json: inout Bytes) {
    switch self {
    case .text(let text): text.write(to: &json)
    case .json(let value): value.write(to: &json)
    }
  }

  var cell: Bytes { if case .text(let text) = self { Bytes((text ?? "").utf8) } else { jsonBytes } }
}

extension AuditEntry {
  fileprivate static let fieldNames: [String] = [
    "sequence", "id", "timestamp", "eventType", "userId", "actor", "deviceId", "keys", "details", "flagged",
  ]

  fileprivate var fields: [AuditField] {
    [
      .json(sequence), .text(id.text), .text(timestamp.timestamp), .text(type.rawValue), .text(userID?.text),
      .text(actor), .text(deviceID.text), .json(keys), .json(details), .json(isFlagged),
    ]
  }
}
