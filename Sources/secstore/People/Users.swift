import FoundationEssentials
import Profiles

extension Command {
  static let userAdd: Command = Command(
    name: "user add", operands: "EMAIL", summary: "Create an account",
    details: """
      A password has 12 characters or more, with an uppercase letter, a lowercase letter, a digit and a special \
      character. Prints the user's id.
      """,
    flags: [.fullName, .passwordFile], examples: ["secstore user add ada@example.org --name 'Ada Lovelace'"]
  ) { context in
    let (email, name) = (context.arguments[0], context.arguments.value(.fullName) ?? "")
    if !context.arguments.has(.passwordFile) {
      try Validator.require(Validator.problems(email: email) + Validator.problems(fullName: name))
    }
    let accounts = try context.accounts()
    let password = try context.newUserSecret(
      "password", from: .passwordFile, rules: Validator.problems(password:confirmation:))
    let user = try accounts.register(email: email, password: password, fullName: name)
    try context.afterTheWork { try context.print(user.fields, text: user.id.text) }
    try context.output.flush()
    context.messages.note("Created the account. For a quicker way in, see user biometric and user passcode.")
  }

  static let userImport: Command = Command(
    name: "user import", operands: "FILE", summary: "Create accounts from another system's list, all or none",
    details: """
      FILE is a table or JSON with email, name and password_hash. A hash is bcrypt ($2a$, $2b$ or $2y$) of cost 4 to \
      16. People keep their passwords, and each hash is replaced at the first login. With --json it prints \
      imported, dryRun and users.
      """,
    flags: [.dryRun], examples: ["secstore user import staff.csv"]
  ) { context in
    let isDryRun = context.arguments.has(.dryRun)
    let users = try context.accounts().importAccounts(
      from: context.source(context.arguments[0]), dryRun: isDryRun)
    try context.report(
      [
        "imported": users.count, "dryRun": isDryRun,
        "users": users.map { ["id": isDryRun ? UUID?.none : $0.id, "email": $0.email] as JSONFields },
      ],
      "\(isDryRun ? "Would import" : "Imported") \(users.count.counting("account")).")
  }

  static let userUpdate: Command = Command(
    name: "user update", operands: "USER", summary: "Change a name or an email",
    flags: [.newName, .newEmail],
    examples: ["secstore user update ada@example.org --name 'Ada King' --email ada.king@example.org"]
  ) { context in
    let (name, email) = (context.arguments.value(.newName), context.arguments.value(.newEmail))
    guard name != nil || email != nil else {
      throw StoreError.usage("There is nothing to change.", hint: "Give --name or --email.")
    }
    let (accounts, id) = try context.namedUser()
    let user = try accounts.update(id, email: email, fullName: name)
    try context.report(user.fields, "The account is updated.")
  }

  static let userList: Command = Command(
    name: "user ls", summary: "List the accounts",
    details: "An account whose file is damaged is listed by its id alone.",
    examples: ["secstore user ls --json"]
  ) { context in
    let list = try context.accounts().list()
    if context.isJSON {
      return try (list.users.map(\.fields) + list.damaged.map(User.fields(ofDamaged:))).forEach(
        context.output.json)
    }
    if list.users.isEmpty && list.damaged.isEmpty {
      context.messages.note("There are no accounts. Create one with user add.")
    }
    try context.output.list(
      list.users.map { [$0.id.text, $0.status.description, $0.email, $0.fullName] }
        + list.damaged.map { [$0.text, User.Status.securityLocked.description, "(damaged)"] },
      header: ["ID", "STATUS", "EMAIL", "NAME"])
  }

  static let userShow: Command = Command(
    name: "user show", operands: "USER", summary: "Show an account",
    details: "USER is an email or an id, here and below. The status is active, security_locked or deleted.",
    examples: ["secstore user show ada@example.org"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let user: User
    do { user = try accounts.user(id) } catch  where error.has(.recordDamaged) {
      try context.print(User.fields(ofDamaged: id), text: "\(id.text)  \(User.Status.securityLocked)")
      throw error
    }
    let privateCount = try accounts.privateRecordCount(of: id)
    var fields = user.fields
    fields.add("privateRecords", privateCount)
    if context.isJSON { return try context.output.json(fields) }
    let rows: [[String?]] = [
      ["id", id.text], ["email", user.email], ["name", user.fullName], ["status", user.status.description],
      ["retained until", user.retainedUntil?.timestamp], ["created", user.createdAt.timestamp],
      ["last login", user.lastLoginAt?.timestamp ?? "never"], ["method", user.authMethod.rawValue],
      ["passcode", user.hasPasscode ? "set" : "none"], ["biometric", user.biometricEnabled ? "on" : "off"],
      ["private records", privateCount?.grouped],
    ]
    try context.output.table(rows.map { $0.compactMap { $0 } }.filter { $0.count == 2 })
  }

  static let userUnlock: Command = Command(
    name: "user unlock", operands: "USER", summary: "Unlock an account, and clear its login delay",
    details:
      "It fails while one of the user's files is still damaged: put that back, or drop it with repair.",
    examples: ["secstore user unlock ada@example.org"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    try accounts.unlock(id)
    try context.report(["id": id], "The account is unlocked.")
  }
}

extension Flag {
  fileprivate static let newName: Flag = Flag("--name", value: "NAME", "The new name")
  fileprivate static let newEmail: Flag = Flag("--email", value: "EMAIL", "The new email")
  fileprivate static let fullName: Flag = Flag("--name", value: "NAME", "The person's name", isRequired: true)
}
