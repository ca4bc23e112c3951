import Formats
import FoundationEssentials

extension Accounts {
  /// Writes all that is held on a user as one JSON object, in plain text: `user`, `sessions`, `records`, `oldVersions`, `grants`
  /// and `audit`. Hashes of secrets are left out. So are private records and the bytes of stored files, with a warning.
  ///
  /// - Throws: `recordDamaged` if a file is, since an export with gaps must not pass for whole.
  public func export(_ user: UUID, to destination: OutputDestination) throws {
    try export(user, form: "json", through: destination.write) { snapshot, profile, sink in
      // Records and entries are written one by one, so that no user has too many to export.
      let start: JSONFields = ["user": profile.user.fields, "sessions": profile.sessions.map(\.fields)]
      try sink.write(start.opening(before: "records"))
      var fileCount = 0
      try sink.writeArray { add in
        try snapshot.forEachRecord {
          if $0.file != nil { fileCount += 1 }
          try add($0.fields(modified: snapshot.info(forKey: $0.key)?.modified).jsonBytes)
        }
      }
      try sink.write(JSONFields.separator(before: "oldVersions"))
      try sink.writeArray { add in
        try snapshot.forEachOldVersion { try add($0.fields(modified: $1).jsonBytes) }
      }
      let grants = try Setting.grants(of: user).load(from: snapshot.reader) ?? []
      let privateCount = try PrivateOwner.recordCount(of: user, in: snapshot.catalog())
      let listed: [JSONFields] = grants.map { ["prefix": $0.prefix, "access": $0.access.rawValue] }
      try sink.write(JSONFields.separator(before: "grants") + listed.jsonBytes)
      try sink.write(JSONFields.separator(before: "privateRecordsLeftOut") + privateCount.jsonBytes)
      ExportSummary(storedFiles: fileCount, privateRecordsSkipped: privateCount).omissions.forEach(
        store.options.onWarning)
      try sink.write(JSONFields.separator(before: "audit"))
      try sink.writeArray { try snapshot.forEachAuditEntry(of: user, $0) }
      try sink.write(Bytes("}\n".utf8))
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
        try writer.addEverything(ownedBy: [user, PrivateOwner.id(of: user)])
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
  /// As the export and the command write it.
  package var fields: JSONFields {
    [
      "id": id, "email": email, "fullName": fullName, "status": status.description, "createdAt": createdAt,
      "lastLoginAt": lastLoginAt, "authMethod": authMethod.rawValue, "biometricEnabled": biometricEnabled,
      "hasPasscode": hasPasscode, "retainedUntil": retainedUntil,
    ]
  }
}

extension SessionInfo {
  fileprivate var fields: JSONFields { ["id": id, "createdAt": createdAt, "lastActivityAt": lastActivityAt] }
}

extension Record {
  fileprivate func fields(modified: Date?) -> JSONFields {
    ["key": key, "revision": revision, "modified": modified, "value": RawJSON(compacting: json)]
  }
}

extension ByteSink {
  fileprivate func writeArray(_ fill: (_ add: (Bytes) throws -> Void) throws -> Void) throws {
    try write(Bytes("[".utf8))
    var separator = Bytes()
    try fill { element in
      try write(separator + element)
      separator = Bytes(",".utf8)
    }
    try write(Bytes("]".utf8))
  }
}

extension Snapshot {
  fileprivate func forEachAuditEntry(of user: UUID, _ body: (Bytes) throws -> Void) throws {
    try AuditLog(opened).forEachEntry(matching: AuditMatcher(AuditQuery(userID: user))) {
      try body(AuditFormat.jsonLines.line($0).dropLast())
    }
  }
}
