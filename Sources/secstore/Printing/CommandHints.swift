import Primitives

extension StoreError {
  /// The library's hint, followed by the subcommands and flags that carry it out.
  var commandHint: String {
    ([hint] + remedies.map(\.commandHint).withoutRepeats).filter { !$0.isEmpty }.joined(separator: " ")
  }
}

extension Remedy {
  fileprivate var commandHint: String {
    switch self {
    case .createStore: "Create one with `secstore init`."
    case .nameStore: "--store names the store's directory."
    case .nameKeyFile: "--key-file names the key file."
    case .nameStateDirectory: "--state-dir names the state directory."
    case .openReadOnly: "Reading needs only --read-only."
    case .openWritable: "Leave out --read-only."
    case .waitLonger: "--wait SECONDS sets how long to wait."

    case .givePassphrase: "--passphrase-file reads it from a file."
    case .givePIN: "--pin-file reads it from a file."
    case .importKey: "A bare key goes to `secstore init --import-key`."
    case .listSlots: "`secstore key ls` lists the slots."
    case .addSlot: "`secstore key add` adds a slot."
    case .removeSlot: "`secstore key rm` removes a slot."
    case .rotate: "Run `secstore rotate`."
    case .forgetRetiredKeys: "Run `secstore key forget`."

    case .listKeys: "`secstore ls` lists the keys."
    case .deleteRecord: "`secstore rm` deletes a record."
    case .listIndexes: "`secstore index ls` lists the indexes."
    case .removeIndex: "`secstore index rm` removes an index."

    case .readFile: "`secstore file get` reads a stored file."
    case .saveFile: "`secstore file put` stores a file."
    case .listVersions: "`secstore history ls` lists a record's versions."
    case .keepHistory: "`secstore history keep` turns history on."
    case .listHolds: "`secstore hold ls` lists the holds, and `secstore hold rm` releases one."
    case .ignoreMissing: "--missing-ok passes over absent keys."
    case .verify: "`secstore verify` lists them."
    case .planRepair: "`secstore repair` shows what a repair would do."
    case .rebuildCatalog: "To rebuild, run `secstore repair --rebuild-catalog`."
    case .acceptRollback: "To accept it, run `secstore repair --accept-rollback`."
    case .dropDamaged: "To drop one, run `secstore repair --drop KEY`."
    case .acceptAuditGaps: "To acknowledge missing entries, run `secstore audit accept-gaps`."
    case .listFlaggedEvents: "`secstore audit --flagged` lists them."

    case .importing(let advice): advice.commandHint
    case .replaceFile: "To replace it, add --force."
    case .importNeuroGuide: "`secstore import --neuroguide` reads NeuroGuide's files."
    case .makeBackup: "Run `secstore backup`."
    case .restoreBackup: "`secstore restore` reads a backup."
    case .restoreRecord: "`secstore restore BACKUP --only KEY` brings one record back."
    case .replaceRecord: "To replace it, add --replace."
    case .giveIdentity: "--identity names the identity file."
    case .giveBackupPassphrase: "--backup-passphrase-file reads it from a file."

    case .login: "Run `secstore login EMAIL`."
    case .listUsers: "`secstore user ls` lists the users."
    case .nameUser: "--user names the user."
    case .unlockUser: "`secstore verify` lists the damage, and `secstore user unlock` unlocks the account."
    case .eraseUser: "`secstore user erase` erases an account."

    case .enablePrivateRecords: "`secstore user private` turns them on."
    case .recoverPrivateRecords:
      "`secstore user recover` takes the code, and `secstore user private --old-password-file` the old password."
    case .listGrants: "`secstore user grants` lists the grants."
    case .showIdentity: "`secstore sync id` prints a device's identity."
    case .renewIdentity: "`secstore sync id --new` makes a new identity."
    case .addShare: "`secstore sync add` adds a share."
    case .limitShare: "`secstore sync add` takes --user and --prefix."
    case .moveShare: "`secstore sync move` changes a share's remote."
    case .trustDevice(let share): "Run `secstore sync trust \(share.shellQuoted) IDENTITY`."
    case .sendFullChangeSet: "`secstore sync --snapshot` sends a full change set."
    case .listConflicts: "`secstore sync conflicts` lists the conflicts and their versions."
    case .resolveConflict: "`secstore sync resolve` keeps one version."
    case .showReceivedChanges: "`secstore audit --type sync_received` shows what was received."
    }
  }
}
