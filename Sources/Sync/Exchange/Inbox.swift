/// What one peer has put on the remote since the last change set that was taken from it.
struct Inbox {
  let sender: DeviceIdentity
  /// Authentic and addressed to this device, oldest first. None is older than the newest full change set.
  private(set) var files: [ChangeSetFile] = []
  /// Why each of the others cannot be used, by number.
  private(set) var faults: [UInt64: StoreError] = [:]
  /// Those of the newest file, which repeats all earlier ones.
  private(set) var revocations: [Revocation] = []
  private(set) var receiveOnly: [String] = []

  init(
    from sender: DeviceIdentity, names: [ChangeSetName], in directory: Directory, share: String,
    keys: DeviceKeys
  )
    throws
  {
    self.sender = sender
    for name in names.sorted(by: { $0.number > $1.number }) where files.last?.cover.isFull != true {
      do {
        let file = try ChangeSetFile(name, in: directory, from: sender, share: share)
        let preamble = try file.read(with: keys) { preamble, _ in preamble }
        if files.isEmpty { (revocations, receiveOnly) = (preamble.revocations, preamble.receiveOnly ?? []) }
        files.append(file)
      } catch let error as StoreError where error.concernsChangeSet {
        faults[name.number] = error
      }
    }
    files.reverse()
  }

  /// The revocations to honour, each with the device that it came from.
  ///
  /// They take effect before any change is merged, so the order of the peers does not matter. A device that
  /// an unchallenged one revokes has no say; devices that revoke each other are all revoked.
  static func revocations(in inboxes: [Inbox]) -> [(revocation: Revocation, by: DeviceIdentity)] {
    func targets(of inboxes: [Inbox]) -> Set<DeviceIdentity> {
      Set(inboxes.flatMap(\.revocations).map(\.identity))
    }
    let challenged = targets(of: inboxes)
    let silenced = targets(of: inboxes.filter { !challenged.contains($0.sender) })
    return inboxes.filter { !silenced.contains($0.sender) }.flatMap { inbox in
      inbox.revocations.map { ($0, inbox.sender) }
    }
  }

  /// Nil if `file` may be taken next. A sender that was killed during an upload gives up that number, and
  /// sends the same changes again after the same predecessor, so either link will do.
  func obstacle(to file: ChangeSetFile, after peer: Peer) -> StoreError? {
    let previous = file.cover.previous
    if file.cover.isFull || previous == peer.accepted || previous == peer.beforeAccepted { return nil }
    guard previous.number > peer.accepted.number else {
      return .refused(file.name, from: sender, "does not follow the last one that was taken from it")
    }
    return faults.filter { $0.key <= previous.number }.max { $0.key < $1.key }?.value
      ?? .missing(previous.number, from: sender)
  }
}

extension StoreError {
  /// Whether only one change set is at fault, and the rest of the sync can go on.
  var concernsChangeSet: Bool { [.changeSetRefused, .changeSetIncomplete, .noPeer].contains(code) }

  static func missing(_ number: UInt64, from sender: DeviceIdentity) -> StoreError {
    StoreError(
      .changeSetMissing, "Change set \(number) of device \(sender.id) is missing from the remote.",
      hint:
        "If it is still on its way, sync again later. Otherwise send a full change set from that device.",
      remedies: [.sendFullChangeSet]
    )
  }
}
