import FoundationEssentials

/// A stored file that is being written. Nobody sees it until it is committed, and other writers go on meanwhile.
///
/// ```swift
/// let upload = try store.beginFile(forKey: "Scan/7", name: "knee.dcm", type: "application/dicom")
/// for piece in pieces { try upload.append(piece) }
/// try store.transaction { transaction in
///   try transaction.save(upload)
///   try transaction.save(report, forKey: "Report/7")
/// }
/// ```
///
/// One that is cancelled or released without a commit leaves nothing behind. Neither does a crash, once the
/// store has been opened again.
public final class FileUpload: Sendable {
  private struct State {
    /// The chunks that are not in the store yet. Only the last may be short.
    var pending: [Bytes] = []
    var storedCount: Int = 0
    var size: Int = 0
    /// Of the chunks that are stored.
    var digest: SHA256 = SHA256()
    /// Held from the first stored chunk on.
    var claim: Claim?
    /// False once it is saved, cancelled, or has lost bytes to a failure.
    var takesMore: Bool = true
    var isBroken: Bool = false
  }

  /// The record's key, in NFC.
  public var key: String { record.key }

  private let access: StoreAccess
  private let record: Address
  private let name: String?
  private let type: String
  private let id: String = Random.bytes(16).hex
  private let state: Locked<State> = Locked(State())

  init(_ access: StoreAccess, record: Address, name: String?, type: String) {
    self.access = access
    self.record = record
    self.name = name
    self.type = type
  }

  deinit { cancel() }

  private var chunks: Address { FileContent.prefix(id: id, of: record) }

  /// Adds bytes at the end. After a failure the upload is of no more use.
  ///
  /// - Throws: `limitExceeded` past ``StoredFile/maximumSize``, or the errors of a transaction.
  public func append(_ data: Data) throws { try data.withUnsafeBytes { try append($0) } }

  /// Makes the file the record under its key, durably and whole. `ifRevision` is as for saving a record.
  @discardableResult
  public func commit(ifRevision revision: UInt64? = nil) throws -> StoredFile {
    let file = try access.transaction { try $0.save(self, ifRevision: revision) }
    state.withLock { $0 = State(takesMore: false, isBroken: true) }
    return file
  }

  /// Removes what was written, unless it is committed. If that fails, the next upload or opening does it.
  public func cancel() {
    let wasStored: Bool = state.withLock { state in
      defer { state = State(takesMore: false, isBroken: true) }
      return state.claim != nil
    }
    guard wasStored, let database = try? access.store.opened().database else { return }
    try? Cancellation.ignoringTask { try Uploads.removeAbandoned(in: database) }
  }

  package func append(_ bytes: UnsafeRawBufferPointer) throws {
    try state.withLock { state in
      guard state.takesMore else { throw Self.isOver }
      (state.takesMore, state.isBroken) = (false, true)
      guard bytes.count <= StoredFile.maximumSize - state.size else {
        throw StoreError(.limitExceeded, "A stored file may have at most 1 TiB.", hint: "Split it.", key: key)
      }
      var rest = bytes
      while !rest.isEmpty {
        if state.pending.last?.count ?? FileContent.chunkLength == FileContent.chunkLength {
          if state.pending.count == access.store.options.tuning.uploadBatchCount { try storePending(&state) }
          state.pending.append([])
          state.pending[state.pending.count - 1].reserveCapacity(
            state.size == 0 ? 0 : FileContent.chunkLength)
        }
        let (last, room) = (
          state.pending.count - 1, FileContent.chunkLength - (state.pending.last?.count ?? 0)
        )
        let part = UnsafeRawBufferPointer(rebasing: rest.prefix(room))
        state.pending[last].append(contentsOf: part.assumingMemoryBound(to: UInt8.self))
        state.size += part.count
        rest = UnsafeRawBufferPointer(rebasing: rest.dropFirst(part.count))
      }
      (state.takesMore, state.isBroken) = (true, false)
    }
  }

  /// Hashing takes as long as writing, so it runs beside it.
  private func storePending(_ state: inout State) throws {
    let (digest, hashing) = (Locked(state.digest), Completion())
    inBackground { [pending = state.pending] in
      digest.withLock { for chunk in pending { $0.update(chunk) } }
      hashing.finish(.success(()))
    }
    try access.perform { opened in
      let claim = try state.claim ?? opened.database.claim()
      state.claim = claim
      try opened.database.write { writer in
        try access.scope.policy?.confirmWrite(in: writer.catalog)
        try write(state, in: writer, of: opened)
        try Uploads.begin(chunks, claim: claim, in: writer)
      }
    }
    try hashing.wait()
    (state.digest, state.storedCount) = (digest.withLock { $0 }, state.storedCount + state.pending.count)
    state.pending = []
  }

  private func write(_ state: State, in writer: WriteTransaction, of opened: OpenStore) throws {
    guard try state.storedCount == 0 || Uploads.isUnfinished(chunks, in: writer.catalog) else {
      throw interrupted
    }
    try opened.files.turnOn(in: writer)
    for (index, chunk) in state.pending.enumerated() {
      let address = FileContent.address(ofChunk: state.storedCount + index, id: id, of: record)
      try writer.write(access.scope.privateKeys?.box(chunk, named: address.key) ?? chunk, to: address)
    }
  }

  /// It changes nothing that a second attempt needs, since the transaction may be undone.
  fileprivate func save(in transaction: Transaction, ifRevision revision: UInt64?) throws -> StoredFile {
    guard transaction.opened.database.id == access.store.id, transaction.scope.reaches(record) else {
      throw StoreError(
        .invalidArgument, "The upload was begun for other records than this transaction's.",
        hint:
          "Save it in a transaction of the store or session that began it. If grants have changed since, begin again.",
        key: key)
    }
    try transaction.scope.requireWritable(record)
    try transaction.entity(at: record, expecting: revision)
    return try state.withLock { state in
      guard !state.isBroken else { throw Self.isOver }
      state.takesMore = false
      var digest = state.digest
      for chunk in state.pending { digest.update(chunk) }
      let content = FileContent(id: id, size: state.size, isPrivate: access.scope.privateKeys != nil)
      let manifest = FileManifest(name: name, type: type, sha256: digest.finish().hex, content: content)
      try write(state, in: transaction.writer, of: transaction.opened)
      try Uploads.end(chunks, in: transaction.writer)
      guard try content.isComplete(for: record, in: transaction.catalog()) else { throw interrupted }
      let document =
        try access.scope.privateKeys?.seal(manifest.document, for: record, naming: content)
        ?? manifest.document
      let saved = try document.withUnsafeBytes { try transaction.store($0, at: record, ifRevision: revision) }
      return StoredFile(manifest, key: key, revision: saved)
    }
  }

  private static let isOver: StoreError = StoreError(
    .closed, "The upload was saved or cancelled already, or has failed.", hint: "Begin a new one.")

  private var interrupted: StoreError {
    StoreError(
      .revisionConflict, "What was written of the file \"\(key)\" has been removed meanwhile.",
      hint: "Store the file again.", key: key)
  }
}

extension FileUpload {
  /// Adds bytes at the end.
  public func append(_ data: Data) async throws { try await offload { try self.append(data) } }

  /// Makes the file the record under its key, durably and whole.
  @discardableResult
  public func commit(ifRevision revision: UInt64? = nil) async throws -> StoredFile {
    try await offload { try self.commit(ifRevision: revision) }
  }
}

extension Transaction {
  /// Makes an upload the record under its key, together with this transaction's other changes.
  @discardableResult
  public func save(_ upload: FileUpload, ifRevision revision: UInt64? = nil) throws -> StoredFile {
    try upload.save(in: self, ifRevision: revision)
  }
}
