import Primitives

/// Writes new entity and page files, without an fsync.
///
/// Renaming a dead file and writing over it costs about half of removing one and creating another. A
/// reader that still has it open fails to authenticate it, and then finds that the catalog has moved on.
struct FileWriter: Sendable {
  /// The disk takes a file this large while the next one is sealed.
  private static let earlyWriteBackBytes: Int = 512 << 10

  let layout: Layout
  let deadFiles: DeadFiles

  /// A failure leaves no such file.
  func write(_ file: SealedFile, as kind: FileID.Kind = .entity) throws {
    let (directory, name) = (layout.directory(of: kind), file.id.name(kind))
    guard let spare = takeSpare(kind, size: file.bytes.count, renamingTo: name) else {
      let created = try directory.create(name, holding: file.bytes)
      if file.bytes.count >= Self.earlyWriteBackBytes { created.startWriteBack(of: 0..<file.bytes.count) }
      return
    }
    do { try spare.write(file.bytes) } catch {
      try? directory.remove(name)
      throw error
    }
  }

  private func takeSpare(_ kind: FileID.Kind, size: Int, renamingTo name: String) -> File? {
    guard let oldName = deadFiles.takeSpare(kind, size: size)?.id.name(kind) else { return nil }
    let directory = layout.directory(of: kind)
    // A second link is somebody's copy of the store, which must keep its bytes.
    if let file = try? directory.open(oldName, for: .updating), let status = try? file.status(),
      status.kind == .file, status.linkCount == 1, status.size == size, status.permissions == 0o600,
      (try? directory.rename(oldName, to: name, replacing: true)) != nil
    {
      return file
    }
    try? directory.remove(oldName)
    return nil
  }
}
