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

  private static let noShares: String = "This store has no share. Add one with `secstore sync add`."
}

extension Flag {
  fileprivate static let snapshot: Flag = Flag(
    "--snapshot", "Send a full change set, which replaces this device's earlier ones")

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
        "erased": result.erased.map {
          ["key": $0.key, "owner": $0.owner, "kind": $0.isUser ? "user" : "record"] as JSONFields
        },
        "waiting": result.waiting.map {
          ["key": $0.key, "owner": $0.owner, "cause": $0.cause.description] as JSONFields
        },
      ], "\(result.share): received \(result.received.counting("change")), sent \(sent).")
    guard !isJSON else { return }
    result.notices.forEach(messages.warn)
    if !result.erased.isEmpty {
      messages.note("Erased here, as on another device: \(result.erased.map(\.key).someNames).")
    }
    // A notice has named those that wait for a file.
    let waiting = result.waiting.filter { $0.cause != .file }
    for (cause, changes) in Dictionary(grouping: waiting, by: \.cause).sorted(by: {
      $0.key.description < $1.key.description
    }) {
      messages.note("Waiting, since \(cause.explanation): \(changes.map(\.key).someNames).")
    }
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
        fields.add("label", device.label)
        fields.add("lastHeard", device.lastHeard)
        fields.add("receiveOnly", device.receivesOnly)
        fields.add("needsUpgrade", device.needsUpgrade)
        return fields
      }
    }
    return [
      "share": name, "remote": remote, "user": user, "prefix": prefix, "lastSent": lastSent,
      "pending": pending,
      "snapshotDue": isSnapshotDue, "conflicts": conflicts, "trusted": list(trusted),
      "revoked": list(revoked), "waiting": waiting, "merge": mergesFields ? "fields" : "none",
    ]
  }

  fileprivate var rows: [[String]] {
    let limits = [user.map { "of user \($0.text)" }, prefix.map { "under \($0)" }].compactMap { $0 }
    func list(_ devices: [Device], as label: String) -> [[String]] {
      devices.map { device in
        let facts: [String?] = [
          device.identity.id + (device.label.map { " (\($0))" } ?? ""),
          "accepted up to change set \(device.lastAccepted)",
          device.lastHeard.map { "last heard \($0.timestamp)" }
            ?? (device.lastAccepted == 0 ? "never heard from" : nil),
          device.receivesOnly ? "receives only" : nil,
          device.needsUpgrade
            ? "runs release 1: stored files, private records and schema versions wait for its upgrade" : nil,
        ]
        return [label, facts.compactMap { $0 }.joined(separator: ", ")]
      }
    }
    let facts: [[String]] = [
      ["Share", name], ["Remote", remote],
      ["Covers", limits.isEmpty ? "the whole store" : "the records " + limits.joined(separator: " ")],
      ["Last sent", lastSent == 0 ? "nothing yet" : "change set \(lastSent)"],
      ["To send", isSnapshotDue ? "a full change set" : pending.counting("change")],
      ["Conflicts", conflicts.grouped + (mergesFields ? " (edits to different fields merge)" : "")],
      ["Waiting", waiting.counting("change")],
    ]
    return facts + (trusted.isEmpty ? [["Trusted", "no device"]] : list(trusted, as: "Trusted"))
      + list(revoked, as: "Revoked")
  }
}
