import Formats
import Profiles

extension Command {
  static let userPrivate: Command = Command(
    name: "user private", operands: "USER", summary: "Turn on records that only their user can read",
    details: """
      It takes the user's password, and prints a recovery code, once. Without the password or the code nobody can \
      read those records, not even with the key file. Commands reach them with --me --private. It moves the store \
      to format 2.
      """,
    flags: [.passwordFile, .newCode, .oldPassword, .oldPasswordFile, .erasePrivate],
    examples: [
      "secstore user private ada@example.org", "secstore user private ada@example.org --old-password",
    ]
  ) { context in
    let arguments = context.arguments
    try arguments.requireAtMostOne(of: .newCode, .oldPassword, .oldPasswordFile, .erasePrivate)
    let (accounts, id) = try context.namedUser()
    if arguments.has(.erasePrivate) {
      let count = try accounts.privateRecordCount(of: id) ?? 0
      try context.confirmErasure(
        "Erase \(count.counting("private record")) of \(arguments[0]), and their key, for good?")
      let erased = try accounts.erasePrivateRecords(of: id)
      return try context.report(["id": id, "erased": erased], "Erased \(erased.counting("private record")).")
    }
    let password = try context.password()
    if arguments.has(.oldPassword) || arguments.has(.oldPasswordFile) {
      let old = try context.secret("password from before the reset", from: .oldPasswordFile)
      try accounts.recoverPrivateRecords(of: id, oldPassword: old, password: password)
      return try context.report(["id": id], "The password opens the private records again.")
    }
    let code =
      try arguments.has(.newCode)
      ? accounts.renewRecoveryCode(for: id, password: password)
      : accounts.enablePrivateRecords(for: id, password: password)
    try context.print(code: code, with: ["id": id])
    context.messages.note(
      "Keep this recovery code on paper. It is not shown again. With it and the password lost, so are the records."
    )
  }

  static let userRecover: Command = Command(
    name: "user recover", operands: "USER", summary: "Set a new password with the recovery code",
    details:
      "The private records are kept. All sessions end, and the passcode and biometric login are turned off.",
    flags: [.codeFile, .newPasswordFile], examples: ["secstore user recover ada@example.org"]
  ) { context in
    let (accounts, id) = try context.namedUser()
    let code = try context.secret("recovery code", from: .codeFile)
    let password = try context.newUserSecret(
      "new password", from: .newPasswordFile, rules: Validator.problems(password:confirmation:))
    try accounts.recover(email: accounts.user(id).email, code: code, newPassword: password)
    try context.report(["id": id], "The password is changed, and opens the private records.")
  }
}

extension Flag {
  fileprivate static let newCode: Flag = Flag("--new-code", "Replace the recovery code")
  fileprivate static let oldPassword: Flag = Flag(
    "--old-password", "After a reset: ask for the password from before, and let the new one open them")
  fileprivate static let oldPasswordFile: Flag = Flag(
    "--old-password-file", value: "FILE", "Take that password from a file")
  fileprivate static let erasePrivate: Flag = Flag(
    "--erase", "As the operator: erase the private records, and turn them off")
  fileprivate static let codeFile: Flag = Flag(
    "--code-file", value: "FILE", "The recovery code. Default: ask on the terminal")
}
