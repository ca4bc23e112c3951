/// Every command, in the order of the manual. A command is defined in its subject's folder.
enum CommandTable {
  static let subjects: [Subject] = [
    Subject(
      title: "Records",
      commands: [
        .initialize, .put, .get, .rm, .erase, .ls, .edit, .set,
      ]),

    Subject(title: "Finding", commands: [.find, .indexAdd, .indexList, .indexRemove]),

    Subject(title: "Import, export and backup", commands: [.importRecords, .export, .backup, .restore]),

    Subject(
      title: "Maintenance",
      commands: [
        .status, .inspect, .verify, .repair, .rotate,
        .keyList, .keyAdd, .keyRemove, .keyPassword, .keyForget,
        .audit, .auditVerify, .auditPrune, .auditAcceptGaps,
        .destroy,
      ]),

    Subject(
      title: "People",
      commands: [
        .userAdd, .userList, .userShow, .userPassword, .userPasscode, .userBiometric, .userReset, .userUnlock,
        .userExport, .userDelete, .userPurge, .userErase, .login, .whoami, .logout, .sessions, .shell,
      ]),

    Subject(
      title: "Devices",
      commands: [
        .sync, .syncIdentity, .syncAdd, .syncTrust, .syncRevoke, .syncStatus, .syncConflicts, .syncResolve,
        .syncMove,
        .syncRemove,
      ]),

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
