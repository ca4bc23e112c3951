import Formats

/// How entries of the audit log are written out.
public struct AuditFormat: Sendable {
  fileprivate let header: Bytes
  package let line: @Sendable (AuditEntry) -> Bytes

  /// One JSON object a line.
  public static let jsonLines: Self = Self(header: []) { entry in
    let members = zip(AuditEntry.fieldNames, entry.fields).map { Bytes("\"\($0)\":".utf8) + $1.json }
    return Bytes("{".utf8) + members.joined(separator: ",".utf8) + "}\n".utf8
  }

  /// A header and one row an entry. Keys and details are JSON, and no cell can run as a formula.
  public static let csv: Self = Self(header: CSV.row(AuditEntry.fieldNames)) { entry in
    CSV.row(bytes: entry.fields.map(\.cell))
  }
}

extension SecureStore {
  /// Writes the matching entries out, oldest first and in bounded memory. The export is logged first.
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

private enum AuditField {
  case text(String?)
  case literal(Bytes)

  var json: Bytes {
    switch self {
    case .text(let text): text.map(Self.quoted) ?? Bytes("null".utf8)
    case .literal(let json): json
    }
  }

  var cell: Bytes { if case .text(let text) = self { Bytes((text ?? "").utf8) } else { json } }

  static func quoted(_ text: String) -> Bytes {
    var bytes = Bytes()
    bytes.append(jsonString: text)
    return bytes
  }

  static func list(_ opening: String, _ parts: [Bytes], _ closing: String) -> AuditField {
    let items = Bytes(parts.joined(separator: Bytes(",".utf8)))
    return .literal(Bytes(opening.utf8) + items + Bytes(closing.utf8))
  }
}

extension AuditEntry {
  fileprivate static let fieldNames: [String] = [
    "sequence", "id", "timestamp", "eventType", "userId", "actor", "deviceId", "keys", "details", "flagged",
  ]

  fileprivate var fields: [AuditField] {
    let members: [Bytes] = details.sorted(by: <).map {
      AuditField.quoted($0) + ":".utf8 + AuditField.quoted($1)
    }
    return [
      .literal(Bytes(String(sequence).utf8)), .text(id.text), .text(timestamp.timestamp),
      .text(type.rawValue), .text(userID?.text), .text(actor), .text(deviceID.text),
      .list("[", keys.map(AuditField.quoted), "]"), .list("{", members, "}"),
      .literal(Bytes(String(isFlagged).utf8)),
    ]
  }
}
