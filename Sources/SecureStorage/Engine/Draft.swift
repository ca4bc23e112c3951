import Foundation

/// All that a commit will change, while it is being put together.
struct Draft {
  var changes: ChangeSet = ChangeSet()
  /// Earlier changes that no longer fit in memory, in pages that only this draft names.
  private(set) var spilled: Tree?
  private(set) var spillPages: [StoredFile] = []
  /// Nil for a draft of audit entries alone, which needs no transaction lock.
  var totals: Totals?
  var resealsPages: Bool = false
  /// Commits by replacing the head, whatever its size.
  var needsCheckpoint: Bool = false

  /// New files that wait in memory for the commit.
  private(set) var bufferedFiles: [SealedFile] = []
  private var bufferedBytes: Int = 0
  /// Takes the new files once there are too many to hold. Nil until then.
  private(set) var stream: FileStream?
  var deadFiles: [StoredFile] = []
  private(set) var sealedBytes: Int = 0
  private var eventCount: UInt64 = 0

  init(totals: Totals) { self.totals = totals }

  init(logging events: [AuditEvent], in engine: Engine) throws {
    for event in events { try log(event, in: engine) }
  }

  var layers: [any CatalogLayer] { spilled.map { [changes, $0] } ?? [changes] }

  var isEmpty: Bool { changes.isEmpty && spilled == nil && !needsCheckpoint }

  /// The buffered files, less those that the draft itself replaced.
  var liveFiles: [SealedFile] {
    bufferedFiles.filter { file in !deadFiles.contains { $0.id == file.id } }
  }

  mutating func log(_ event: AuditEvent, in engine: Engine) throws {
    for line in try AuditLine.drafts(of: event, defaultActor: engine.options.actor, deviceID: engine.deviceID)
    {
      var key: Bytes = [Space.auditDraft.rawValue]
      key.append(integer: eventCount)
      eventCount += 1
      changes.set(Item(key: key, value: line))
    }
  }

  mutating func add(_ file: SealedFile) {
    sealedBytes += file.bytes.count
    bufferedBytes += file.bytes.count
    bufferedFiles.append(file)
  }

  /// Moves files and changes to the disk once there are too many to hold.
  mutating func bound(in engine: Engine) throws {
    let mustSpill = changes.byteCount > engine.tuning.spillBytes
    if mustSpill || bufferedBytes > engine.tuning.streamingBytes { try streamFiles(in: engine) }
    guard mustSpill, let generation = totals?.generation else { return }
    var writer = TreeWriter(pages: engine.pages, generation: generation, pageBytes: engine.tuning.pageBytes)
    writer.keepsDeletions = true
    // Replaced pages stay until the end, since an open cursor may still read them.
    defer { spillPages += writer.written }
    spilled = try writer.apply(changes.items(from: []), to: spilled ?? Tree(root: nil, pages: engine.pages))
    changes = ChangeSet()
  }

  mutating func streamFiles(in engine: Engine) throws {
    if stream == nil {
      try engine.withJournal { try $0.writing { $0.marks.isStreaming = true } }
      stream = FileStream(for: engine)
    }
    try stream?.write(bufferedFiles)
    (bufferedFiles, bufferedBytes) = ([], 0)
  }

  /// A new file that may not be on the disk yet.
  func fileInMemory(_ id: FileID) -> SealedFile? {
    bufferedFiles.first { $0.id == id } ?? stream?.lastBatch.first { $0.id == id }
  }
}
