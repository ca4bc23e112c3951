import FoundationEssentials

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
  /// Receives problems that fail no call, such as a key file that others can read or a checkpoint that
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
