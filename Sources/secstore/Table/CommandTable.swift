/// Every command, in the order of the manual. A command is defined in its subject's folder.
enum CommandTable {
  static let subjects: [Subject] = [
    Subject(
      title: "Every day",
      commands: [.initialize, .put, .get, .set, .edit, .rm, .ls, .find, .filePut, .fileGet]),
    Subject(title: "Import, export and backup", commands: [.importRecords, .export, .backup, .restore]),
    Subject(title: "History and undo", commands: [.historyKeep, .historyStop, .historyList, .revert]),
    Subject(title: "Indexes", commands: [.indexAdd, .indexList, .indexRemove]),
    Subject(
      title: "Erasure and legal holds",
      commands: [.erase, .erasuresExport, .erasuresApply, .holdAdd, .holdList, .holdRemove]),
    Subject(
      title: "Logging in", commands: [.login, .whoami, .logout, .sessions, .shell]),
    Subject(
      title: "Accounts and roles",
      commands: [
        .userAdd, .userImport, .userList, .userShow, .userUpdate, .userPassword, .userPasscode,
        .userBiometric, .userReset,
        .userUnlock, .userGrant, .userGrants, .userRevoke, .userPrivate, .userRecover, .userExport,
        .userDelete, .userPurge, .userErase,
      ]),
    Subject(
      title: "Sync",
      commands: [
        .sync, .syncIdentity, .syncAdd, .syncTrust, .syncRevoke, .syncStatus, .syncConflicts, .syncResolve,
        .syncMove, .syncRemove,
      ]),
    Subject(title: "Keys", commands: [.rotate, .keyList, .keyAdd, .keyRemove, .keyPassword, .keyForget]),
    Subject(title: "Audit log", commands: [.audit, .auditVerify, .auditPrune, .auditAcceptGaps]),
    Subject(title: "Maintenance", commands: [.status, .inspect, .verify, .repair, .destroy]),
    Subject(title: "Scripts and services", commands: [.serve, .check]),
    Subject(title: "Help", commands: [.help, .completions, .man]),
  ]

  static let commands: [Command] = subjects.flatMap(\.commands)

  static func command(named name: String) -> Command? { commands.first { $0.name == name } }

  /// The commands whose first word is `group`, such as `key`, and that have a second.
  static func commands(inGroup group: String) -> [Command] {
    commands.filter { $0.name.hasPrefix(group + " ") }
  }
}
