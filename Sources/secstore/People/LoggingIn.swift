import Profiles

extension Command {
  static let login: Command = Command(
    name: "login", operands: "EMAIL", summary: "Log in, so that --me can be used",
    details: """
      The session ends after five minutes without use. After five failures a delay applies, from 30 seconds \
      and doubling up to an hour, during which even the right password is refused.
      """,
    flags: [.passwordFile, .passcode, .passcodeFile, .passwordOnly],
    examples: ["secstore login ada@example.org", "secstore login ada@example.org --passcode"]
  ) { context in
    try context.arguments.requireAtMostOne(of: .passwordFile, .passcode, .passcodeFile)
    let session = try context.loginAllowingSlips(accounts: context.accounts())
    let user = try StoreError.after("You are logged in") { try session.user() }
    if let notice = session.notice { context.messages.note(notice.text) }
    var fields = user.fields
    fields.add("sessionId", session.id)
    fields.add("notice", session.notice?.code)
    try context.report(fields, "Logged in as \(user.email).")
  }

  static let whoami: Command = Command(
    name: "whoami", summary: "Show who is logged in", examples: ["secstore whoami"]
  ) { context in
    let user = try context.session().user()
    try context.print(user.fields, text: user.email)
  }

  static let logout: Command = Command(
    name: "logout", summary: "Log out", flags: [.allSessions], examples: ["secstore logout --all"]
  ) { context in
    let session = try context.session()
    let isAll = context.arguments.has(.allSessions)
    let accounts = try context.accounts()
    // The others go first, so that a failure leaves a session to try again with.
    let others = isAll ? try accounts.endSessions(of: session.userID, keeping: session) : 0
    func logout() throws { try context.appLock?.logout() ?? session.logout() }
    try others == 0 ? logout() : StoreError.after("The other sessions were ended", logout)
    try context.report(
      ["ended": others + 1], isAll ? "Logged out of \((others + 1).counting("session"))." : "Logged out.")
  }

  static let sessions: Command = Command(
    name: "sessions", summary: "List the active sessions of the user who is logged in",
    flags: [.sessionsUser], examples: ["secstore sessions", "secstore sessions --user ada@example.org"]
  ) { context in
    let accounts = try context.accounts()
    let named = try context.arguments.value(.sessionsUser).map(accounts.id(of:))
    let current = named == nil ? try context.session() : nil
    let sessions = try (named ?? current?.userID).map(accounts.sessions(of:)) ?? []
    try context.list(sessions, header: ["ID", "STARTED", "ENDS"]) { session in
      [
        "id": session.id, "createdAt": session.createdAt, "lastActivityAt": session.lastActivityAt,
        "expiresAt": session.expiresAt, "current": session.id == current?.id,
      ]
    } row: { session in
      [session.id.text, "since \(session.createdAt.timestamp)", "until \(session.expiresAt.timestamp)"]
        + (session.id == current?.id ? ["(this one)"] : [])
    }
  }
}

extension Context {
  fileprivate func loginAllowingSlips(accounts: Accounts) throws -> Session {
    let isAsked = isTyped(
      arguments.has(.passcode) || arguments.has(.passcodeFile) ? .passcodeFile : .passwordFile)
    // A shell's own prompt is the next try.
    for _ in 1..<(isAsked && shell == nil ? Self.triesAtAPrompt : 1) {
      do { return try login(accounts: accounts) } catch let error as StoreError
        where error.code == .invalidCredentials || error.code == .incorrectPasscode
      {
        guard try accounts.loginDelay(email: arguments[0]) == nil else { throw error }
        try terminal()?.say(error.message)
      }
    }
    return try login(accounts: accounts)
  }

  private func login(accounts: Accounts) throws -> Session {
    func login(with proof: Proof) throws -> Session {
      try appLock?.login(email: arguments[0], with: proof, credentials: credentials)
        ?? accounts.login(email: arguments[0], with: proof)
    }
    if arguments.has(.passcode) || arguments.has(.passcodeFile) {
      return try login(with: .passcode(secret("passcode", from: .passcodeFile)))
    }
    let password = try password()
    var skipsPresence = arguments.has(.passwordOnly)
    while true {
      do { return try login(with: skipsPresence ? .passwordOnly(password) : .password(password)) } catch let
        error
        as StoreError where error.code == .biometricFailed
      {
        let question =
          "\(error.message). \(UserMessage.tryAgain) (t), or \(UserMessage.usePasswordOnly) (p)? "
        let answer = arguments.has(.passwordFile) ? nil : try terminal()?.ask(question)?.lowercased()
        guard answer == "t" || answer == "p" else {
          throw StoreError(
            error.code, error.message, hint: "Try again, or use the password only: add --password-only.")
        }
        skipsPresence = answer == "p"
      }
    }
  }
}

extension Flag {
  fileprivate static let passcode: Flag = Flag("--passcode", "Ask for the passcode, not the password")
  fileprivate static let passcodeFile: Flag = Flag(
    "--passcode-file", value: "FILE", "Take the passcode from a file")
  fileprivate static let passwordOnly: Flag = Flag(
    "--password-only", "Skip the fingerprint check, which is logged")
  fileprivate static let allSessions: Flag = Flag("--all", "End every session of this user")
  fileprivate static let sessionsUser: Flag = Flag(
    "--user", value: "USER", "List this user's, as the operator")
}
