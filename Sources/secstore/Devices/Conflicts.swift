import Formats
import Sync

extension Command {
  static let syncConflicts: Command = Command(
    name: "sync conflicts", summary: "List the conflicts, with their versions",
    details: """
      The version called current has won on every device, and the others are kept until sync resolve. One called \
      incoming is an erasure or a deletion that waits. With --json each version has its whole document, and each \
      conflict has fields (those that differ), ancestor and waitsFor.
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
      let owner =
        conflict.isAccount
        ? " (account)"
        : conflict.owner.map { " (\(conflict.isPrivate ? "private, " : "")user \($0.text))" } ?? ""
      try context.output.line(conflict.key + owner)
      try context.output.table(conflict.versions.map(\.row))
      if let cause = conflict.waitsFor { try context.output.line("  It waits since \(cause.explanation).") }
      if let ancestor = conflict.ancestor {
        try context.output.line("  Both started from: \(RawJSON(compacting: ancestor).shortened)")
      }
      let fields = conflict.differingFields.filter { !$0.isEmpty }
      if !fields.isEmpty { try context.output.line("  They differ in: \(fields.joined(separator: ", "))") }
    }
  }

  static let syncResolve: Command = Command(
    name: "sync resolve", operands: "[KEY]", summary: "Resolve a conflict by keeping one version",
    details: """
      The others are dropped, on every device that syncs afterwards. To merge by hand, put the merged record and keep \
      current. --user is needed only where several users have a conflict under KEY.

      --all leaves conflicts with an erasure or a hold, since keeping such a record sends it to devices that erased it.
      """,
    flags: [.keep, .allConflicts, .sharedUser],
    examples: [
      "secstore sync resolve child.profile.42 --keep current", "secstore sync resolve --all --keep current",
    ]
  ) { context in
    let (key, version) = (context.arguments.operand(0), context.arguments.value(.keep) ?? "")
    try context.arguments.requireAtMostOne(of: .allConflicts, .sharedUser)
    guard (key == nil) == context.arguments.has(.allConflicts),
      key != nil || version == Conflict.Version.current
    else {
      throw StoreError.usage(
        "sync resolve needs KEY, or else --all with --keep current.", hint: "Give one of them.")
    }
    let replicator = try context.replicator()
    if let key {
      try replicator.resolve(key: key, owner: context.sharedUser(), keeping: version)
      return try context.report(
        ["key": key, "kept": version], "Kept \(version). The next sync tells the other devices.")
    }
    let count = try replicator.resolveAllKeepingCurrent()
    let left = try replicator.waitingChanges().filter(\.cause.isConflict).map(\.key)
    try context.report(
      ["resolved": count, "kept": version, "left": left], "Resolved \(count.counting("conflict")).")
    if !left.isEmpty {
      context.messages.note("Left, since each is with an erasure or a hold: \(left.someNames).")
    }
  }
}

extension WaitingChange.Cause {
  /// Completes "It waits since …".
  var explanation: String {
    switch self {
    case .erasure: "another device erased this key, and may have meant another record"
    case .erasedPrefix: "another device erased the prefix without knowing this record"
    case .hold: "a legal hold covers what another device deleted or erased"
    case .file: "the bytes of its stored file have not arrived"
    default: "it is in another version of the app's model"
    }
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
    return [
      "key": key, "owner": owner, "kind": isAccount ? "account" : "record", "versions": versions,
      "fields": differingFields,
      "ancestor": ancestor.map { RawJSON(compacting: $0) }, "waitsFor": waitsFor?.description,
      "private": isPrivate,
    ]
  }
}

extension Conflict.Version {
  fileprivate var document: RawJSON? { json.map { RawJSON(compacting: $0) } }

  fileprivate var row: [String] {
    let origin = device ?? (name == Self.incoming ? "another device" : "this device")
    return [
      "  " + name, origin, modified?.timestamp ?? "", document?.shortened ?? (isDeletion ? "(deleted)" : ""),
    ]
  }
}

extension RawJSON {
  fileprivate var shortened: String { jsonText.count > 60 ? jsonText.prefix(60) + "…" : jsonText }
}

extension Flag {
  fileprivate static let keep: Flag = Flag(
    "--keep", value: "VERSION", "The version, as sync conflicts names it", isRequired: true)
  fileprivate static let allConflicts: Flag = Flag("--all", "Every conflict between edits")
}
