/// Passes the lines of one change set to the replica, less those that this device must not take.
struct Intake {
  private let file: ChangeSetFile
  private let share: Share
  private let replica: Replica
  /// The erased prefixes that the sender had not heard of. What it wrote under one waits there, once it has.
  private let unheardPrefixes: [ErasedPrefix]
  private let reachesAllPeers: Bool
  private var log: KeyLog
  private var audit: ReceivedAudit
  /// The stored files of the last change that the store needs the chunks of.
  private var expected: (record: Address, files: [FileContent])?
  private var outside: Int = 0
  private var passedOn: Int = 0
  /// How many records and accounts changed.
  private(set) var merged: Int = 0

  init(_ file: ChangeSetFile, preamble: Preamble, in share: Share, into replica: Replica) throws {
    (self.file, self.share, self.replica) = (file, share, replica)
    let details = ["share": share.name, "device": file.sender.id, "changeSet": String(file.name.number)]
    log = KeyLog(.syncReceived, details: details, in: replica.transaction)
    audit = ReceivedAudit(from: file.sender, in: replica.transaction)
    reachesAllPeers = replica.details[share.name]?.reachesAllPeers(file.sender, in: share) == true
    let heard = Set(preamble.erasedPrefixes?.map(\.id) ?? [])
    // Nobody ever hears what a device erases that only receives.
    let canBeHeard =
      preamble.reads != nil
      && replica.details[share.name]?.receiveOnly.contains(replica.keys.identity.id) != true
    unheardPrefixes = !canBeHeard ? [] : try replica.tables.erasedPrefixes().filter { !heard.contains($0.id) }
    if file.cover.isFull {
      try replica.removeAll(withPrefix: WantedFiles.prefix(of: file.sender.id, in: share))
    }
    try replica.learn(preamble.erasedPrefixes ?? [], in: share)
  }

  var notices: [StoreError] {
    let left: [StoreError?] = [
      outside == 0
        ? nil
        : StoreError(
          .outsideShare, "Device \(file.sender.id) sent changes outside what is shared, which were left out.",
          hint: "Add the share with the same user and prefix on both devices.", remedies: [.limitShare]),
      passedOn == 0
        ? nil
        : StoreError(
          .receiveOnly,
          "Device \(file.sender.id) passed on changes of a device that may only receive, which were left out.",
          hint:
            "It takes no more of them once it has synced. Save those records again to make the devices agree."
        ),
    ]
    return left.compactMap { $0 }
  }

  mutating func take(_ lines: JSONReader, progress: (Int) -> Void) throws {
    while let part = try ChangeSetPart(from: lines) {
      try Cancellation.check()
      switch part {
      case .auditEntry(let entry):
        if share.coverage.isWholeStore { try audit.add(entry) } else { outside += 1 }
      case .chunk(let chunk): try take(chunk)
      case .change(let change):
        try take(change)
        progress(merged)
      }
    }
    try requireExpectedChunks()
    try log.flush()
    try audit.finish()
  }

  private mutating func take(_ received: Change) throws {
    try requireExpectedChunks()
    guard let address = share.coverage.local(received.address) else { return outside += 1 }
    var change = received
    change.address = address
    // A version that loses now may be chosen later, so each must be an account.
    for content in change.contents.values where address.kind == Keyspaces.user {
      _ = try replica.rival(of: content, at: address)
    }
    guard try admit(&change), try leaveOutIfFileIsLacking(&change) else { return }
    if try replica.merge(change, in: share, level: share.peers.count == 1 ? share.name : nil) {
      try log.add(address)
      merged += 1
    }
    try replica.noteSent(reachesAllPeers ? change.files : [], at: address, in: share)
    let transaction = replica.transaction
    let files = try change.files.filter {
      try !change.omittedFiles.contains($0.id) && $0.isNamed(for: address, in: transaction)
        && !$0.isComplete(for: address, in: transaction.catalog)
    }
    expected = (address, files)
  }

  /// Takes out what must not be merged. False if nothing is left.
  private mutating func admit(_ change: inout Change) throws -> Bool {
    let distrusted = replica.details[share.name]?.receiveOnlyHere ?? []
    let isUnderErasedPrefix = unheardPrefixes.contains { $0.covers(change.address) }
    guard isUnderErasedPrefix || change.set.seen.keys.contains(where: distrusted.contains) else {
      return true
    }
    let old = try replica.currentVersions(of: change.address)
    guard change.set.erasures >= old.erasures else { return true }
    let new = change.set.versions.filter { change.set.erasures > old.erasures || !old.hasSeen($0) }
    if isUnderErasedPrefix, new.contains(where: { !$0.isDeletion }) { return false }
    guard new.contains(where: { distrusted.contains($0.device) }) else {
      if !new.isEmpty, change.set.erasures == old.erasures,
        distrusted.contains(where: { change.set.seen[$0] ?? 0 > old.seen[$0] ?? 0 })
      {
        // It was made from such a change, so a person has to look at it.
        try replica.insist(at: change.address, above: change.set)
        change.ancestors = []
      }
      return true
    }
    passedOn += 1
    // Its vector would say that they have replaced the versions here.
    change.set.versions = new.filter { !distrusted.contains($0.device) }
    change.set.seen = Dictionary(change.set.versions.map { ($0.device, $0.counter) }, uniquingKeysWith: max)
    change.contents = change.contents.filter { name, _ in change.set.versions.contains { $0.name == name } }
    change.ancestors = []
    return true
  }

  /// Leaves only the erasures of a change that needs a file which this device lacks. False if nothing is left.
  private func leaveOutIfFileIsLacking(_ change: inout Change) throws -> Bool {
    let ids = try replica.reconcileFiles(of: &change)
    guard !ids.isEmpty else {
      try replica.remove(WantedFiles.prefix(of: file.sender.id, in: share) + change.address.catalogKey)
      return true
    }
    try WantedFiles(
      device: file.sender.id, address: change.address, set: change.set, ids: ids,
      erasedPrefixCount: replica.tables.erasedPrefixCount(over: change.address)
    ).save(in: share, replica.transaction)
    change = Change(address: change.address, set: change.set.withoutHistory)
    return change.set.erasures > 0
  }

  private func take(_ chunk: DocumentLine) throws {
    guard let (record, files) = expected, chunk.address.subject == record.key,
      files.contains(where: { $0.id == chunk.address.partNames.first })
    else { return }
    try replica.transaction.write(
      chunk.document, to: Address(Keyspaces.chunk, owner: record.owner, key: chunk.address.key))
  }

  private mutating func requireExpectedChunks() throws {
    guard let (record, files) = expected.take() else { return }
    for file in files where try !file.isComplete(for: record, in: replica.transaction.catalog) {
      throw ChangeSetPart.Malformed()
    }
  }
}
