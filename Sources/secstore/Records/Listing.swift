import SecureStorage

extension Command {
  static let ls: Command = Command(
    name: "ls", operands: "[PREFIX]", summary: "List keys in byte order",
    details: "With --json each line has key, revision, size, modified and file.",
    flags: [.long, .limit, .after] + Flag.owner, examples: ["secstore ls Patient/ --long --limit 20"]
  ) { context in
    let pageLength = 1000
    var remaining: Int = try context.arguments.number(.limit) ?? .max
    var last = context.arguments.value(.after)
    try context.records().snapshot { snapshot in
      if context.arguments.has(.long), context.output.isTerminal, !context.isJSON {
        try context.output.line(
          "MODIFIED".padded(to: 26) + "SIZE".rightAligned(to: 10) + "  " + "REVISION".padded(to: 13) + "KEY")
      }
      while remaining > 0 {
        let page = try snapshot.list(
          withPrefix: context.arguments[0], after: last, limit: min(remaining, pageLength))
        for info in page { try printRow(info, context) }
        remaining = page.count < pageLength ? 0 : remaining - page.count
        last = page.last?.key
      }
    }
  }

  private static func printRow(_ info: RecordInfo, _ context: Context) throws {
    if context.isJSON {
      try context.output.json([
        "key": info.key, "revision": info.revision, "size": info.size, "modified": info.modified,
        "file": info.file,
      ])
    } else if context.arguments.has(.long) {
      let figures = "\(info.size) B".rightAligned(to: 10) + "  " + "rev \(info.revision)".padded(to: 11)
      try context.output.line("\(info.modified.timestamp)  \(figures)  \(info.key)")
    } else {
      try context.output.key(info.key)
    }
  }
}

extension Output {
  /// A key on a line of its own, exact unless on a terminal, so that another command can take it.
  func key(_ key: String) throws { try document(Bytes((key + "\n").utf8)) }
}

extension Flag {
  fileprivate static let long: Flag = Flag("--long", "Show the time, size and revision too", short: "-l")
  fileprivate static let limit: Flag = Flag("--limit", value: "N", "List at most this many")
  fileprivate static let after: Flag = Flag("--after", value: "KEY", "Start after this key")
}
