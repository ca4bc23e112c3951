/// An option of one command, or of all. A name either takes a value everywhere or nowhere.
struct Flag: Sendable {
  let name: String
  let value: Placeholder?
  let summary: String
  let short: String?
  /// The environment variable that stands in when the flag is not given.
  let variable: String?
  let isRepeatable: Bool
  let isRequired: Bool

  /// `value` is `FILE` or `DIR` for a path, `a|b` for a choice, and nil for a switch.
  init(
    _ name: String, value: String? = nil, _ summary: String, short: String? = nil, variable: String? = nil,
    isRepeatable: Bool = false, isRequired: Bool = false
  ) {
    self.name = name
    self.value = value.map(Placeholder.init)
    self.summary = summary
    self.short = short
    self.variable = variable
    self.isRepeatable = isRepeatable
    self.isRequired = isRequired
  }

  var spellings: [String] { [short, name].compactMap { $0 } }

  /// Such as `-o, --output FILE`.
  var label: String { spellings.joined(separator: ", ") + (value.map { " \($0.text)" } ?? "") }
}

extension Flag {
  /// The flags that say which store is meant and how it is opened. They hold for a whole shell.
  static let opening: [Flag] = [
    store, keyFile, stateDirectory, sessionFile, passphraseFile, pinFile, readOnly, wait,
  ]
  /// The flags that every command takes.
  static let global: [Flag] = opening + [json, yes, help, version]

  static let store: Flag = Flag(
    "--store", value: "DIR", "The store. Default: $XDG_DATA_HOME/secstore/default", variable: "SECSTORE_DIR")
  static let keyFile: Flag = Flag(
    "--key-file", value: "FILE", "The key file. Default: $XDG_CONFIG_HOME/secstore/keys/STORE-ID.key",
    variable: "SECSTORE_KEY_FILE")
  static let stateDirectory: Flag = Flag(
    "--state-dir", value: "DIR",
    "Where rollback anchors and login tokens go. Default: the key file's directory",
    variable: "SECSTORE_STATE_DIR")
  static let sessionFile: Flag = Flag(
    "--session-file", value: "FILE", "The login token. Default: a file in the state directory",
    variable: "SECSTORE_SESSION_FILE")
  static let passphraseFile: Flag = Flag(
    "--passphrase-file", value: "FILE", "The key file's passphrase. Default: ask on the terminal",
    variable: "SECSTORE_PASSPHRASE_FILE")
  static let readOnly: Flag = Flag("--read-only", "Write nothing, not even the audit log")
  static let wait: Flag = Flag("--wait", value: "SECONDS", "How long to wait for another writer. Default: 30")
  static let json: Flag = Flag(
    "--json", "Print one JSON object, or one a line for a list. Errors are JSON too")
  static let yes: Flag = Flag("--yes", "Do not ask for confirmation", short: "-y")
  static let help: Flag = Flag("--help", "Show the command's help", short: "-h")
  static let version: Flag = Flag("--version", "Print the version")

  // Flags that several commands share.
  static let output: Flag = Flag("--output", value: "FILE", "Write to this file, not to stdout", short: "-o")
  static let force: Flag = Flag("--force", "Replace the file if it exists")
  static let dryRun: Flag = Flag("--dry-run", "Show what would happen, and change nothing")
}
