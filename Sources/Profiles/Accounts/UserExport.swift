import Formats
import FoundationEssentials

extension Accounts {
  /// Writes all that is held on a user as one JSON object, in plain text: `user`, `sessions`, `records`
  /// and `audit`. Hashes of secrets are left out.
  ///
  /// - Throws: `recordDamaged` if a file is, since an export with gaps must not pass for whole.
  public func export(_ user: UUID, to destination: OutputDestination) throws {
    try export(user, form: "json", through: destination.write) { snapshot, profile, sink in
      let json = JSONStream(sink: sink)
      try json.write(#"{"user":"#, profile.user.json)
      try json.array("sessions") { add in try profile.sessions.map(\.json).forEach(add) }
      try json.array("records") { add in
        try snapshot.forEachRecord { try add($0.json(modified: snapshot.info(forKey: $0.key)?.modified)) }
      }
      try json.array("audit") { try snapshot.forEachAuditEntry(of: user, $0) }
      try json.write("}\n")
    }
  }

  /// Writes all that is held on a user as an age file, in a backup's form. It restores into a store of its
  /// own, where the user can log in. Damage does not stop it, so look at `omitted` and `fallbackFile`.
  public func export(_ user: UUID, to destination: OutputDestination, for protection: BackupProtection) throws
    -> BackupSummary
  {
    try export(user, form: "age", through: destination.writeBackup) { snapshot, _, sink in
      try BackupWriter.write(from: snapshot, to: sink, for: protection, hasAuditLog: false) { writer in
        let catalog = try snapshot.catalog()
        // Without the version, an app would migrate the restored records a second time.
        try writer.add(catalog.entities(under: SchemaCheck.address))
        for kind in [Keyspace.setting, Keyspaces.user, .record] {
          try writer.add(catalog.entities(under: Address(kind, owner: user, key: "")))
        }
        try snapshot.forEachAuditEntry(of: user, writer.add(auditExcerpt:))
      }
    }
  }

  /// The entry comes first, so that nothing leaves the store unlogged.
  private func export<Result>(
    _ user: UUID, form: String,
    through write: @escaping (OpenStore, (any ByteSink) throws -> Result) throws -> Result,
    _ body: (Snapshot, (user: User, sessions: [SessionInfo]), any ByteSink) throws -> Result
  ) throws -> Result {
    let accountStore = try store.accountStore()
    let profile = (try self.user(user), try sessions(of: user))
    var scope = records(of: user).access.scope
    scope.readLogging = .immediate
    scope.policy = OperatorPolicy(user: user, store: store, readsOtherEntities: true)
    return try write(accountStore.opened) { sink in
      try accountStore.record(AuditEvent(.accountExported, userID: user, details: ["form": form]))
      return try StoreAccess(store: store, scope: scope).snapshot { try body($0, profile, sink) }
    }
  }
}

extension User {
  fileprivate var json: Bytes {
    object([
      "id": text(id.text), "email": text(email), "fullName": text(fullName),
      "status": text(status.description),
      "createdAt": text(createdAt.timestamp), "lastLoginAt": text(lastLoginAt?.timestamp),
      "authMethod": text(authMethod.rawValue), "biometricEnabled": Bytes("\(biometricEnabled)".utf8),
      "hasPasscode": Bytes("\(hasPasscode)".utf8), "retainedUntil": text(retainedUntil?.timestamp),
    ])
  }
}

extension SessionInfo {
  fileprivate var json: Bytes {
    object([
      "id": text(id.text), "createdAt": text(createdAt.timestamp),
      "lastActivityAt": text(lastActivityAt.timestamp),
    ])
  }
}

extension Record {
  fileprivate func json(modified: Date?) -> Bytes {
    var value = Bytes()
    json.withUnsafeBytes { value.append(compactJSON: $0) }
    return object([
      "key": text(key), "revision": Bytes("\(revision)".utf8), "modified": text(modified?.timestamp),
      "value": value,
    ])
  }
}

private func text(_ text: String?) -> Bytes {
  guard let text else { return Bytes("null".utf8) }
  var json = Bytes()
  json.append(jsonString: text)
  return json
}

private func object(_ members: KeyValuePairs<String, Bytes>) -> Bytes {
  let pairs: [Bytes] = members.map { text($0.key) + Bytes(":".utf8) + $0.value }
  return Bytes("{".utf8) + Bytes(pairs.joined(separator: ",".utf8)) + Bytes("}".utf8)
}

/// Writes one object piece by piece, so that no user has too many records to export.
private struct JSONStream {
  let sink: any ByteSink

  func write(_ text: String, _ json: Bytes = []) throws { try sink.write(Bytes(text.utf8) + json) }

  func array(_ name: String, _ fill: (_ add: (Bytes) throws -> Void) throws -> Void) throws {
    try write(#","\#(name)":["#)
    var separator = ""
    try fill { element in
      try write(separator, element)
      separator = ","
    }
    try write("]")
  }
}

extension Snapshot {
  fileprivate func forEachAuditEntry(of user: UUID, _ body: (Bytes) throws -> Void) throws {
    try AuditLog(opened).forEachEntry(matching: AuditMatcher(AuditQuery(userID: user))) {
      try body(AuditFormat.jsonLines.line($0).dropLast())
    }
  }
}
