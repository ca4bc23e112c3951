import FoundationEssentials

extension RecordStore {
  /// Stores a file of any size as the record under `key`, streaming it in bounded memory. It appears whole or
  /// not at all, and other writers go on meanwhile. The first one moves the store to format 2.
  ///
  /// ```swift
  /// try store.saveFile(from: .file(video), forKey: "Video/3", name: "first-steps.mp4", type: "video/mp4")
  /// ```
  ///
  /// `ifRevision` is as for saving a record, and `progress` hears how many bytes have been read.
  ///
  /// - Throws: `limitExceeded` past ``StoredFile/maximumSize``; why the source could not be read; or the errors
  ///   of saving a record. The record is then as it was.
  @discardableResult
  public func saveFile(
    from source: InputSource, forKey key: String, name: String? = nil, type: String? = nil,
    ifRevision revision: UInt64? = nil, progress: ProgressHandler? = nil
  ) throws -> StoredFile {
    let upload = try beginFile(forKey: key, name: name, type: type)
    defer { upload.cancel() }
    let input = try source.open()
    let total = (input as? InputFile)?.size
    var (buffer, done) = (Bytes(repeating: 0, count: 256 << 10), 0)
    while case let count = try buffer.withUnsafeMutableBytes(input.read), count > 0 {
      try buffer[..<count].withUnsafeBytes { try upload.append($0) }
      done += count
      progress?(done, total)
    }
    return try upload.commit(ifRevision: revision)
  }

  /// Begins a stored file that is written piece by piece, or that is to commit together with other changes.
  ///
  /// - Throws: `invalidKey`; `invalidArgument` for a name over 1,024 bytes or a malformed type; or `readOnly`.
  public func beginFile(forKey key: String, name: String? = nil, type: String? = nil) throws -> FileUpload {
    let type = type ?? "application/octet-stream"
    guard name?.utf8.count ?? 0 <= 1024, name?.utf8.contains(where: { $0 < 0x20 }) != true else {
      throw StoreError(
        .invalidArgument, "A file's name has at most 1,024 bytes, and no control character.",
        hint: "Give it another.")
    }
    guard type.utf8.count <= 255, type.contains("/"), type.utf8.allSatisfy({ (0x20..<0x7F).contains($0) })
    else {
      throw StoreError(.invalidArgument, "That is not a media type.", hint: "Write it like image/jpeg.")
    }
    let record: Address = try snapshot { snapshot in
      let address = try snapshot.scope.address(of: key, in: snapshot.catalog())
      try snapshot.scope.requireWritable(address)
      try snapshot.opened.database.requireWritable()
      return address
    }
    try Uploads.removeAbandoned(in: access.store.opened().database)
    return FileUpload(access, record: record, name: name, type: type)
  }

  /// Stores the pieces that a sequence gives as one file, which appears only if the sequence ends without an error.
  @discardableResult
  public nonisolated(nonsending) func saveFile<Pieces: AsyncSequence>(
    from pieces: Pieces, forKey key: String, name: String? = nil, type: String? = nil,
    ifRevision revision: UInt64? = nil, progress: ProgressHandler? = nil
  ) async throws -> StoredFile where Pieces.Element: DataProtocol {
    let upload = try await beginFile(forKey: key, name: name, type: type)
    do {
      var done = 0
      for try await piece in pieces {
        try await upload.append(Data(piece))
        done += piece.count
        progress?(done, nil)
      }
      // A stream ends without an error when its task is cancelled.
      try Task.checkCancellation()
      return try await upload.commit(ifRevision: revision)
    } catch {
      try? await offloadUrgently { upload.cancel() }
      throw error
    }
  }
}
