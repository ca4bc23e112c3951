/// A step that an error's hint advises.
///
/// A hint is in plain words, since an app has no command line to offer its users. The command adds, for each
/// remedy, a sentence that names its subcommand or flag.
package enum Remedy: Hashable, Sendable {
  // Opening
  case createStore
  case nameStore
  case nameKeyFile
  case nameStateDirectory
  case openReadOnly
  case openWritable
  case waitLonger

  // Keys
  case givePassphrase
  case givePIN
  case importKey
  case listSlots
  case addSlot
  case removeSlot
  case rotate
  case forgetRetiredKeys

  // Records and indexes
  case listKeys
  case deleteRecord
  case listIndexes
  case removeIndex
  case readFile
  case saveFile
  case listVersions
  case keepHistory
  case listHolds
  case ignoreMissing

  // Damage
  case verify
  case planRepair
  case rebuildCatalog
  case acceptRollback
  case dropDamaged
  case acceptAuditGaps
  case listFlaggedEvents

  // Import, export and backup
  case importing(ImportAdvice)
  case replaceFile
  case importNeuroGuide
  case makeBackup
  case restoreBackup
  case restoreRecord
  case replaceRecord
  case giveIdentity
  case giveBackupPassphrase

  // Users
  case login
  case listUsers
  case nameUser
  case unlockUser
  case eraseUser
  case enablePrivateRecords
  case recoverPrivateRecords
  case listGrants

  // Sync
  case showIdentity
  case renewIdentity
  case addShare
  case limitShare
  case moveShare
  case trustDevice(share: String)
  case sendFullChangeSet
  case listConflicts
  case resolveConflict
  case showReceivedChanges
}
