import FoundationEssentials
import SecureStorage
import Sync

extension Command {
  static let backup: Command = Command(
    name: "backup", operands: "FILE",
    summary: "Back up the whole store to one encrypted age file, and print its SHA-256",
    details: """
      It holds the records, files, history, accounts, settings and audit log as of one moment, and neither sessions nor the \
      master key. Writers go on meanwhile. Without a passphrase file or a recipient it asks for a passphrase.

      If a record is damaged it saves the rest, names the record and exits 5. Such a backup never replaces a \
      file, even with --force: it goes to FILE.incomplete. With --json it prints file, sha256, \
      createdAt, backupOf, records and omitted.
      """,
    flags: Flag.backupProtection + [.force],
    examples: [
      "secstore backup clinic.age --backup-passphrase-file passphrase.txt",
      "secstore backup clinic.age --recipient \"$(age-keygen -y identity.txt)\"",
    ]
  ) { context in
    let path = context.arguments[0]
    let store = try context.store()
    let summary = try store.backup(
      to: context.backupDestination(path), for: context.backupProtection(),
      progress: context.progress("Backing up"))
    try context.reportBackup(summary, writtenTo: path)
    context.warnOfConflictsLeftOut()
  }

  static let restore: Command = Command(
    name: "restore", operands: "FILE",
    summary: "Restore a backup into a new store, or chosen records into this one",
    details: """
      It needs only the backup and its passphrase or identity, and never replaces a store or a key. If it fails \
      it leaves neither behind. With --erasures it repeats later erasures before the store can be read.

      The new key is protected as for init. With --json it prints sha256, createdAt, backupOf, records, omitted, \
      dryRun, and the new id, store and keyFile.

      With --only or --only-user it brings those into the existing store, in one transaction, over absent and damaged \
      ones. What has been erased since stays out. With --json it then prints restored, unchanged, erased, user and accountRestored.
      """,
    flags: [.backupPassphraseFile, .identity, .expect, .erasures, .dryRun] + Flag.partialRestore
      + Flag.firstSlot,
    examples: [
      "secstore restore clinic.age --backup-passphrase-file passphrase.txt --store ~/clinic",
      "secstore restore clinic.age --identity identity.txt --dry-run",
      "secstore restore clinic.age --identity identity.txt --only Patient/42 --replace",
    ],
    runsInShell: false
  ) { context in
    if Flag.partialRestore.contains(where: context.arguments.has) { return try context.restorePart() }
    let isDryRun = context.arguments.has(.dryRun)
    try context.arguments.requireAtMostOne(of: .dryRun, .erasures)
    if !isDryRun { try SecureStore.requireNoStore(at: context.namedStore.directory) }
    let input = try context.openInput(context.arguments[0])
    let (source, secret) = (InputSource(name: input.name) { input }, try context.backupSecret())
    let digest = context.arguments.value(.expect)
    guard !isDryRun else {
      let summary = try SecureStore.checkBackup(
        source, secret: secret, expectedSHA256: digest, progress: context.progress("Checking"))
      return try context.reportRestore(summary, into: nil)
    }
    let slot = try context.firstSlot()
    let (store, summary) = try SecureStore.restore(
      from: source, secret: secret, expectedSHA256: digest,
      erasures: context.arguments.value(.erasures).map(context.source), to: context.namedStore.directory,
      keyFile: context.namedStore.keyFile, slot: slot, options: context.storeOptions(),
      progress: context.progress("Restoring"))
    context.namedStore.adopt(store)
    do {
      let status = try store.status()
      try context.reportRestore(summary, into: status)
      context.explainNewKey(at: status.keyFile, kind: slot.kind)
      context.advise(on: try store.slots())
    } catch let error as StoreError { throw error.preceded(by: "The store is restored.") }
  }
}

extension Context {
  func backupProtection() throws -> BackupProtection {
    try arguments.requireAtMostOne(of: .backupPassphraseFile, .recipient)
    return arguments.has(.recipient)
      ? try .recipients(arguments.values(.recipient))
      : .passphrase(try newBackupPassphrase(from: .backupPassphraseFile))
  }

  func backupDestination(_ path: String) throws -> OutputDestination {
    if path == "-" && output.isTerminal {
      throw StoreError.usage(
        "A backup is not text, and stdout is a terminal.", hint: "Name a file, or use a pipe.")
    }
    // Refused before the passphrase is typed twice.
    if path != "-" && !arguments.has(.force) {
      try OutputFile.requireNoFile(at: URL(argument: path).absolutePath)
    }
    return destination(path)
  }

  /// Prints the digest, on stderr if the backup itself went to stdout, and then fails if anything is missing.
  func reportBackup(_ summary: BackupSummary, writtenTo path: String) throws {
    if path == "-" {
      messages.note("SHA-256: \(summary.sha256)")
    } else {
      var fields = summary.fields
      fields.add("file", summary.fallbackFile ?? URL(argument: path))
      func printDigest() throws { try print(fields, text: summary.sha256) }
      try summary.omitted.isEmpty ? afterTheWork(printDigest) : printDigest()
    }
    try output.flush()
    messages.note("Backed up \(summary.recordCount.counting("record")).")
    guard let first = summary.omitted.first else { return }
    for problem in summary.omitted { messages.warn(problem.error) }
    let place = summary.fallbackFile.map { " It is in \($0.absolutePath), and \(path) was left as it was." }
    throw StoreError(
      .recordDamaged,
      "The backup was written without \(summary.omitted.count.counting("file")) "
        + "that could not be read.\(place ?? "")", hint: "Keep the earlier backups, and run secstore verify.",
      key: first.key)
  }

  /// The backup is written whatever becomes of this.
  fileprivate func warnOfConflictsLeftOut() {
    do {
      guard try replicator().shares().contains(where: { $0.conflicts > 0 }) else { return }
      messages.warn(
        StoreError(
          .revisionConflict, "The backup lacks the versions that lost a sync conflict.",
          hint: "Resolve the conflicts, then back up again.", remedies: [.listConflicts]))
    } catch {
      messages.warn(
        StoreError(error).preceded(by: "The backup is written, but lacks any sync conflicts that there are."))
    }
  }

  func backupSecret() throws -> BackupSecret {
    try arguments.requireAtMostOne(of: .backupPassphraseFile, .identity)
    guard let path = arguments.value(.identity) else {
      return .passphrase(try secret("backup passphrase", from: .backupPassphraseFile))
    }
    return try .identity(secretFile(path, holding: "identity file", limit: 64 << 10))
  }

  /// Without a store it was a dry run.
  fileprivate func reportRestore(_ summary: BackupSummary, into store: StoreStatus?) throws {
    let contents = "\(summary.recordCount.counting("record")) from \(summary.createdAt.timestamp)"
    var fields = summary.fields
    fields.add("dryRun", store == nil)
    if let erasures = summary.erasures { fields.add("erasures", erasures.fields) }
    if let store {
      let directory = try namedStore.directory
      fields.add("id", store.id)
      fields.add("store", directory)
      fields.add("keyFile", store.keyFile)
      try report(fields, "Restored \(contents) into \(directory.absolutePath)")
    } else {
      try report(fields, "The backup is intact. It holds \(contents).")
    }
    for problem in summary.omitted { messages.warn(problem.error) }
    guard let erasures = summary.erasures else { return messages.warn(summary.erasureWarning) }
    messages.note(erasures.summary)
    erasures.exceptions.forEach(messages.warn)
  }
}

extension BackupSummary {
  fileprivate var fields: JSONFields {
    [
      "sha256": sha256, "createdAt": createdAt, "backupOf": storeID, "records": recordCount,
      "omitted": omitted,
    ]
  }

  fileprivate var erasureWarning: StoreError {
    StoreError(
      StoreError.Code("erasures_undone", .conflict),
      "The backup still holds whatever was erased after \(createdAt.timestamp).",
      hint: "Erasures made since then must be repeated in a store restored from it: see secstore erasures.")
  }
}

extension Flag {
  static let backupProtection: [Flag] = [backupPassphraseFile, recipient]

  fileprivate static let backupPassphraseFile: Flag = Flag(
    "--backup-passphrase-file", value: "FILE", "The backup's passphrase. Default: ask on the terminal")
  fileprivate static let recipient: Flag = Flag(
    "--recipient", value: "AGE1", "Encrypt to this age public key instead", isRepeatable: true)
  fileprivate static let identity: Flag = Flag(
    "--identity", value: "FILE", "Open it with this age identity file")
  static let erasures: Flag = Flag(
    "--erasures", value: "FILE", "Apply this list from erasures export to the new store")
  static let expect: Flag = Flag("--expect", value: "SHA256", "Refuse a file with another digest")
}
