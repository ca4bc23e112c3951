import FoundationEssentials
import Profiles
import Sync

extension Command {
  static let syncIdentity: Command = Command(
    name: "sync id", summary: "Print this device's public identity",
    details: """
      Give the line to the owner of each other device, by a way that nobody can alter. It holds no secret. A store \
      that was restored, copied, moved or rolled back has a new one.
      """,
    flags: [.newIdentity], examples: ["secstore sync id"]
  ) { context in
    let replicator = try context.replicator()
    let isRenewing = context.arguments.has(.newIdentity)
    if isRenewing {
      try context.confirm("Replace this device's identity? Other devices must then trust the new one.")
    }
    let identity = try isRenewing ? replicator.renewIdentity() : replicator.identity()
    try context.print(identity.fields, text: identity.description)
  }

  static let syncAdd: Command = Command(
    name: "sync add", operands: "NAME REMOTE", summary: "Share the store, or a part of it, through a remote",
    details: """
      NAME must be the same on every device. REMOTE is a folder, or rclone:REMOTE:PATH. Without --user and --prefix \
      the whole store is shared, with its accounts and audit log. Nothing is sent until a device is trusted.
      """,
    flags: [.sharedUser, .sharedPrefix, .merge],
    examples: [
      "secstore sync add home ~/Sync/secstore",
      "secstore sync add family rclone:s3:bucket --prefix child.profile.42",
    ]
  ) { context in
    let (name, user) = (context.arguments[0], try context.sharedUser())
    let replicator = try context.replicator()
    try replicator.addShare(
      name, remote: context.arguments[1].expandingHome, user: user,
      prefix: context.arguments.value(.sharedPrefix),
      mergesFields: context.arguments.value(.merge) == "fields")
    try context.report(
      ["share": name], "Added the share \(name).",
      "Add it on the other device too. Then run `secstore sync trust \(name) IDENTITY` on each, with the other's `secstore sync id`."
    )
  }

  static let syncMove: Command = Command(
    name: "sync move", operands: "NAME REMOTE", summary: "Change a share's remote",
    details: "If the new remote lacks this device's change sets, the next sync fills it.",
    examples: ["secstore sync move home /media/stick/secstore"]
  ) { context in
    let name = context.arguments[0]
    try context.replicator().moveShare(name, to: context.arguments[1].expandingHome)
    try context.report(["share": name], "Moved the share \(name).")
  }

  static let syncRemove: Command = Command(
    name: "sync rm", operands: "NAME", summary: "Stop syncing a share",
    details: "The records stay, here and on the remote.", examples: ["secstore sync rm family"]
  ) { context in
    let (name, replicator) = (context.arguments[0], try context.replicator())
    if try replicator.shares().contains(where: { $0.name == name }) {
      try context.confirm("Remove the share \(name), and forget which devices it trusts and has revoked?")
    }
    try replicator.removeShare(name)
    try context.report(["share": name], "Removed the share \(name).")
  }

  static let syncTrust: Command = Command(
    name: "sync trust", operands: "NAME IDENTITY", summary: "Let another device read and write a share",
    details: """
      The next sync sends it a full change set. That device must trust this one too. Run it again to change the label.

      With --receive-only nothing that it sends is taken, even if another device passes it on, and the others learn to \
      do the same. That lasts as long as its identity, and moves the store to format 2.
      """,
    flags: [.label, .receiveOnly],
    examples: [#"secstore sync trust home "$THEIR_IDENTITY""#]
  ) { context in
    let (name, device) = (context.arguments[0], try DeviceIdentity(context.arguments[1]))
    let replicator = try context.replicator()
    try replicator.trust(
      device, in: name, label: context.arguments.value(.label),
      receivesOnly: context.arguments.has(.receiveOnly))
    let receivesOnly =
      try replicator.shares().first { $0.name == name }?.trusted.first { $0.identity == device }?.receivesOnly
      == true
    try context.report(
      ["share": name, "trusted": device.id, "receiveOnly": receivesOnly],
      "The share \(name) trusts device \(device.id)\(receivesOnly ? " to receive only" : "").")
  }

  static let syncRevoke: Command = Command(
    name: "sync revoke", operands: "NAME IDENTITY",
    summary: "Revoke a device's access to a share, permanently",
    details: """
      It is sent nothing newer and nothing more is taken from it. The other devices do the same once they have synced \
      after this one. What it has already, it keeps. IDENTITY may also be the short id that sync status shows.
      """,
    examples: ["secstore sync revoke home 5f1c09a2b7e4d368"]
  ) { context in
    let (name, text, replicator) = (context.arguments[0], context.arguments[1], try context.replicator())
    let shares = try replicator.shares()
    let known = shares.flatMap { $0.trusted + $0.revoked }.map(\.identity)
    let device = try known.first { $0.id == text.lowercased() } ?? DeviceIdentity(text)
    let label = shares.flatMap(\.trusted).first { $0.identity == device }?.label.map { " (\($0))" } ?? ""
    if shares.contains(where: { $0.name == name }) {
      try context.confirmOnTerminal("Revoke device \(device.id)\(label) in the share \(name) for good?")
    }
    try replicator.revoke(device, in: name)
    try context.report(
      ["share": name, "revoked": device.id], "Revoked device \(device.id).",
      "Run `secstore sync \(name)` to tell the other devices.")
    for share in shares where share.name != name && share.trusted.contains(where: { $0.identity == device }) {
      context.messages.note("The share \(share.name) still trusts it.")
    }
  }
}

extension Flag {
  static let sharedUser: Flag = Flag("--user", value: "USER", "This user's records, by email or id")
  fileprivate static let sharedPrefix: Flag = Flag(
    "--prefix", value: "PREFIX", "The records whose keys start with this")
  fileprivate static let merge: Flag = Flag(
    "--merge", value: "fields|none", "With fields, edits to different fields of a record merge by themselves")
  fileprivate static let receiveOnly: Flag = Flag(
    "--receive-only", "It reads, and nothing that it sends is taken")
  fileprivate static let newIdentity: Flag = Flag(
    "--new", "Create a new identity, which a revoked device needs")
}

extension Context {
  func replicator() throws -> Replicator { Replicator(try store()) }

  /// An erasure reaches other people's stores, which whoever confirms it must know.
  func confirmErasure(_ question: String) throws {
    // Only advice depends on it, so damage to the list of shares must not stop an erasure.
    var shares: [String] = []
    let replicator = try replicator()
    do { shares = try replicator.shares().filter { !$0.trusted.isEmpty }.map(\.name) } catch let error
      as StoreError
    {
      messages.warn(
        error.preceded(by: "The shares could not be read, so this erasure may reach other devices too."))
    }
    if !shares.isEmpty {
      messages.note(
        """
        This store syncs: \(shares.joined(separator: ", ")). What a share covers is erased on its other devices \
        too. It stays there and on the remote until all of them have synced.
        """)
    }
    try confirm(question)
  }

  /// An id need not be known here yet: a device may hold a user's records without their account.
  func sharedUser() throws -> UUID? {
    try arguments.value(.sharedUser).map { try UUID(uuidString: $0) ?? Accounts(store()).id(of: $0) }
  }
}

extension DeviceIdentity {
  var fields: JSONFields { ["id": id, "identity": description] }
}
