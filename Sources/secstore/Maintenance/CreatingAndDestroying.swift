import FoundationEssentials
import SecureStorage

extension Command {
  static let initialize: Command = Command(
    name: "init", summary: "Create a store and its key",
    details: """
      It never replaces a store or a key. Without the key file the data cannot be read, so keep a copy of it, or \
      make backups. By default the key file needs no secret: its permissions are its protection.
      """,
    flags: Flag.firstSlot + [.importKey],
    examples: ["secstore init", "secstore init --passphrase --store ~/clinic", "secstore init --tpm --pin"],
    runsInShell: false
  ) { context in
    let masterKey = try context.arguments.value(.importKey).map {
      try Secret.masterKey(from: context.secretFile($0, holding: "key", limit: Secret.maximumLength))
    }
    let directory = try context.namedStore.directory
    try SecureStore.requireNoStore(at: directory)
    let slot = try context.firstSlot()
    let store = try SecureStore.create(
      at: directory, keyFile: context.namedStore.keyFile, slot: slot, masterKey: masterKey,
      options: context.storeOptions())
    context.namedStore.adopt(store)
    let (keyFile, slots) = try StoreError.after("The store and its key were created") {
      (try store.status().keyFile, try store.slots())
    }
    try context.report(
      ["id": store.id, "store": directory, "keyFile": keyFile, "slot": slot.kind.name],
      "Created the store \(directory.absolutePath)")
    context.explainNewKey(at: keyFile, kind: slot.kind)
    context.advise(on: slots)
  }

  static let destroy: Command = Command(
    name: "destroy", summary: "Remove the store and its key for good",
    details:
      "Files that the store did not write are left where they are. Backups are not affected. A legal hold stops it.",
    examples: ["secstore destroy --store ~/old-clinic"], runsInShell: false
  ) { context in
    let directory = try context.namedStore.directory
    try SecureStore.requireStore(at: directory)
    try context.confirm("Destroy the store \(directory.absolutePath), all its records and its key for good?")
    let left = try SecureStore.destroy(
      at: directory, keyFile: context.namedStore.keyFile, options: context.storeOptions())
    try context.report(["destroyed": directory, "strays": left], "Destroyed the store and its key.")
    for name in left { context.messages.note("Left in place, since the store did not write it: \(name)") }
  }
}

extension Context {
  /// The slot that `Flag.firstSlot` asks for, for a key that is about to be made.
  func firstSlot() throws -> NewSlot {
    let choices: [(flag: Flag, kind: Slot.Kind)] = [
      (.passphrase, .passphrase), (.keyring, .keyring), (.tpm, .tpm),
    ]
    let kind = choices.first { arguments.has($0.flag) }?.kind ?? .file
    try arguments.requireAtMostOne(of: .passphrase, .keyring, .tpm)
    try refuse(.pin, .pinFile, unless: kind.name, is: .tpm)
    try refuse(.passphraseFile, unless: kind.name, is: .passphrase)
    return try newSlot(kind.name, passphraseFrom: .passphraseFile)
  }

  /// What the owner of a key that has just been made needs to know.
  func explainNewKey(at keyFile: URL, kind: Slot.Kind) {
    messages.note("Its key is in \(keyFile.absolutePath)")
    messages.note(
      "If you lose that file\(kind == .passphrase ? " or the passphrase" : ""), you lose the data. "
        + "Keep a copy apart from the store.")
    guard kind == .file else { return }
    messages.note(
      "The file needs no passphrase, so a backup of your whole home directory would carry the key along.")
    messages.note("To protect it: secstore key add passphrase, then secstore key rm file")
  }
}

extension Flag {
  static let firstSlot: [Flag] = [passphrase, keyring, tpm, pin, requireFingerprint]

  fileprivate static let passphrase: Flag = Flag(
    "--passphrase", "Protect the key with a passphrase alone, from the terminal or --passphrase-file")
  fileprivate static let keyring: Flag = Flag("--keyring", "Protect the key with the desktop's keyring alone")
  fileprivate static let tpm: Flag = Flag("--tpm", "Protect the key with this machine's TPM alone")
  fileprivate static let importKey: Flag = Flag(
    "--import-key", value: "FILE", "Use this master key: 32 bytes, raw, in hex or in base64")
}
