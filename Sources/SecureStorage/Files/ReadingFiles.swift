import FoundationEssentials

extension RecordStore {
  /// What the manifest of the stored file under `key` says, or nil if there is no record.
  ///
  /// - Throws: `typeMismatch` if the record is no stored file.
  public func fileInfo(forKey key: String) throws -> StoredFile? {
    try snapshot { try $0.fileInfo(forKey: key) }
  }

  /// A stored file's bytes in memory, or those in `range`, at the cost of that range. Nil if there is no record.
  ///
  /// The part of a range that lies past the end is left out. `revision` picks a version from history.
  public func loadFile(forKey key: String, range: Range<Int>? = nil, revision: UInt64? = nil) throws -> Data?
  {
    try snapshot { try $0.loadFile(forKey: key, range: range, revision: revision) }
  }

  /// Streams a stored file's bytes, or those in `range`, in bounded memory. Each chunk is authenticated before
  /// any of it is handed over, and a destination file appears only if all were.
  ///
  /// ```swift
  /// try store.readFile(forKey: "Video/3", to: .file(copy))
  /// ```
  ///
  /// - Throws: `recordNotFound`; `typeMismatch` if the record is no stored file; or `recordDamaged` if a chunk
  ///   is missing, altered or out of place.
  @discardableResult
  public func readFile(
    forKey key: String, range: Range<Int>? = nil, revision: UInt64? = nil, to destination: OutputDestination,
    progress: ProgressHandler? = nil
  ) throws -> StoredFile {
    try snapshot { snapshot in
      guard let file = try snapshot.openFile(forKey: key, revision: revision) else {
        throw StoreError.recordNotFound(key)
      }
      try destination.write(from: snapshot.opened) { try file.read(range, to: $0, progress: progress) }
      return file.info
    }
  }
}

extension Snapshot {
  /// What the manifest of the stored file under `key` says, or nil if there is no record.
  public func fileInfo(forKey key: String) throws -> StoredFile? {
    try openFile(forKey: key, revision: nil)?.info
  }

  /// A stored file's bytes in memory, or those in `range`. Nil if there is no record.
  public func loadFile(forKey key: String, range: Range<Int>? = nil, revision: UInt64? = nil) throws -> Data?
  {
    guard let file = try openFile(forKey: key, revision: revision) else { return nil }
    var data = Data()
    try file.read(range, to: ClosureSink { data.append(contentsOf: $0) }, progress: nil)
    return data
  }

  /// The read is logged by the time that this returns.
  package func openFile(forKey key: String, revision: UInt64?) throws -> OpenFile? {
    guard
      let record = try revision.map({ try existingRecord(forKey: key, revision: $0) }) ?? record(forKey: key)
    else { return nil }
    try logReads()
    guard let manifest = FileManifest(Bytes(record.json)) else {
      throw StoreError(
        .typeMismatch, "The record \"\(record.key)\" is not a stored file.", hint: "Read it as a document.",
        key: record.key)
    }
    return OpenFile(
      info: StoredFile(manifest, key: record.key, revision: record.revision),
      content: FileContent(
        id: manifest.content.id, size: manifest.content.size, isPrivate: scope.privateKeys != nil),
      record: scope.storedAddress(of: record.key), snapshot: self)
  }
}

/// A stored file within a snapshot.
package struct OpenFile {
  package let info: StoredFile
  fileprivate let content: FileContent
  fileprivate let record: Address
  fileprivate let snapshot: Snapshot

  package func read(_ wanted: Range<Int>?, to sink: any ByteSink, progress: ProgressHandler?) throws {
    guard wanted?.lowerBound ?? 0 >= 0 else {
      throw StoreError(.invalidArgument, "A range of bytes cannot start below 0.", hint: "Count from 0.")
    }
    let range = (wanted ?? 0..<info.size).clamped(to: 0..<info.size)
    var position = range.lowerBound
    while position < range.upperBound {
      try Cancellation.check()
      // A long read is activity, and ends with its session.
      try snapshot.scope.policy?.admit(isActivity: snapshot.scope.countsAsActivity)
      let (number, start) = position.quotientAndRemainder(dividingBy: FileContent.chunkLength)
      let part = try snapshot.noteDamage { try chunk(number) }.dropFirst(start).prefix(
        range.upperBound - position)
      try part.withUnsafeBytes { try sink.write($0) }
      position += part.count
      progress?(position - range.lowerBound, range.count)
    }
  }

  private func chunk(_ number: Int) throws -> ArraySlice<UInt8> {
    guard let chunk = try content.chunk(number, of: record, in: snapshot.catalog()) else {
      throw StoreError.chunksMissing(of: record)
    }
    return try snapshot.document(of: chunk)
  }
}

extension StoreError {
  package static func chunksMissing(of record: Address) -> StoreError {
    StoreError(
      .recordDamaged, "The stored file \"\(record.key)\" is damaged: some of its chunks are missing.",
      hint: "Bring it back from a backup, store it again, or repair the store.",
      remedies: [.restoreRecord, .planRepair], key: record.key)
  }
}
