// Made by scripts/generate_async.py. Do not edit: change the blocking call, and run it again.
// Each call runs its blocking twin, which has the full description, on a thread of the library.

import FoundationEssentials

extension RecordStore {
  /// Begins a stored file that is written piece by piece, or that is to commit together with other changes.
  public func beginFile(forKey key: String, name: String? = nil, type: String? = nil) async throws
    -> FileUpload
  {
    try await offload { try self.beginFile(forKey: key, name: name, type: type) }
  }

  /// Changes single fields of a record in one atomic step, and returns its revision. Every other byte of
  /// the document stays as it is, so fields that this program does not know are kept.
  @discardableResult
  public func changeFields(_ changes: [FieldChange], forKey key: String, ifRevision revision: UInt64? = nil)
    async throws -> UInt64
  {
    try await offload { try self.changeFields(changes, forKey: key, ifRevision: revision) }
  }

  /// Starts to follow the commits that change records under `prefix`, in any process. Every commit after
  /// this call returns is reported.
  public func changes(withPrefix prefix: String = "") async throws -> ChangeFeed {
    try await offload { try self.changes(withPrefix: prefix) }
  }

  /// How many records a query would return. It opens none if there is no filter, or if an index covers them.
  public func count(_ query: Query) async throws -> Int {
    try await offload { try self.count(query) }
  }

  /// How many records under `prefix` meet every filter.
  public func count(withPrefix prefix: String = "", where filters: [Filter]) async throws -> Int {
    try await offload { try self.count(withPrefix: prefix, where: filters) }
  }

  /// Deletes records in one transaction, then removes every copy of them from the store: their files, old
  /// versions, chunks, index entries and journal copies. The store keeps a list of what it erased.
  @discardableResult
  public func erase(_ request: ErasureRequest) async throws -> ErasureReceipt {
    try await offload { try self.erase(request) }
  }

  /// Erases records by key, as `erase(_:)` does. If one does not exist, nothing is erased.
  public func erase(keys: [String]) async throws {
    try await offload { try self.erase(keys: keys) }
  }

  /// How a query would be carried out. It reads no record.
  public func explain(_ query: Query) async throws -> QueryPlan {
    try await offload { try self.explain(query) }
  }

  /// How such a search would be carried out. It reads no record.
  public func explain(withPrefix prefix: String = "", where filters: [Filter]) async throws -> QueryPlan {
    try await offload { try self.explain(withPrefix: prefix, where: filters) }
  }

  /// Writes the records that a query asks for as plain text: whole, as import reads them back, or only some
  /// of their fields.
  @discardableResult
  public func exportRecords(
    matching query: Query, to destination: OutputDestination, options: ExportOptions = ExportOptions(),
    progress: ProgressHandler? = nil
  ) async throws -> ExportSummary {
    try await offload {
      try self.exportRecords(matching: query, to: destination, options: options, progress: progress)
    }
  }

  /// Writes the records whose keys start with `prefix`, whole and in byte order, and returns how many. Of a
  /// stored file it writes the manifest alone, with a warning.
  @discardableResult
  public func exportRecords(
    withPrefix prefix: String = "", to destination: OutputDestination, format: RecordFormat = .jsonLines,
    progress: ProgressHandler? = nil
  ) async throws -> Int {
    try await offload {
      try self.exportRecords(withPrefix: prefix, to: destination, format: format, progress: progress)
    }
  }

  /// What the manifest of the stored file under `key` says, or nil if there is no record.
  public func fileInfo(forKey key: String) async throws -> StoredFile? {
    try await offload { try self.fileInfo(forKey: key) }
  }

  /// The records that a query asks for, all from one moment.
  public func find(_ query: Query) async throws -> QueryResults<Record> {
    try await offload { try self.find(query) }
  }

  /// The records under `prefix` that meet every filter, in byte order of their keys. It uses an index if
  /// one fits, and otherwise reads every record under the prefix.
  public func find(withPrefix prefix: String = "", where filters: [Filter], limit: Int? = nil) async throws
    -> [Record]
  {
    try await offload { try self.find(withPrefix: prefix, where: filters, limit: limit) }
  }

  /// A record's history, oldest first and ending with how it is now. Empty if there is nothing under the key.
  public func history(forKey key: String) async throws -> [RecordVersion] {
    try await offload { try self.history(forKey: key) }
  }

  /// Imports the `SecureStorage` directory of the NeuroGuide app as one transaction, and leaves it untouched.
  @discardableResult
  public func importNeuroGuide(
    at directory: URL, masterKey: Secret, replacing: Bool = false, dryRun: Bool = false,
    progress: ProgressHandler? = nil
  ) async throws -> ImportSummary {
    try await offload {
      try self.importNeuroGuide(
        at: directory, masterKey: masterKey, replacing: replacing, dryRun: dryRun, progress: progress)
    }
  }

  /// Imports with only the commonest of the ``ImportOptions``, which describe each.
  @discardableResult
  public func importRecords(
    from sources: [InputSource], key: String? = nil, format: RecordFormat? = nil, replacing: Bool = false,
    dryRun: Bool = false, progress: ProgressHandler? = nil
  ) async throws -> ImportSummary {
    try await offload {
      try self.importRecords(
        from: sources, key: key, format: format, replacing: replacing, dryRun: dryRun, progress: progress)
    }
  }

  /// Imports JSON Lines, JSON, CSV, TSV and `.xlsx` workbooks, also through gzip.
  @discardableResult
  public func importRecords(
    from sources: [InputSource], options: ImportOptions, progress: ProgressHandler? = nil
  ) async throws -> ImportSummary {
    try await offload { try self.importRecords(from: sources, options: options, progress: progress) }
  }

  /// What the catalog knows of a record, or nil if there is none.
  public func info(forKey key: String) async throws -> RecordInfo? {
    try await offload { try self.info(forKey: key) }
  }

  /// Examines a record's file. Damage is reported in the result, not thrown.
  public func inspect(key: String) async throws -> Inspection {
    try await offload { try self.inspect(key: key) }
  }

  /// The records whose keys start with `prefix`, in byte order. For the next page, pass the last key as `after`.
  public func list(withPrefix prefix: String = "", after key: String? = nil, limit: Int? = nil) async throws
    -> [RecordInfo]
  {
    try await offload { try self.list(withPrefix: prefix, after: key, limit: limit) }
  }

  /// A stored file's bytes in memory, or those in `range`, at the cost of that range. Nil if there is no record.
  public func loadFile(forKey key: String, range: Range<Int>? = nil, revision: UInt64? = nil) async throws
    -> Data?
  {
    try await offload { try self.loadFile(forKey: key, range: range, revision: revision) }
  }

  /// What `erase(_:)` would take now. It changes nothing, and throws what that would for a missing key or a hold.
  public func planErasure(_ request: ErasureRequest) async throws -> ErasurePlan {
    try await offload { try self.planErasure(request) }
  }

  /// Streams a stored file's bytes, or those in `range`, in bounded memory. Each chunk is authenticated before
  /// any of it is handed over, and a destination file appears only if all were.
  @discardableResult
  public func readFile(
    forKey key: String, range: Range<Int>? = nil, revision: UInt64? = nil, to destination: OutputDestination,
    progress: ProgressHandler? = nil
  ) async throws -> StoredFile {
    try await offload {
      try self.readFile(forKey: key, range: range, revision: revision, to: destination, progress: progress)
    }
  }

  /// The record with its revision and document, or nil if there is none.
  public func record(forKey key: String) async throws -> Record? {
    try await offload { try self.record(forKey: key) }
  }

  /// The record as it was at a time. Nil if it was absent then, or if history does not have that version.
  public func record(forKey key: String, at time: Date) async throws -> Record? {
    try await offload { try self.record(forKey: key, at: time) }
  }

  /// The version of a record that had this revision, or nil if history does not have it. It is logged as any read is.
  public func record(forKey key: String, revision: UInt64) async throws -> Record? {
    try await offload { try self.record(forKey: key, revision: revision) }
  }

  /// Saves an old version again, as a new revision, and returns that. By default it is the version before the
  /// last change, so this undoes an overwrite or a deletion.
  @discardableResult
  public func revert(forKey key: String, toRevision revision: UInt64? = nil) async throws -> UInt64 {
    try await offload { try self.revert(forKey: key, toRevision: revision) }
  }

  /// Stores a file of any size as the record under `key`, streaming it in bounded memory. It appears whole or
  /// not at all, and other writers go on meanwhile. The first one moves the store to format 2.
  @discardableResult
  public func saveFile(
    from source: InputSource, forKey key: String, name: String? = nil, type: String? = nil,
    ifRevision revision: UInt64? = nil, progress: ProgressHandler? = nil
  ) async throws -> StoredFile {
    try await offload {
      try self.saveFile(
        from: source, forKey: key, name: name, type: type, ifRevision: revision, progress: progress)
    }
  }

  /// Counts and measures the records that a query would return, in groups. See ``Summary``.
  public func summarize(_ query: Query, as summary: Summary) async throws -> QueryResults<Summary.Group> {
    try await offload { try self.summarize(query, as: summary) }
  }
}

extension SecureStore {
  /// Acknowledges every entry that `verifyAudit()` finds missing or outside the chain, and logs a
  /// flagged entry. From then on they are listed as gaps, and are no longer problems.
  @discardableResult
  public func acceptAuditGaps() async throws -> [AuditGap] {
    try await offload { try self.acceptAuditGaps() }
  }

  /// Places a legal hold, which takes effect at once in every process. The first one moves the store to format 2.
  public func addHold(_ hold: Hold) async throws {
    try await offload { try self.addHold(hold) }
  }

  /// Adds an index and fills it, in one transaction. False if the very same index exists already, so an
  /// app can call this at every start.
  @discardableResult
  public func addIndex(_ index: Index) async throws -> Bool {
    try await offload { try self.addIndex(index) }
  }

  /// Adds a slot that a new random code opens, and returns the code, which is stored nowhere. Give it as the
  /// passphrase: case, spaces, dashes and look-alike characters do not matter.
  public func addRecoverySlot(label: String? = nil) async throws -> (slot: Slot, code: Secret) {
    try await offload { try self.addRecoverySlot(label: label) }
  }

  /// Adds a way to open the key file. It is proved to open before it counts.
  @discardableResult
  public func addSlot(_ slot: NewSlot) async throws -> Slot {
    try await offload { try self.addSlot(slot) }
  }

  /// Adds a way to open the key file, with a label that `slots()` gives back.
  @discardableResult
  public func addSlot(_ slot: NewSlot, label: String?) async throws -> Slot {
    try await offload { try self.addSlot(slot, label: label) }
  }

  /// Repeats an exported list of erasures here, in one transaction. It takes the records that were meant, with
  /// their later edits up to the erasure, and spares a newer record under the same key. Twice is harmless.
  @discardableResult
  public func applyErasures(from source: InputSource) async throws -> ErasureReport {
    try await offload { try self.applyErasures(from: source) }
  }

  /// The entries of the audit log that match, oldest first. Only batches whose time span overlaps the
  /// query's are read. The query itself is logged, after the entries that it sees.
  public func auditEntries(matching query: AuditQuery = AuditQuery(), limit: Int? = nil) async throws
    -> [AuditEntry]
  {
    try await offload { try self.auditEntries(matching: query, limit: limit) }
  }

  /// Writes one snapshot of the records, accounts, indexes and audit log as an age file, while writers go on.
  public func backup(
    to destination: OutputDestination, for protection: BackupProtection, progress: ProgressHandler? = nil
  ) async throws -> BackupSummary {
    try await offload { try self.backup(to: destination, for: protection, progress: progress) }
  }

  /// Replaces a passphrase slot: the one named, or else the one that opened the store, or the only one.
  @discardableResult
  public func changePassphrase(to passphrase: Secret, slot name: String? = nil) async throws -> Slot {
    try await offload { try self.changePassphrase(to: passphrase, slot: name) }
  }

  /// Reads a backup to its end as a restore would, and writes nothing.
  public static func checkBackup(
    _ source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil,
    progress: ProgressHandler? = nil
  ) async throws -> BackupSummary {
    try await offload {
      try self.checkBackup(source, secret: secret, expectedSHA256: expectedSHA256, progress: progress)
    }
  }

  /// Looks for damage, a rotation that is due, a stale backup, flagged events, and a lack of space or inodes.
  /// It reads the whole store, as `verify(progress:)` does, and changes nothing.
  public func checkHealth(
    maximumBackupAge: Duration? = nil, flaggedSince: Date? = nil, progress: ProgressHandler? = nil
  ) async throws -> HealthReport {
    try await offload {
      try self.checkHealth(maximumBackupAge: maximumBackupAge, flaggedSince: flaggedSince, progress: progress)
    }
  }

  /// Makes a new store and its key file, whose first slot is `slot`. It replaces neither a store nor a
  /// key, and of two calls at once exactly one succeeds. `masterKey` brings 32 bytes of one's own.
  public static func create(
    at directory: URL, keyFile: URL? = nil, slot: NewSlot = .file, masterKey: Secret? = nil,
    options: StoreOptions = StoreOptions()
  ) async throws -> SecureStore {
    try await offload {
      try self.create(at: directory, keyFile: keyFile, slot: slot, masterKey: masterKey, options: options)
    }
  }

  /// Removes a store, its key file and its anchors for good, even if the store is damaged. Returns the
  /// files that it left because the store did not write them.
  @discardableResult
  public static func destroy(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    async throws -> [String]
  {
    try await offload { try self.destroy(at: directory, keyFile: keyFile, options: options) }
  }

  /// Finds out what a store needs, even one that does not open. It writes nothing.
  public static func diagnose(at directory: URL, keyFile: URL? = nil, options: StoreOptions = StoreOptions())
    async throws -> Diagnosis
  {
    try await offload { try self.diagnose(at: directory, keyFile: keyFile, options: options) }
  }

  /// Removes the old versions whose time is up, and returns how many. An open store does so by itself each hour.
  @discardableResult
  public func expireHistory() async throws -> Int {
    try await offload { try self.expireHistory() }
  }

  /// Writes the matching entries out, oldest first and in bounded memory. The export is logged first.
  public func exportAudit(
    matching query: AuditQuery = AuditQuery(), to destination: OutputDestination,
    format: AuditFormat = .jsonLines
  ) async throws {
    try await offload { try self.exportAudit(matching: query, to: destination, format: format) }
  }

  /// Writes every erasure that the store has made or applied, as JSON Lines, and returns how many there are.
  /// The list has keys and user ids in plain text, and no content. Keep it beside the backups.
  @discardableResult
  public func exportErasures(to destination: OutputDestination) async throws -> Int {
    try await offload { try self.exportErasures(to: destination) }
  }

  /// Calls `body` with each matching entry, oldest first and in bounded memory. The query itself is logged.
  public func forEachAuditEntry(
    matching query: AuditQuery = AuditQuery(), _ body: @escaping @Sendable (AuditEntry) throws -> Void
  ) async throws {
    try await offload { try self.forEachAuditEntry(matching: query, body) }
  }

  /// Removes from the key file the keys that rotation retired, and returns their generations. Older
  /// copies of the store's directory can then never be read. Backups are not affected.
  @discardableResult
  public func forgetRetiredKeys() async throws -> [Int] {
    try await offload { try self.forgetRetiredKeys() }
  }

  /// The prefixes that have history, in order.
  public func historyRules() async throws -> [HistoryRule] {
    try await offload { try self.historyRules() }
  }

  /// Every hold, by name, also those whose time has passed.
  public func holds() async throws -> [Hold] {
    try await offload { try self.holds() }
  }

  /// The indexes, in the order of their names.
  public func indexes() async throws -> [Index] {
    try await offload { try self.indexes() }
  }

  /// Finds which record a file of the store's directory holds, and examines it. Of a path, only the
  /// last part counts.
  public func inspect(file path: String) async throws -> Inspection {
    try await offload { try self.inspect(file: path) }
  }

  /// Keeps, for `days`, each version that is overwritten or deleted under `prefix`. Calling it again changes
  /// the number of days, also for the versions that there are. The first call moves the store to format 2.
  public func keepHistory(withPrefix prefix: String, days: Int) async throws {
    try await offload { try self.keepHistory(withPrefix: prefix, days: days) }
  }

  /// Writes an entry to the audit log, durably. It does not wait for a transaction.
  public func log(_ event: AuditEvent) async throws {
    try await offload { try self.log(event) }
  }

  /// Brings the records to `version` of the app's model by running `body`, unless they are there already.
  /// It is one transaction over every owner's records, and of several processes exactly one runs it.
  @discardableResult
  public func migrate(to version: Int, _ body: @escaping @Sendable (Migration) throws -> Void) async throws
    -> Bool
  {
    try await offload { try self.migrate(to: version, body) }
  }

  /// Opens the store in `directory`, recovering it first if it was not closed.
  public static func open(
    at directory: URL, keyFile: URL? = nil, createIfMissing: Bool = false,
    options: StoreOptions = StoreOptions()
  ) async throws -> SecureStore {
    try await offload {
      try self.open(at: directory, keyFile: keyFile, createIfMissing: createIfMissing, options: options)
    }
  }

  /// The same as `pruneAuditEntries(before:archivingTo:)`, but it returns only what went of this device's log.
  @discardableResult
  public func pruneAudit(before date: Date, archivingTo archive: OutputDestination?) async throws -> AuditGap?
  {
    try await offload { try self.pruneAudit(before: date, archivingTo: archive) }
  }

  /// Removes the oldest batches of the audit log, as far as all their entries are from before `date`.
  /// It prunes this device's log and those that sync brought, and the newest batch of each always stays.
  /// The pruned range is recorded as a gap, so the chain still verifies.
  @discardableResult
  public func pruneAuditEntries(before date: Date, archivingTo archive: OutputDestination?) async throws
    -> AuditPruning?
  {
    try await offload { try self.pruneAuditEntries(before: date, archivingTo: archive) }
  }

  /// Releases a hold. The old versions that only it kept go at once.
  public func removeHold(named name: String) async throws {
    try await offload { try self.removeHold(named: name) }
  }

  /// Removes an index. The records stay as they are.
  public func removeIndex(named name: String) async throws {
    try await offload { try self.removeIndex(named: name) }
  }

  /// Removes a slot, named by its id or, if it is the only one of its kind, by that. The last one stays.
  /// Whoever held it may have kept the current key, so rotate afterwards.
  @discardableResult
  public func removeSlot(_ name: String) async throws -> Slot {
    try await offload { try self.removeSlot(name) }
  }

  /// Carries out a plan. What it drops is moved aside, never deleted, and with a wrong key it does nothing.
  /// Rebuilding and accepting a rollback need the store closed everywhere.
  @discardableResult
  public static func repair(
    at directory: URL, keyFile: URL? = nil, plan: RepairPlan, options: StoreOptions = StoreOptions()
  ) async throws -> RepairReport {
    try await offload { try self.repair(at: directory, keyFile: keyFile, plan: plan, options: options) }
  }

  /// Makes a new store from a backup, and applies a list of erasures to it before it can be read. What that did
  /// is in ``BackupSummary/erasures``.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, erasures: InputSource?,
    to directory: URL, keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) async throws -> (store: SecureStore, backup: BackupSummary) {
    try await offload {
      try self.restore(
        from: source, secret: secret, expectedSHA256: expectedSHA256, erasures: erasures, to: directory,
        keyFile: keyFile, slot: slot, options: options, progress: progress)
    }
  }

  /// Makes a new store, with a new id and a new key, from a backup. If it fails, it leaves neither behind.
  public static func restore(
    from source: InputSource, secret: BackupSecret, expectedSHA256: String? = nil, to directory: URL,
    keyFile: URL? = nil, slot: NewSlot = .file, options: StoreOptions = StoreOptions(),
    progress: ProgressHandler? = nil
  ) async throws -> (store: SecureStore, backup: BackupSummary) {
    try await offload {
      try self.restore(
        from: source, secret: secret, expectedSHA256: expectedSHA256, to: directory, keyFile: keyFile,
        slot: slot, options: options, progress: progress)
    }
  }

  /// Brings records from a backup into this store, stored files with their bytes, in one logged transaction.
  /// Nothing commits before the whole backup is checked, and other writers wait meanwhile. With an owner, a private
  /// record of that key comes too.
  @discardableResult
  public func restoreRecords(
    _ keys: [String], ownedBy owner: UUID? = nil, from source: InputSource, secret: BackupSecret,
    options: RestoreOptions = RestoreOptions(), progress: ProgressHandler? = nil
  ) async throws -> RestoredRecords {
    try await offload {
      try self.restoreRecords(
        keys, ownedBy: owner, from: source, secret: secret, options: options, progress: progress)
    }
  }

  /// Makes a new master key and re-encrypts every file, while the store stays in use. Revisions do not
  /// change.
  @discardableResult
  public func rotate(progress: ProgressHandler? = nil) async throws -> Rotation {
    try await offload { try self.rotate(progress: progress) }
  }

  /// The version of the app's model that the records are at; 0 if the store was never migrated.
  public func schemaVersion() async throws -> Int {
    try await offload { try self.schemaVersion() }
  }

  /// The ways in which the key file can be opened.
  public func slots() async throws -> [Slot] {
    try await offload { try self.slots() }
  }

  /// The store's size and the state of its keys. It reads no record.
  public func status() async throws -> StoreStatus {
    try await offload { try self.status() }
  }

  /// Keeps no more versions under `prefix`. Those that there are stay until their days have passed.
  public func stopHistory(withPrefix prefix: String) async throws {
    try await offload { try self.stopHistory(withPrefix: prefix) }
  }

  /// Opens the key file again after `lock()`. If that fails the store stays locked.
  public func unlock(credentials: Credentials = Credentials()) async throws {
    try await offload { try self.unlock(credentials: credentials) }
  }

  /// Checks the integrity of the whole store: the journal, the catalog, every encrypted file, the audit log
  /// and the indexes. It reads them from the disk on all cores, while the store stays in use, and repairs
  /// nothing.
  public func verify(progress: ProgressHandler? = nil) async throws -> Verification {
    try await offload { try self.verify(progress: progress) }
  }

  /// Checks that every entry of the audit log is there, in order and in the hash chain, up to the end
  /// that the catalog's head names. `verify(progress:)` includes this.
  public func verifyAudit() async throws -> AuditVerification {
    try await offload { try self.verifyAudit() }
  }
}
