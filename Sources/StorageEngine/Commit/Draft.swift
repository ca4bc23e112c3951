import Primitives

/// All that a commit will change, while it is being put together.
struct Draft {
  var changes: ChangeSet = ChangeSet()
  /// Earlier changes that no longer fit in memory.
  private(set) var spilled: SpilledChanges?
  private var spillPages: [StoredFile] = []
  /// Nil for a draft of audit entries alone, which needs no transaction lock.
  var totals: Totals?
  /// The format that the store needs for these changes.
  var format: Int = 1
  var resealsPages: Bool = false
  /// Commits by replacing the head, whatever its size.
  var needsCheckpoint: Bool = false

  /// New files that wait in memory for the commit.
  private(set) var bufferedFiles: [SealedFile] = []
  private var bufferedBytes: Int = 0
  /// Takes the new files once there are too many to hold. Nil until then.
  private(set) var stream: FileStream?
  /// Every file handed to the stream, whether or not it has been written yet.
  private(set) var streamedFiles: FileList = FileList()
  private(set) var deadFiles: FileList = FileList()
  private(set) var sealedBytes: Int = 0
  private var streamedFormat: Int = 1
  private var eventCount: UInt64 = 0

  init(totals: Totals?) { self.totals = totals }

  var layers: [any CatalogLayer] { spilled.map { [changes, $0] } ?? [changes] }

  var isEmpty: Bool { changes.isEmpty && spilled == nil && !needsCheckpoint }

  /// The pages that only this draft names.
  var ownPages: [StoredFile] { spillPages + streamedFiles.pages + deadFiles.pages }

  /// The buffered files, less those that the draft itself replaced.
  var liveFiles: [SealedFile] {
    bufferedFiles.filter { file in !deadFiles.latest.contains { $0.id == file.id } }
  }

  mutating func log(_ event: some LoggedEvent, in handle: Handle) throws {
    for line in try event.entries(defaultActor: handle.configuration.actor, deviceID: handle.deviceID) {
      var key: Bytes = [Keyspace.auditDraft.number]
      key.append(integer: eventCount)
      eventCount += 1
      changes.set(Item(key: key, value: line))
    }
  }

  /// Puts a new file, or with nil nothing, in the place of what the catalog holds at an address.
  mutating func replace(_ old: Entity?, at address: Address, with new: (entry: Entry, file: SealedFile)?) {
    if let file = new?.file {
      sealedBytes += file.bytes.count
      bufferedBytes += file.bytes.count
      bufferedFiles.append(file)
    }
    if let old { deadFiles.append(CollectionOfOne(old.entry.storedFile)) }
    changes.set(Item(key: address.catalogKey, value: new?.entry.encoded ?? []))
    if address.kind == .record {
      totals?.recordCount += (new == nil ? 0 : 1) - (old == nil ? 0 : 1)
      totals?.recordBytes += Int64((new?.entry.size ?? 0) - (old?.entry.size ?? 0))
    } else if address.kind == .setting {
      // Random, so that a cache filled by a transaction that rolled back never matches.
      totals?.settingsTag = UInt64.random(in: 1 ... .max)
    }
  }

  /// Moves files and changes to the disk once there are too many to hold.
  mutating func limitMemory(in handle: Handle) throws {
    // Few keys that are written again and again make few changes, but long lists.
    let listBytes = 2 * deadFiles.latest.count * MemoryLayout<StoredFile>.stride
    let mustSpill = max(changes.byteCount, listBytes) > handle.tuning.spillBytes
    if mustSpill || bufferedBytes > handle.tuning.streamingBytes { try streamFiles(in: handle) }
    guard mustSpill, let generation = totals?.generation else { return }
    let earlier = spilled ?? SpilledChanges(for: handle)
    var writer = TreeWriter(pages: earlier.pages, generation: generation, pageBytes: handle.tuning.pageBytes)
    defer { spillPages += writer.written }
    spilled = try earlier.adding(changes, with: &writer)
    changes = ChangeSet()
    try streamedFiles.moveToDisk(handle.pages, generation: generation)
    try deadFiles.moveToDisk(handle.pages, generation: generation)
  }

  mutating func streamFiles(in handle: Handle) throws {
    if stream == nil || format > streamedFormat {
      try handle.withJournal { [format] writer in
        try writer.upgrade(toFormat: format)
        try writer.writing { $0.shared.isStreaming = true }
      }
      (stream, streamedFormat) = (stream ?? FileStream(for: handle), format)
    }
    streamedFiles.append(
      bufferedFiles.lazy.map { StoredFile(id: $0.id, kind: .entity, size: $0.bytes.count) })
    try stream?.write(bufferedFiles)
    (bufferedFiles, bufferedBytes) = ([], 0)
  }

  /// A new file that may not be on the disk yet.
  func fileInMemory(_ id: FileID) -> SealedFile? {
    bufferedFiles.first { $0.id == id } ?? stream?.lastBatch.first { $0.id == id }
  }
}
