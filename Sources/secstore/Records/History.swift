import Formats
import SecureStorage

extension Command {
  static let historyKeep: Command = Command(
    name: "history keep", operands: "PREFIX", summary: "Keep the versions that are overwritten or deleted",
    details: """
      It covers every owner's records under PREFIX; '' means all. A version goes by itself when its days have passed, \
      or when its record is erased. Giving a prefix again changes its days. It moves the store to format 2.
      """,
    flags: [.days], examples: ["secstore history keep Patient/ --days 90"]
  ) { context in
    let prefix = context.arguments[0]
    let days = try context.arguments.number(.days, as: Int.self, wanted: "a number of days, such as 90") ?? 0
    try context.store().keepHistory(withPrefix: prefix, days: days)
    try context.report(
      ["prefix": prefix, "days": days],
      "Old versions under \"\(prefix)\" are kept for \(days.counting("day")).")
  }

  static let historyStop: Command = Command(
    name: "history stop", operands: "PREFIX", summary: "Keep no more versions under a prefix",
    details: "Those that there are stay until their days have passed.",
    examples: ["secstore history stop Patient/"]
  ) { context in
    try context.store().stopHistory(withPrefix: context.arguments[0])
    try context.report(
      ["prefix": context.arguments[0]],
      "No more versions are kept. Those that there are stay until their days have passed.")
  }

  static let historyList: Command = Command(
    name: "history ls", operands: "[KEY]",
    summary: "List a record's versions, or the prefixes that have history",
    details: """
      Versions come oldest first, and a deletion is a line of its own. With --json each has revision, modified, deleted, \
      current and size. Without KEY each line has prefix, days and keeping.
      """,
    flags: Flag.owner, examples: ["secstore history ls Patient/42"]
  ) { context in
    guard let key = context.arguments.operand(0) else {
      return try context.list(context.store().historyRules(), header: ["PREFIX", "KEPT FOR"]) {
        ["prefix": $0.prefix, "days": $0.days, "keeping": $0.isKeeping]
      } row: {
        ["\"\($0.prefix)\"", $0.days.counting("day")] + ($0.isKeeping ? [] : ["(stopped)"])
      }
    }
    let versions = try context.records().history(forKey: key)
    guard !versions.isEmpty else { throw StoreError.recordNotFound(key) }
    try context.list(versions, header: ["REVISION", "MODIFIED", "SIZE"]) {
      [
        "revision": $0.revision, "modified": $0.modified, "deleted": $0.isDeletion, "current": $0.isCurrent,
        "size": $0.size,
      ]
    } row: {
      [String($0.revision), $0.modified.timestamp, $0.isDeletion ? "deleted" : "\($0.size) B"]
        + ($0.isCurrent ? ["(current)"] : [])
    }
  }

  static let revert: Command = Command(
    name: "revert", operands: "KEY", summary: "Undo a change: save an old version again, as a new revision",
    details:
      "Without --revision it is the version before the last change, so it also brings back a deleted record.",
    flags: [.revision] + Flag.owner,
    examples: ["secstore revert Patient/42", "secstore revert Patient/42 --revision 17"]
  ) { context in
    let key = context.arguments[0]
    let revision = try context.records().revert(forKey: key, toRevision: context.arguments.number(.revision))
    try context.report(
      ["key": key, "revision": revision], "Reverted \"\(key)\". It is now at revision \(revision).")
  }
}

extension Context {
  /// The record that the first operand names, in the version that the flags ask for.
  func chosenVersion() throws -> Record {
    try arguments.requireAtMostOne(of: .revision, .at)
    let (key, revision, time) = (
      arguments[0], try arguments.number(.revision, as: UInt64.self), try arguments.period(.at)
    )
    let records = try records()
    if let revision { return try records.snapshot { try $0.existingRecord(forKey: key, revision: revision) } }
    guard let time = time?.upperBound else { return try records.existingRecord(forKey: key) }
    guard let record = try records.record(forKey: key, at: time) else {
      throw StoreError(
        .versionNotFound,
        "The record \"\(key)\" was absent at \(time.timestamp), or history does not have that version.",
        hint: "", remedies: [.listVersions], key: key)
    }
    return record
  }
}

extension Flag {
  static let revision: Flag = Flag("--revision", value: "N", "The version with this revision, from history")
  static let at: Flag = Flag(
    "--at", value: "TIME", "The version as it was at the end of this day, minute or second")
  fileprivate static let days: Flag = Flag(
    "--days", value: "N", "How long to keep each version", isRequired: true)
}
