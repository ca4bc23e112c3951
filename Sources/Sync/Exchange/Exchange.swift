import Foundation

/// One sync of one share: take what the peers have sent, then send what they lack.
///
/// Each change set is taken in one transaction, together with the note that it was. So a sync may be killed
/// at any point, and the next one goes on from there.
final class Exchange {
  let engine: Engine
  let remote: any Remote
  let progress: ProgressHandler?
  /// The change sets on the remote, by stream.
  let streams: [String: [ChangeSetName]]
  var report: SyncReport

  /// The caller excludes other syncs, and has established the identity.
  init(share name: String, engine: Engine, progress: ProgressHandler?) throws {
    let (share, identity) = try engine.replicate { (try $0.roster.share(named: name), $0.keys.identity) }
    self.engine = engine
    self.progress = progress
    remote = try RemoteLocation(share.remote).open(for: engine, as: identity)
    streams = Dictionary(grouping: try remote.names().compactMap(ChangeSetName.init), by: \.stream)
    // Streams are named after its bytes, and the caller may have spelled its accents another way.
    report = SyncReport(share: share.name)
  }

  func run(sendingSnapshot: Bool) throws -> SyncReport {
    if try isIdentityInUseElsewhere() { try engine.establishIdentity(renewing: true) }
    try receive()
    try send(snapshot: sendingSnapshot)
    return report
  }

  func names(of device: DeviceIdentity) -> [ChangeSetName] {
    streams[ChangeSetName.stream(of: device, in: report.share)] ?? []
  }

  /// A change set signed by this identity, under a number that this store never gave out, shows a twin or
  /// a rollback that nothing on this machine could.
  private func isIdentityInUseElsewhere() throws -> Bool {
    let (identity, lastNumber) = try engine.replicate {
      ($0.keys.identity, $0.roster.lastNumbers[report.share] ?? 0)
    }
    let unknown = names(of: identity).filter { $0.number > lastNumber }
    let directory = try remote.fetch(unknown.map(\.text))
    return try unknown.contains { name in
      guard try directory.status(of: name.text)?.kind == .file else { return false }
      let start = try directory.open(name.text, for: .reading).read(count: Cover.length)
      return Cover(verifying: start, from: identity, in: report.share)?.number == name.number
    }
  }
}

/// Logs the keys that a sync touches, a user's together and many to an entry.
struct KeyLog {
  private let workspace: Workspace
  private var event: AuditEvent

  init(_ type: AuditEventType, details: [String: String], in workspace: Workspace) {
    self.workspace = workspace
    event = AuditEvent(type, details: details)
  }

  mutating func add(_ address: Address) throws {
    if address.owner != event.userID || event.keys.count == AuditLine.maximumKeys { try flush() }
    event.userID = address.owner
    event.keys.append(address.key)
  }

  mutating func flush() throws {
    if !event.keys.isEmpty { try workspace.log(event) }
    event.keys = []
  }
}
