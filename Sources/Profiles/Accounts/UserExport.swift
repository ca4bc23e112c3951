import Formats
import Foundation

extension Accounts {
  /// Writes all that is held on a user as one JSON object, in plain text: `user`, `sessions`, `records`
  /// and `audit`. Times are in milliseconds since 1970. Hashes of secrets are left out.
  ///
  /// - Throws: `recordDamaged` if a file is, since an export with gaps must not pass for whole.
  public func export(_ user: UUID, to destination: OutputDestination) throws {
    try export(user, to: destination, form: "json") { snapshot, profile, sink in
      let json = JSONStream(sink: sink)
      try json.write(#"{"user":"#, EntityCoding.encode(ExportedUser(profile.user)))
      try json.write(#","sessions":"#, EntityCoding.encode(profile.sessions))
      try json.array("records") { add in
        try snapshot.forEachRecord { record in
          var element = Bytes(#"{"key":"#.utf8)
          element.append(jsonString: record.key)
          let modified = try snapshot.info(forKey: record.key)?.modified.milliseconds ?? 0
          element += #","revision":\#(record.revision),"modified":\#(modified),"value":"#.utf8
          record.json.withUnsafeBytes { element.append(compactJSON: $0) }
          try add(element + "}".utf8)
        }
      }
      try json.array("audit") { try snapshot.forEachAuditEntry(of: user, $0) }
      try json.write("}\n")
    }
  }

  /// Writes all that is held on a user as an age file, in a backup's form. It restores into a store of its
  /// own, where the user can log in. Damage does not stop it, so look at `omitted`.
  public func export(_ user: UUID, to destination: OutputDestination, for protection: BackupProtection) throws -> BackupSummary {
    try export(user, to: destination, form: "age") { snapshot, _, sink in
      try BackupWriter.write(from: snapshot, to: sink, for: protection, hasAuditLog: false) { writer in
        let catalog = try snapshot.catalog()
        for kind in [Space.setting, .user, .record] { try writer.add(catalog.entities(under: Address(kind, owner: user, key: ""))) }
        try snapshot.forEachAuditEntry(of: user, writer.add(auditExcerpt:))
      }
    }
  }

  /// The entry comes first, so that nothing leaves the store unlogged.
  private func export<Result>(
    _ user: UUID, to destination: OutputDestination, form: String,
    _ body: (Snapshot, (user: User, sessions: [SessionInfo]), any ByteSink) throws -> Result
  ) throws -> Result {
    let engine = try store.engine()
    let profile = (try self.user(user), try sessions(of: user))
    var scope = records(of: user).access.scope
    scope.readLogging = .immediate
    // A damaged audit batch is not this user's.
    let reportDamage = scope.onDamage
    scope.onDamage = { address, error in
      (try? engine.look { try $0.contains(address) }) == true ? reportDamage?(address, error) ?? error : error
    }
    return try destination.write(from: engine) { sink in
      try engine.flushReadLog()
      try engine.record(AuditEvent(.accountExported, userID: user, details: ["form": form]))
      return try StoreAccess(store: store, scope: scope).snapshot { try body($0, profile, sink) }
    }
  }
}

private struct ExportedUser: Encodable {
  private enum Field: String, CodingKey {
    case id, email, fullName, status, createdAt, lastLoginAt, authMethod, biometricEnabled, hasPasscode, retainedUntil
  }

  private let user: User

  init(_ user: User) { self.user = user }

  func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: Field.self)
    try fields.encode(user.id.text, forKey: .id)
    try fields.encode(user.email, forKey: .email)
    try fields.encode(user.fullName, forKey: .fullName)
    try fields.encode(user.status.description, forKey: .status)
    try fields.encode(user.createdAt, forKey: .createdAt)
    try fields.encode(user.lastLoginAt, forKey: .lastLoginAt)
    try fields.encode(user.authMethod, forKey: .authMethod)
    try fields.encode(user.biometricEnabled, forKey: .biometricEnabled)
    try fields.encode(user.hasPasscode, forKey: .hasPasscode)
    try fields.encode(user.retainedUntil, forKey: .retainedUntil)
  }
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
    func offer(_ entry: JSONValue) throws { if entry["userId"]?.string == user.text { try body(entry.bytes) } }
    try catalog().entities(of: .audit).each { batch in
      try Cancellation.check()
      for entry in JSONValue(trusted: Bytes(try document(of: batch)))["entries"]?.elements ?? [] { try offer(entry) }
    }
    try catalog().items(withPrefix: [Space.auditTail.rawValue]).each { try offer(JSONValue(trusted: AuditLine($0).json)) }
  }
}
