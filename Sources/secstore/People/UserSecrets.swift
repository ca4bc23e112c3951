import Profiles

extension Command {
  static let userPassword: Command = Command(
    name: "user passwd", operands: "USER", summary: "Change a password",
    details: """
      It takes the current password, or a code from user reset. The user's other sessions end. After a reset \
      all of them do, and the passcode and biometric login are turned off.
      """,
    flags: [.passwordFile, .newPasswordFile, .resetCode, .resetCodeFile],
    examples: ["secstore user passwd ada@example.org", "secstore user passwd ada@example.org --reset-code"]
  ) { context in
    try context.arguments.requireAtMostOne(of: .passwordFile, .resetCode, .resetCodeFile)
    let (accounts, id) = try context.namedUser()
    let isReset = context.arguments.has(.resetCode) || context.arguments.has(.resetCodeFile)
    let proof = try isReset ? context.secret("reset code", from: .resetCodeFile) : context.password()
    let new = try context.newUserSecret(
      "new password", from: .newPasswordFile, rules: Validator.problems(password:confirmation:))
    if isReset {
      try accounts.resetPassword(email: accounts.user(id).email, code: proof, to: new)
    } else {
      try accounts.changePassword(of: id, from: proof, to: new, keeping: try? context.session())
    }
    try context.report(["id": id], "The password is changed.")
  }

  static let userPasscode: Command = Command(
    name: "user passcode", operands: "USER", summary: "Set or remove a six-digit passcode",
    details:
      "It takes the password, which goes on working. A passcode is not one digit repeated, and not a sequence such as 123456.",
    flags: [.passwordFile, .newPasscodeFile, .removePasscode],
    examples: ["secstore user passcode ada@example.org"]
  ) { context in
    try context.arguments.requireAtMostOne(of: .newPasscodeFile, .removePasscode)
    let (accounts, id) = try context.namedUser()
    let password = try context.password()
    let passcode =
      context.arguments.has(.removePasscode)
      ? nil
      : try context.newUserSecret(
        "new passcode", from: .newPasscodeFile, rules: Validator.problems(passcode:confirmation:))
    try accounts.setPasscode(passcode, for: id, password: password)
    try context.report(
      ["id": id, "hasPasscode": passcode != nil],
      passcode == nil ? "The passcode is removed." : "The passcode is set.")
  }

  static let userBiometric: Command = Command(
    name: "user biometric", operands: "USER on|off", summary: "Turn the fingerprint check on or off",
    details: """
      When it is on, a password login asks for a finger too, and a finger alone unlocks the shell. The fingers \
      are those that fprintd has for the Unix login.
      """,
    examples: ["secstore user biometric ada@example.org on"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let isOn = context.arguments[1] == "on"
    try isOn ? accounts.enableBiometric(for: id) : accounts.declineBiometric(for: id)
    try context.report(
      ["id": id, "biometricEnabled": isOn],
      isOn
        ? "Biometric login is on."
        : "Biometric login is off. \(UserMessage.usePasscodeInstead): see user passcode.")
  }

  static let userReset: Command = Command(
    name: "user reset", operands: "USER", summary: "Issue a code for a forgotten password",
    details: "The code works once, within 15 minutes, with user passwd --reset-code.",
    examples: ["secstore user reset ada@example.org"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let hasPrivateRecords = try accounts.privateRecordCount(of: id) != nil
    try context.print(code: accounts.issueResetCode(for: id), with: ["id": id])
    if hasPrivateRecords {
      context.messages.note(
        "After a reset, the private records wait for the old password. A recovery code is better: see user recover."
      )
    }
    context.messages.note("It works once, within 15 minutes: secstore user passwd USER --reset-code")
  }
}

extension Flag {
  static let newPasswordFile: Flag = Flag(
    "--new-password-file", value: "FILE", "The new password. Default: ask on the terminal")
  fileprivate static let resetCode: Flag = Flag("--reset-code", "Ask for a reset code, not the password")
  fileprivate static let resetCodeFile: Flag = Flag(
    "--reset-code-file", value: "FILE", "Take a reset code from a file")
  fileprivate static let newPasscodeFile: Flag = Flag(
    "--passcode-file", value: "FILE", "The new passcode. Default: ask on the terminal")
  fileprivate static let removePasscode: Flag = Flag("--remove", "Remove the passcode")
}
