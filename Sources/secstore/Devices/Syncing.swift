import Formats
import Glibc
import Sync

extension Command {
  static let sync: Command = Command(
    name: "sync", operands: "[NAME]", summary: "Exchange changes with the trusted devices",
    details: """
      Without NAME it syncs every share. Conflicts, having no peer, and a change set that has only half arrived are \
      reported, and are not an error. After a change set that is forged, altered, replayed or missing, it does the rest \
      and exits with 5.
      """,
    flags: [.snapshot], examples: ["secstore sync", "secstore sync family"]
  ) { context in
    let replicator = try context.replicator()
    let names = try context.arguments.operand(0).map { [$0] } ?? replicator.shares().map(\.name)
    if names.isEmpty { context.messages.note(noShares) }
    var failures: [StoreError] = []
    for name in names {
      // One stick that is not plugged in must not hold up the other shares.
      do {
        let report = try replicator.sync(
          name, sendingSnapshot: context.arguments.has(.snapshot),
          progress: context.progress("Syncing \(name)"))
        try context.show(report)
        failures += report.refusals
      } catch let error as StoreError where error.code != .cancelled && !error.isErrno(EPIPE) {
        failures.append(error)
      }
    }
    guard !failures.isEmpty else { return }
    // A refusal decides the exit status, whatever failed after it.
    let index = failures.lastIndex { $0.code.category == .integrity } ?? failures.count - 1
    let worst = failures.remove(at: index)
    failures.forEach(context.messages.fail)
    throw worst
  }

  static let syncStatus: Command = Command(
    name: "sync status", summary: "Show the shares, their devices, and what waits to be sent",
    details: "It does not contact the remote.", examples: ["secstore sync status"]
  ) { context in
    let shares = try context.replicator().shares()
    if shares.isEmpty { context.messages.note(noShares) }
    for (index, share) in shares.enumerated() {
      guard !context.isJSON else {
        try context.output.json(share.fields)
        continue
      }
      if index > 0 { try context.output.line() }
      try context.output.table(share.rows)
    }
  }

  static let syncConflicts: Command = Command(
    name: "sync conflicts", summary: "List the conflicts, with their versions",
    details: """
      The version called current has won on every device, and the others are kept until sync resolve. With --json each \
      version has its whole document.
      """,
    examples: ["secstore sync conflicts"]
  ) { context in
    let conflicts = try context.replicator().conflicts()
    if conflicts.isEmpty { context.messages.note("There are no conflicts.") }
    for conflict in conflicts {
      guard !context.isJSON else {
        try context.output.json(conflict.fields)
        continue
      }
      let owner = conflict.isAccount ? " (account)" : conflict.owner.map { " (user \($0.text))" } ?? ""
      try context.output.line(conflict.key + owner)
      try context.output.table(conflict.versions.map(\.row))
    }
  }

  static let syncResolve: Command = Command(
    name: "sync resolve", operands: "KEY", summary: "Resolve a conflict by keeping one version",
    details: """
      The others are dropped, on every device that syncs afterwards. To merge by hand, put the merged record and keep \
      current. --user is needed only where several users have a conflict under KEY.
      """,
    flags: [.keep, .sharedUser], examples: ["secstore sync resolve child.profile.42 --keep current"]
  ) { context in
    let (key, version) = (context.arguments[0], context.arguments.value(.keep) ?? "")
    try context.replicator().resolve(key: key, owner: context.sharedUser(), keeping: version)
    try context.report(
      ["key": key, "kept": version], "Kept \(version). The next sync tells the other devices.")
  }

  private static let noShares: String = "This store has no share. Add one with `secstore sync add`."
}

extension Flag {
  fileprivate static let snapshot: Flag = Flag(
    "--snapshot", "Send a full change set, which replaces this device's earlier ones")
  fileprivate static let keep: Flag = Flag(
    "--keep", value: "VERSION", "The version, as sync conflicts names it", isRequired: true)
}

extension Context {
  fileprivate func show(_ result: SyncReport) throws {
    let sent = result.sent.counting("change") + (result.sentSnapshot ? " in a full change set" : "")
    try report(
      [
        "share": result.share, "received": result.received, "receivedChangeSets": result.receivedChangeSets,
        "sent": result.sent, "sentChangeSet": result.sentChangeSet, "snapshot": result.sentSnapshot,
        "conflicts": result.conflicts, "notices": result.notices.map(\.fields),
        "refusals": result.refusals.map(\.fields),
      ], "\(result.share): received \(result.received.counting("change")), sent \(sent).")
    guard !isJSON else { return }
    result.notices.forEach(messages.warn)
    if result.conflicts > 0 {
      messages.note("\(result.conflicts.counting("conflict")) to resolve: see `secstore sync conflicts`.")
    }
  }
}

extension StoreError {
  fileprivate var fields: JSONFields { ["code": code.name, "message": message, "hint": hint] }
}

extension ShareStatus {
  fileprivate var fields: JSONFields {
    func list(_ devices: [Device]) -> [JSONFields] {
      devices.map { device in
        var fields = device.identity.fields
        fields.add("lastAccepted", device.lastAccepted)
        return fields
      }
    }
    return [
      "share": name, "remote": remote, "user": user, "prefix": prefix, "lastSent": lastSent,
      "pending": pending,
      "snapshotDue": isSnapshotDue, "conflicts": conflicts, "trusted": list(trusted),
      "revoked": list(revoked),
    ]
  }

  fileprivate var rows: [[String]] {
    let limits = [user.map { "of user \($0.text)" }, prefix.map { "under \($0)" }].compactMap { $0 }
    func list(_ devices: [Device], as label: String) -> [[String]] {
      devices.map { [label, "\($0.identity.id), accepted up to change set \($0.lastAccepted)"] }
    }
    let facts: [[String]] = [
      ["Share", name], ["Remote", remote],
      ["Covers", limits.isEmpty ? "the whole store" : "the records " + limits.joined(separator: " ")],
      ["Last sent", lastSent == 0 ? "nothing yet" : "change set \(lastSent)"],
      ["To send", isSnapshotDue ? "a full change set" : pending.counting("change")],
      ["Conflicts", conflicts.grouped],
    ]
    return facts + (trusted.isEmpty ? [["Trusted", "no device"]] : list(trusted, as: "Trusted"))
      + list(revoked, as: "Revoked")
  }
}

extension Conflict {
  fileprivate var fields: JSONFields {
    let versions: [JSONFields] = versions.map {
      [
        "version": $0.name, "device": $0.device, "modified": $0.modified, "deleted": $0.isDeletion,
        "value": $0.document,
      ]
    }
    return ["key": key, "owner": owner, "kind": isAccount ? "account" : "record", "versions": versions]
  }
}

extension Conflict.Version {
  private static let shownCharacters: Int = 60

  fileprivate var document: RawJSON? { json.map { RawJSON(compacting: $0) } }

  fileprivate var row: [String] {
    let text = document?.jsonText ?? (isDeletion ? "(deleted)" : "")
    let start = text.prefix(Self.shownCharacters)
    return [
      "  " + name, device ?? "this device", modified?.timestamp ?? "",
      start + (start.endIndex == text.endIndex ? "" : "…"),
    ]
  }
}
