import SecureStorage

extension Command {
  static let status: Command = Command(
    name: "status", summary: "Show the store's size and the state of its keys",
    details: """
      With --json it prints id, format, records, bytes, keyGeneration, keyFile, rotation (idle, due or in_progress), \
      rollbackProtection, retiredGenerations, keyFileOutdated and store.
      """,
    examples: ["secstore status"]
  ) { context in
    let status = try context.store().status()
    let directory = try context.namedStore.directory
    guard !context.isJSON else {
      return try context.output.json([
        "id": status.id, "format": status.format, "records": status.recordCount, "bytes": status.recordBytes,
        "keyGeneration": status.keyGeneration, "keyFile": status.keyFile,
        "rotation": status.rotation.description,
        "rollbackProtection": status.hasRollbackProtection, "retiredGenerations": status.retiredGenerations,
        "keyFileOutdated": status.isKeyFileOutdated, "store": directory,
      ])
    }
    let retired = status.retiredGenerations.count
    let rotation = status.rotation == .due ? "due" : "unfinished"
    try context.output.table([
      ["Store", directory.absolutePath], ["Id", status.id.text], ["Format", "\(status.format)"],
      ["Records", "\(status.recordCount.grouped) (\(status.recordBytes.counting("byte")))"],
      [
        "Key file",
        status.keyFile.absolutePath + (status.isKeyFileOutdated ? " (outdated: run secstore repair)" : ""),
      ],
      [
        "Key generation",
        "\(status.keyGeneration)" + (retired == 0 ? "" : " (\(retired.counting("retired key")) kept)"),
      ],
      ["Rotation", status.rotation == .idle ? "not due" : "\(rotation): run secstore rotate"],
      ["Rollback protection", status.hasRollbackProtection ? "on" : "off: it needs a writable --state-dir"],
    ])
  }

  static let inspect: Command = Command(
    name: "inspect", operands: "KEY|FILE.enc",
    summary: "Show how a record is encrypted, and whether it is intact",
    details:
      "It also takes the name of one of the store's files. It shows no content, and exits 5 if the file is damaged.",
    flags: Flag.owner, examples: ["secstore inspect child.profile.1"]
  ) { context in
    let name = context.arguments[0]
    let found: Inspection
    do { found = try context.records().inspect(key: name) } catch
      where error.has(.recordNotFound) && name.hasSuffix(".enc")
      && !Flag.owner.contains(where: context.arguments.has)
    { found = try context.store().inspect(file: name) }
    if context.isJSON {
      try context.output.json([
        "kind": found.kind, "key": found.key, "owner": found.owner, "revision": found.revision,
        "keyGeneration": found.keyGeneration, "file": found.file, "size": found.size,
        "fileSize": found.fileSize,
        "nonce": found.nonce, "tag": found.tag, "sound": found.problem == nil,
      ])
    } else {
      try context.output.table([
        ["Kind", found.kind], ["Key", found.key], ["Owner", found.owner?.text ?? "none"],
        ["Revision", "\(found.revision)"], ["Key generation", "\(found.keyGeneration)"],
        ["File", found.file],
        ["Size", "\(found.size.counting("byte")), \(found.fileSize.grouped) encrypted"],
        ["Nonce", found.nonce ?? "unreadable"], ["Tag", found.tag ?? "unreadable"],
        ["Intact", found.problem == nil ? "yes" : "no"],
      ])
    }
    if let problem = found.problem { throw problem }
  }

  static let verify: Command = Command(
    name: "verify", summary: "Check the integrity of the whole store, and list every problem",
    details: """
      It exits 5 if there is one. Files that the store does not use are listed as strays, and are not an error. With \
      --json it prints ok, checked, problems (each with kind, key, owner, file, code and message) and strays.
      """,
    examples: ["secstore verify --read-only --store /mnt/copy"]
  ) { context in
    let result = try context.verification()
    if !context.isJSON {
      for problem in result.problems { try context.output.line("problem: \(problem.error.message)") }
      for name in result.strays { try context.output.line("stray: \(name)") }
    }
    try context.report(
      [
        "ok": result.isSound, "checked": result.checked, "problems": result.problems, "strays": result.strays,
      ],
      "Checked \(result.checked.counting("file"))\(result.isSound ? ": all intact." : ".")"
    )
    try result.problems.throwWorst()
  }
}

extension Context {
  /// A store that is too damaged to open for writing is read as far as it goes.
  fileprivate func verification() throws -> Verification {
    do { return try store().verify(progress: progress("Verifying")) } catch
      where error.has(category: .integrity)
    {
      let diagnosis = try? SecureStore.diagnose(
        at: namedStore.directory, keyFile: namedStore.keyFile, options: storeOptions())
      guard let verification = diagnosis?.verification, !verification.isSound else { throw error }
      return verification
    }
  }
}

extension [StoreProblem] {
  func throwWorst() throws {
    // A file that the system would not let be read is not damage, and keeps its own exit status.
    let errors = map(\.error)
    guard let worst = errors.first(where: { $0.code.category == .integrity }) ?? errors.first else { return }
    throw StoreError(
      wrapping: worst,
      message:
        "Found \(errors.count.counting("problem")). \(errors.count > 1 ? "One of them: " : "")\(worst.message)"
    )
  }
}

extension StoreProblem: JSONWritable {
  package func write(to json: inout Bytes) {
    let fields: JSONFields = [
      "kind": kind, "key": key, "owner": owner, "file": file, "code": error.code.name,
      "message": error.message,
    ]
    fields.write(to: &json)
  }
}
