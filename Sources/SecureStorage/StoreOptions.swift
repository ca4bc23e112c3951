import Foundation

/// How a store is opened. The defaults suit most programs.
public struct StoreOptions: Sendable {
  /// Nothing is written, not even the audit log. Works on a write-protected copy.
  public var isReadOnly: Bool
  /// What opens the key file's slots. The store does not keep them.
  public var credentials: Credentials
  /// Where the anchor and login tokens are kept. By default, beside the key file.
  public var stateDirectory: URL?
  /// How long to wait for another writer before failing as busy.
  public var wait: Duration
  /// Who the audit log names as acting. By default, the Unix login.
  public var actor: String?
  /// Whether each read is written to the audit log before it returns. Changes always are.
  public var logsReads: Bool
  /// How `Codable` values become JSON.
  public var coding: RecordCoding
  /// The newest version of the app's model that this app knows. Records that were migrated past it are
  /// refused, at opening and by every later call. With nil any version will do.
  public var schemaVersion: Int?
  /// The source of time.
  public var clock: any StoreClock
  /// Hears of trouble that fails no call, such as a key file that others can read or a checkpoint that
  /// must wait for disk space. It may be called on any thread, and must not call the store.
  public var onWarning: @Sendable (StoreError) -> Void

  package var fileSystem: any FileSystem = LinuxFileSystem()
  package var tuning: Tuning = Tuning()

  /// Makes options; each parameter sets the property of its name.
  public init(
    isReadOnly: Bool = false, credentials: Credentials = Credentials(), stateDirectory: URL? = nil,
    wait: Duration = .seconds(30), actor: String? = nil, logsReads: Bool = false,
    coding: RecordCoding = RecordCoding(), schemaVersion: Int? = nil, clock: any StoreClock = SystemClock(),
    onWarning: @escaping @Sendable (StoreError) -> Void = { _ in }
  ) {
    self.isReadOnly = isReadOnly
    self.credentials = credentials
    self.stateDirectory = stateDirectory
    self.wait = wait
    self.actor = actor
    self.logsReads = logsReads
    self.coding = coding
    self.schemaVersion = schemaVersion
    self.clock = clock
    self.onWarning = onWarning
  }
}

/// Thresholds that change speed and memory, never the format. Tests shrink them to reach every path.
package struct Tuning: Sendable {
  /// The items of a page, leaving room for its header within four blocks.
  package var pageBytes: Int = 16_300
  package var pageCacheBytes: Int = 96 << 20
  /// The journal of a closed store. Half is the reserve that lets reads and deletes commit on a full disk.
  package var journalRestingBytes: Int = 1 << 20
  /// Up to here, a closed journal may keep frames of audit entries.
  package var closedJournalBytes: Int = 64 << 10
  /// A journal this full is checkpointed.
  package var journalLimitBytes: Int = 8 << 20
  /// So is one that holds this many bytes of catalog changes, which bounds how long a checkpoint takes.
  package var overlayLimitBytes: Int = 512 << 10
  /// Past this many bytes of files, a transaction syncs them itself and the journal gets no copies.
  package var streamingBytes: Int = 256 << 10
  /// Fewer streamed files at a time are not worth a second thread.
  package var smallestBackgroundBatch: Int = 32
  /// Past this many bytes of catalog changes, a commit skips the journal and ends as a checkpoint.
  package var largeCommitBytes: Int = 1 << 20
  /// Past this many, a transaction moves its changes from memory to pages of its own.
  package var spillBytes: Int = 24 << 20
  /// More files than this are synced with the whole file system.
  package var syncOneByOneLimit: Int = 16
  package var auditBatchBytes: Int = 128 << 10
  /// Dead files kept to be written over, which is cheaper than removing one and creating another.
  package var spareBytes: Int = 24 << 20
  /// Entities sealed again in one commit.
  package var rotationBatchCount: Int = 512

  package init() {}
}

/// The sizes past which input is refused.
package enum Limits {
  package static let keyBytes: Int = 1024
  package static let documentBytes: Int = 64 << 20
}
