import Formats
import FoundationEssentials
import Profiles

extension Command {
  static let userGrant: Command = Command(
    name: "user grant", operands: "USER PREFIX",
    summary: "Let a user read or write the shared records under a prefix",
    details: """
      Shared records are those that have no owner. From now on, in all the user's sessions, keys with PREFIX mean \
      those. Where grants overlap, the longest prefix decides. A refused write exits 8. A grant that would hide \
      records of the user's own is refused. The first grant moves the store to format 2.
      """,
    flags: [.access], examples: ["secstore user grant desk@example.org Appointment/ --access read"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let (prefix, access) = (context.arguments[1], context.arguments.value(.access) ?? "")
    try accounts.grant(Grant.Access(rawValue: access), on: prefix, to: id)
    try context.report(
      ["id": id, "prefix": prefix, "access": access],
      "The user may \(access) the records under \"\(prefix)\".")
  }

  static let userGrants: Command = Command(
    name: "user grants", operands: "[USER]", summary: "List the grants of one user, or of all",
    details: "With --json each line has id, email, prefix and access.", examples: ["secstore user grants"]
  ) { context in
    let accounts = try context.accounts()
    let named = try context.arguments.operand(0).map { try accounts.user(accounts.id(of: $0)) }
    let list = try named == nil ? accounts.list() : nil
    let users: [(id: UUID, email: String?)] =
      (list?.users ?? [named].compactMap { $0 }).map { ($0.id, $0.email) }
      + (list?.damaged ?? []).map { ($0, nil) }
    let grants = try users.flatMap { user in try accounts.grants(of: user.id).map { (user: user, grant: $0) }
    }
    try context.list(grants, header: ["USER", "ACCESS", "PREFIX"]) {
      [
        "id": $0.user.id, "email": $0.user.email, "prefix": $0.grant.prefix,
        "access": $0.grant.access.rawValue,
      ]
    } row: {
      [$0.user.email ?? $0.user.id.text, $0.grant.access.rawValue, $0.grant.prefix]
    }
  }

  static let userRevoke: Command = Command(
    name: "user revoke", operands: "USER PREFIX", summary: "Take a grant back, at once",
    examples: ["secstore user revoke desk@example.org Appointment/"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let prefix = context.arguments[1]
    try accounts.revokeGrant(on: prefix, from: id)
    try context.report(["id": id, "prefix": prefix], "The grant is revoked.")
    for wider in try accounts.grants(of: id) where prefix.hasPrefix(wider.prefix) {
      context.messages.note(
        "The user may still \(wider.access.rawValue) those records, by the grant of \"\(wider.prefix)\".")
    }
  }
}

extension Flag {
  fileprivate static let access: Flag = Flag(
    "--access", value: "read|write", "What the user may do", isRequired: true)
}
