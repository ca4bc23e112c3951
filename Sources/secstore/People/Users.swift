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
    try context.output.table(
      list.users.map { [$0.id.text, $0.status.description, $0.email, $0.fullName] }
        + list.damaged.map { [$0.text, User.Status.securityLocked.description, "(damaged)"] })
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
    if context.isJSON { return try context.output.json(user.fields) }
    let rows: [[String?]] = [
      ["id", id.text], ["email", user.email], ["name", user.fullName], ["status", user.status.description],
      ["retained until", user.retainedUntil?.timestamp], ["created", user.createdAt.timestamp],
      ["last login", user.lastLoginAt?.timestamp ?? "never"], ["method", user.authMethod.rawValue],
      ["passcode", user.hasPasscode ? "set" : "none"], ["biometric", user.biometricEnabled ? "on" : "off"],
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
  fileprivate static let fullName: Flag = Flag("--name", value: "NAME", "The person's name", isRequired: true)
}
