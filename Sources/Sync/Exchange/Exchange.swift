/// One sync of one share: take what the peers have sent, then send what they lack.
///
/// Each change set is taken in one transaction, together with the note that it was. So a sync may be killed
/// at any point, and the next one goes on from there.
final class Exchange {
  let syncStore: SyncStore
  let remote: any Remote
  let progress: ProgressHandler?
  /// The change sets on the remote, by stream.
  private var streams: [String: [ChangeSetName]]
  /// Every file that the remote had when the sync began.
  private let listing: [String]
  var report: SyncReport

  /// The caller excludes other syncs, and has established the identity.
  init(share name: String, syncStore: SyncStore, progress: ProgressHandler?) throws {
    let (share, identity) = try syncStore.replicate { (try $0.roster.share(named: name), $0.keys.identity) }
    self.syncStore = syncStore
    self.progress = progress
    remote = try RemoteLocation(share.remote).open(for: syncStore, as: identity)
    listing = try remote.names()
    streams = Self.streams(in: listing)
    // Streams are named after its bytes, and the caller may have spelled its accents another way.
    report = SyncReport(share: share.name)
  }

  func run(sendingFullChangeSet: Bool) throws -> SyncReport {
    if try isIdentityInUseElsewhere() { try syncStore.establishIdentity(renewing: true) }
    do {
      try receive()
      try commit { replica in
        try replica.takeNotes()
        return try replica.retryWaiting(in: replica.roster.share(named: report.share))
      }
      try send(full: sendingFullChangeSet)
      let tables = try syncStore.beginRead()
      let share = try Roster(in: tables).share(named: report.share)
      report.conflicts = try tables.conflictedAddresses().count(where: share.coverage.covers)
      report.waiting = try tables.waitingChanges(in: share)
      report.notices += try (ShareDetails.all(in: tables)[share.name] ?? ShareDetails()).notices(
        on: share, for: syncStore.currentKeys(in: tables.reader)?.identity)
    } catch let error as StoreError where error.code != .cancelled { throw withWorkDone(error) }
    return report
  }

  func names(of device: DeviceIdentity) -> [ChangeSetName] { streams[stream(of: device)] ?? [] }

  func unfinishedUploads(of device: DeviceIdentity) -> [String] {
    let stream = stream(of: device)
    return listing.filter { ChangeSetName.isUnfinishedUpload($0, of: stream) }
  }

  /// Lists these devices' change sets again. False if they are the same.
  func relist(_ devices: [DeviceIdentity]) throws -> Bool {
    let (before, current) = (streams, Self.streams(in: try remote.names()))
    for stream in devices.map(stream(of:)) { streams[stream] = current[stream] }
    return streams != before
  }

  func stream(of device: DeviceIdentity) -> String { ChangeSetName.stream(of: device, in: report.share) }

  private static func streams(in listing: [String]) -> [String: [ChangeSetName]] {
    Dictionary(grouping: listing.compactMap(ChangeSetName.init), by: \.stream)
  }

  /// A failure takes the report with it, so it must tell what the report would have. A refusal decides its code.
  private func withWorkDone(_ failure: StoreError) -> StoreError {
    let done =
      [
        report.received > 0 ? "Changes received and saved: \(report.received)." : nil,
        report.sentChangeSet.map { "Change set \($0) was sent." },
      ].compactMap { $0 } + report.refusals.map(\.message)
    guard !done.isEmpty else { return failure }
    let error = failure.preceded(by: done.joined(separator: " ") + " Then the sync failed.")
    guard let refusal = report.refusals.first else { return error }
    return StoreError(wrapping: refusal, message: error.message)
  }

  /// A change set signed by this identity, under a number that this store never gave out, shows a twin or
  /// a rollback that nothing on this machine could.
  private func isIdentityInUseElsewhere() throws -> Bool {
    let (identity, lastNumber) = try syncStore.replicate {
      ($0.keys.identity, $0.roster.lastNumbers[report.share] ?? 0)
    }
    let unknown = names(of: identity).filter { $0.number > lastNumber }
    let directory = try remote.fetch(unknown) { _, _ in Cover.length }
    return try unknown.contains { name in
      guard try directory.status(of: name.text)?.kind == .file,
        let start = try directory.openIfPresent(name.text, for: .reading)?.read(count: Cover.length)
      else { return false }
      return Cover(verifying: start, from: identity, in: report.share)?.number == name.number
    }
  }
}

/// Logs the keys that a sync touches, a user's together and many to an entry.
struct KeyLog {
  private let transaction: WriteTransaction
  private var event: AuditEvent

  init(_ type: AuditEventType, details: [String: String], in transaction: WriteTransaction) {
    self.transaction = transaction
    event = AuditEvent(type, details: details)
  }

  mutating func add(_ address: Address) throws {
    if address.owner != event.userID || event.keys.count == AuditEvent.maximumKeys { try flush() }
    event.userID = address.owner
    event.keys.append(address.key)
  }

  mutating func flush() throws {
    if !event.keys.isEmpty { try transaction.log(event) }
    event.keys = []
  }
}
