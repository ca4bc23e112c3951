import SecureStorage

extension Command {
  static let rotate: Command = Command(
    name: "rotate", summary: "Rotate the master key, and re-encrypt every file",
    details: """
      The store stays in use meanwhile. If it is interrupted, run it again to resume. The old key stays in the key \
      file, so that older copies of the store can be opened, until key forget.
      """,
    examples: ["secstore rotate"]
  ) { context in
    let rotation = try context.store().rotate(progress: context.progress("Re-encrypting"))
    try context.report(
      [
        "keyGeneration": rotation.keyGeneration, "resealed": rotation.resealed,
        "resumed": rotation.wasResumed,
      ],
      "\(rotation.wasResumed ? "Resumed, and re-encrypted" : "Re-encrypted") \(rotation.resealed.counting("file")) with key "
        + "generation \(rotation.keyGeneration).",
      "The key file has changed: replace your copies of it. It keeps the old key until you run secstore key forget."
    )
  }

  static let keyList: Command = Command(
    name: "key ls", summary: "List the key slots. Each is one way to unlock the store",
    examples: ["secstore key ls"]
  ) { context in
    let slots = try context.store().slots()
    guard !context.isJSON else { return try slots.forEach { try context.output.json($0.fields) } }
    try context.output.table(
      [["ID", "KIND", "ADDED", "ASKS FOR"] + (slots.contains { $0.label != nil } ? ["LABEL"] : [])]
        + slots.map {
          [$0.id, $0.kind.name, $0.createdAt.timestamp, $0.questions] + [$0.label].compactMap { $0 }
        })
  }

  static let keyAdd: Command = Command(
    name: "key add", operands: "passphrase|recovery|keyring|tpm|file",
    summary: "Add a key slot, such as a passphrase",
    details:
      """
      The new slot is tested before it is saved. Any one slot opens the store, so it is as safe as its weakest slot.

      recovery prints a code to keep on paper. Give it as a passphrase: case, spaces and look-alike characters do not matter.
      """,
    flags: [.label, .newPassphraseFile, .pin, .newPINFile, .requireFingerprint],
    examples: [
      "secstore key add passphrase", "secstore key add recovery --label 'Office safe'",
      "secstore key add tpm --pin",
      "secstore key add keyring --require-fingerprint",
    ]
  ) { context in
    let kind = context.arguments[0]
    try context.refuse(.newPassphraseFile, unless: kind, is: .passphrase)
    try context.refuse(.pin, .newPINFile, unless: kind, is: .tpm)
    let store = try context.store()
    let label = context.arguments.value(.label)
    if kind == Slot.Kind.recovery.name {
      guard !context.arguments.has(.requireFingerprint) else {
        throw StoreError.usage(
          "A recovery code must work on any machine.", hint: "Leave out --require-fingerprint.")
      }
      let (slot, code) = try store.addRecoverySlot(label: label)
      try context.print(code: code, with: slot.fields)
      context.messages.note(
        "Added the recovery slot \(slot.id). Write the code down: it is not shown again. It needs the key file too."
      )
    } else {
      let slot = try store.addSlot(context.newSlot(kind, passphraseFrom: .newPassphraseFile), label: label)
      try context.report(slot.fields, "Added the \(slot.kind) slot \(slot.id).")
    }
    context.advise(on: try StoreError.after("The slot was added") { try store.slots() })
  }

  static let keyRemove: Command = Command(
    name: "key rm", operands: "SLOT", summary: "Remove a key slot, named by its id or its kind",
    details:
      "The last slot stays. Whoever could open the removed one may have kept the master key, so rotate afterwards.",
    examples: ["secstore key rm file"]
  ) { context in
    let store = try context.store()
    let slot = try store.removableSlot(named: context.arguments[0])
    try context.confirm("Remove the \(slot.kind) slot \(slot.id), so that it no longer opens the store?")
    try store.removeSlot(slot.id)
    try context.report(slot.fields, "Removed the \(slot.kind) slot \(slot.id).", adviceToRotate)
    context.advise(on: try StoreError.after("The slot was removed") { try store.slots() })
  }

  static let keyPassword: Command = Command(
    name: "key passwd", operands: "[SLOT]", summary: "Change a slot's passphrase",
    details: """
      Without SLOT it is the one that opened the store, or the only one with a passphrase. To replace a forgotten \
      passphrase, open the store with another and name the forgotten one's slot.
      """,
    flags: [.newPassphraseFile], examples: ["secstore key passwd"]
  ) { context in
    let store = try context.store()
    let old = try store.passphraseSlot(named: context.arguments.operand(0))
    let others = try store.slots().filter { $0.kind == .passphrase && $0.id != old.id }
    let isImplied = context.arguments.operand(0) == nil && !others.isEmpty
    if isImplied { try context.confirmChange(of: old, leaving: others) }
    let slot = try store.changePassphrase(
      to: context.newSecret("new passphrase", from: .newPassphraseFile), slot: old.id)
    try context.report(
      slot.fields, "Changed the passphrase of slot \(old.id). The slot is now \(slot.id).", adviceToRotate)
  }

  static let keyForget: Command = Command(
    name: "key forget", summary: "Remove the master keys that rotation has retired",
    details:
      "Older copies of the store's directory can then never be read with this key file. Backups are not affected.",
    examples: ["secstore key forget"]
  ) { context in
    let store = try context.store()
    let status = try store.status()
    var generations: [Int] = []
    if !status.retiredGenerations.isEmpty || status.rotation == .inProgress || context.arguments.has(.yes) {
      try context.confirm("Forget the retired keys, so that older copies of the store can never be read?")
      generations = try store.forgetRetiredKeys()
    }
    try context.report(
      ["forgotten": generations],
      generations.isEmpty
        ? "There is no retired key."
        : "Forgot \(generations.count.counting("retired key")). Older copies of the key file still hold them."
    )
  }

  private static let adviceToRotate: String =
    "Older copies of the key file still open the store as before, until you run secstore rotate."
}

extension Context {
  /// Whoever opens the store with a spare passphrase probably means to replace the forgotten one.
  fileprivate func confirmChange(of slot: Slot, leaving others: [Slot]) throws {
    messages.note(
      "This changes slot \(slot.id), added \(slot.createdAt.timestamp), whose passphrase opened the store.")
    for other in others {
      messages.note(
        "Slot \(other.id), added \(other.createdAt.timestamp), keeps its passphrase. To change that one: "
          + "secstore key passwd \(other.id)")
    }
    // A script that gives the new passphrase in a file is not asked, even if it was started on a terminal.
    guard isTyped(.newPassphraseFile) || StandardStream.input.isTerminal, try terminal() != nil else {
      return
    }
    try confirm("Replace the passphrase of slot \(slot.id), which opened the store?")
  }
}

extension Slot {
  fileprivate var fields: JSONFields {
    [
      "id": id, "kind": kind.name, "createdAt": createdAt, "asksForSecret": asksForSecret,
      "requiresPresence": requiresPresence, "label": label,
    ]
  }

  fileprivate var questions: String {
    let all =
      (asksForSecret ? [kind == .tpm ? "PIN" : kind == .recovery ? "code" : "passphrase"] : [])
      + (requiresPresence ? ["fingerprint"] : [])
    return all.isEmpty ? "nothing" : all.joined(separator: ", ")
  }
}

extension Flag {
  static let label: Flag = Flag("--label", value: "TEXT", "What to call it in lists")
  static let newPassphraseFile: Flag = Flag(
    "--new-passphrase-file", value: "FILE", "The new passphrase. Default: ask on the terminal")
}
