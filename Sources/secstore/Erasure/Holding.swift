import Formats
import SecureStorage

extension Command {
  static let holdAdd: Command = Command(
    name: "hold add", operands: "NAME", summary: "Place a legal hold on records",
    details: """
      What it covers can still be changed, and every version is kept. Nothing deletes or erases it, here or from \
      another device, and the store cannot be destroyed: such a command exits 6. It covers every owner's records, \
      unless --user names one. It moves the store to format 2.
      """,
    flags: [.heldPrefix, .keysFrom, .sharedUser, .until],
    examples: ["secstore hold add case-2031 --prefix Patient/42/ --until 2033-12-31"]
  ) { context in
    let arguments = context.arguments
    let keys = try arguments.value(.keysFrom).map(context.readKeys)
    guard keys?.isEmpty != true else {
      throw StoreError.usage("The list of keys is empty.", hint: "Check the file.")
    }
    let hold = Hold(
      arguments[0], prefix: arguments.value(.heldPrefix), keys: Set(keys ?? []),
      user: try context.sharedUser(),
      until: try arguments.period(.until)?.upperBound)
    try context.store().addHold(hold)
    try context.report(hold.fields, "Placed the hold \"\(hold.name)\" on \(hold.covered).")
    let spaced = hold.keys.filter { $0.hasPrefix(" ") || $0.hasSuffix(" ") }.sorted()
    guard !spaced.isEmpty else { return }
    context.messages.warn(
      StoreError(
        .invalidKey, "The hold takes the spaces around these keys as part of them: \(spaced.someNames).",
        hint: "If they are a mistake, correct the file and place another hold."))
  }

  static let holdList: Command = Command(
    name: "hold ls", summary: "List the legal holds",
    details: "With --json each line has name, prefix, keys, user and until.",
    examples: ["secstore hold ls"]
  ) { context in
    try context.list(context.store().holds(), header: ["NAME", "COVERS", "ENDS"], fields: \.fields) {
      [$0.name, $0.covered, $0.until.map { "until \($0.timestamp)" } ?? "until released"]
    }
  }

  static let holdRemove: Command = Command(
    name: "hold rm", operands: "NAME", summary: "Release a legal hold",
    details: "The old versions that only it kept are removed. On a terminal it asks first.",
    examples: ["secstore hold rm case-2031"]
  ) { context in
    let (name, store) = (context.arguments[0], try context.store())
    if try store.holds().contains(where: { $0.name == name }) {
      try context.confirmOnTerminal(
        "Release the hold \"\(name)\", and remove the old versions that only it kept?")
    }
    try store.removeHold(named: name)
    try context.report(["released": name], "Released the hold \"\(name)\".")
  }
}

extension Hold {
  fileprivate var fields: JSONFields {
    ["name": name, "prefix": prefix, "keys": keys.sorted(), "user": user, "until": until]
  }

  fileprivate var covered: String {
    let parts = [prefix.map { "the prefix \"\($0)\"" }, keys.isEmpty ? nil : keys.count.counting("key")]
      .compactMap { $0 }
    return (parts.isEmpty ? "all records" : parts.joined(separator: " and "))
      + (user.map { " of user \($0.text)" } ?? "")
  }
}

extension Flag {
  fileprivate static let heldPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "The records whose keys start with this")
  fileprivate static let until: Flag = Flag(
    "--until", value: "DATE", "End by itself after this day. Default: only by hold rm")
}
