import Profiles

extension Method {
  /// It takes no passcode: six digits suit a person at a screen, and not a program that can guess all day.
  static let login: Method = Method(
    name: "login", parameters: ["email", "password"], disclosesContent: false
  ) { parameters, caller in
    let session = try caller.login(
      email: parameters.required("email", Parameters.text),
      password: parameters.required("password", Parameters.secret))
    return ["userId": session.userID, "sessionId": session.id, "notice": session.notice?.code]
  }

  static let logout: Method = Method(name: "logout", parameters: [], disclosesContent: false) { _, caller in
    try caller.endSession()
    return .empty
  }

  static let whoami: Method = Method(name: "whoami", parameters: [], disclosesContent: true) { _, caller in
    guard let user = try caller.session?.user() else { return nil }
    return ["id": user.id, "email": user.email, "fullName": user.fullName]
  }

  /// Being admitted is all its work: that keeps the session alive.
  static let ping: Method = Method(name: "ping", parameters: [], disclosesContent: false) { _, _ in .empty }
}
