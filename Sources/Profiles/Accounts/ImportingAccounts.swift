import FoundationEssentials

extension Accounts {
  /// Creates accounts from another system's list, all or none, and returns them. People keep their passwords.
  ///
  /// The source is a table or JSON with the fields `email`, `name` and `password_hash`. A hash is bcrypt's (`$2a$`,
  /// `$2b$` or `$2y$`) of cost 4 to 16, and is replaced by one of this store's cost at the first login.
  ///
  /// - Throws: `validationFailed` or `emailTaken`, naming the line; or why the source could not be read.
  @discardableResult
  public func importAccounts(from source: InputSource, dryRun: Bool = false) throws -> [User] {
    struct Rehearsed: Error { let users: [User] }
    let file = try RecordFile(
      source.open(), name: source.name, options: ReadingOptions(template: KeyTemplate("{@row}")))
    do {
      return try store.accountStore().write { tables in
        var users: [User] = []
        while let row = try file.next() {
          try Cancellation.check()
          do { users.append(try tables.importAccount(JSONValue(trusted: row.document))) } catch let error
            as StoreError
            where [.input, .conflict].contains(error.code.category)
          {
            throw error.preceded(by: "No account was imported, because of \(file.place).")
          }
        }
        if dryRun { throw Rehearsed(users: users) }
        return users
      }
    } catch let rehearsed as Rehearsed { return rehearsed.users }
  }
}

extension AccountTables {
  fileprivate func importAccount(_ row: JSONValue) throws -> User {
    /// Headers come as `Email`, `Password Hash` and `passwordHash` too.
    func field(_ name: String) throws -> String {
      let wanted = name.filter(\.isLetter)
      guard
        let text = row.members.first(where: { $0.name.lowercased().filter(\.isLetter) == wanted })?.value
          .string
      else {
        throw StoreError(
          .validationFailed, "The field \(name) is missing.",
          hint: "Each account needs email, name and password_hash.")
      }
      return text.trimmed()
    }
    let (email, name) = (try field("email"), try field("name"))
    try Validator.require(Validator.problems(email: email) + Validator.problems(fullName: name))
    guard let hash = try ImportedHash.stored(field("password_hash")) else {
      throw StoreError(
        .validationFailed, "The password hash is not bcrypt of cost 4 to 16.",
        hint:
          "It has 60 characters, and starts with $2a$, $2b$ or $2y$. Give other users a new account and a reset code."
      )
    }
    let account = Account(
      id: UUID(), email: EmailAddress(email)?.text ?? email, fullName: name, createdAt: now.date,
      passwordHash: hash)
    let details = [
      "emailHash": try index(account), "method": User.AuthMethod.password.rawValue, "source": "import",
    ]
    try save(account, at: .account(account.id))
    try log(AuditEvent(.accountCreated, userID: account.id, details: details))
    return try user(account.id)
  }
}
