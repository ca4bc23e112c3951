import Formats
import Profiles

extension Context {
  /// `restore` into the existing store.
  func restorePart() throws {
    try arguments.requireAtMostOne(of: .only, .onlyUser)
    try arguments.requireAtMostOne(of: .recordsOwner, .onlyUser)
    guard arguments.has(.only) || arguments.has(.onlyUser) else {
      throw StoreError.usage(
        "--replace and --user need --only or --only-user.", hint: "A whole restore never replaces a store.")
    }
    if let flag = ([.erasures] + Flag.firstSlot).first(where: arguments.has) {
      throw StoreError.usage(
        "\(flag.name) is for a new store.",
        hint: "Leave it out. The existing store obeys its own list of erasures.")
    }
    let (accounts, input) = (try accounts(), try openInput(arguments[0]))
    let (source, secret) = (InputSource(name: input.name) { input }, try backupSecret())
    let options = RestoreOptions(
      expectedSHA256: arguments.value(.expect), replacesExisting: arguments.has(.replaceRecords),
      isDryRun: arguments.has(.dryRun))
    let progress = progress("Reading the backup")
    let result =
      try arguments.value(.onlyUser).map {
        try accounts.restore($0, from: source, secret: secret, options: options, progress: progress)
      }
      ?? accounts.store.restoreRecords(
        arguments.values(.only), ownedBy: arguments.value(.recordsOwner).map(accounts.id(of:)), from: source,
        secret: secret,
        options: options, progress: progress)
    try report(
      [
        "restored": result.restored, "unchanged": result.unchanged, "erased": result.erased,
        "user": result.user, "accountRestored": result.isAccountRestored,
        "createdAt": result.backup.createdAt, "sha256": result.backup.sha256, "dryRun": options.isDryRun,
      ],
      "\(options.isDryRun ? "Would restore" : "Restored") \(result.isAccountRestored ? "the account and " : "")"
        + "\(result.restored.count.counting("record")) from \(result.backup.createdAt.timestamp)"
        + (result.unchanged.isEmpty
          ? "." : ". \(result.unchanged.count.grouped) had the same content already."))
    if !result.erased.isEmpty {
      messages.warn(
        StoreError(.erased, "Left out what has been erased since: \(result.erased.someNames).", hint: ""))
    }
    if result.isAccountRestored {
      messages.note("The account's password is the one from the time of the backup.")
    }
    if let user = result.user, !options.isDryRun, (try? accounts.user(user))?.status == .securityLocked {
      messages.note("The account is still locked because of the damage: see user unlock.")
    }
  }
}

extension Flag {
  static let partialRestore: [Flag] = [only, recordsOwner, onlyUser, replaceRecords]

  fileprivate static let only: Flag = Flag(
    "--only", value: "KEY", "Bring this record into the existing store", isRepeatable: true)
  fileprivate static let recordsOwner: Flag = Flag(
    "--user", value: "USER", "With --only: whose records they are")
  fileprivate static let onlyUser: Flag = Flag(
    "--only-user", value: "USER", "Bring this account and its records into the existing store")
  fileprivate static let replaceRecords: Flag = Flag(
    "--replace", "With either: overwrite what is intact and differs")
}
