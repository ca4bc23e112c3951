import Primitives

/// Writes new entity and page files, without an fsync.
///
/// Renaming a dead file and writing over it costs about half of removing one and creating another. A
/// reader that still has it open fails to authenticate it, and then finds that the catalog has moved on.
struct FileWriter: Sendable {
  /// A file this large goes to the disk piece by piece, while the next piece or file is being written.
  private static let earlyWriteBackBytes: Int = 512 << 10
  private static let pieceBytes: Int = 128 << 10

  let layout: Layout
  let deadFiles: DeadFiles

  /// A failure leaves no such file.
  func write(_ file: SealedFile, as kind: FileID.Kind = .entity) throws {
    let (directory, name) = (layout.directory(of: kind), file.id.name(kind))
    let output =
      try takeSpare(kind, size: file.bytes.count, renamingTo: name) ?? directory.open(name, for: .creating)
    do { try file.bytes.withUnsafeBytes { try write($0, to: output) } } catch {
      try? directory.remove(name)
      throw error
    }
  }

  private func write(_ bytes: UnsafeRawBufferPointer, to output: File) throws {
    guard bytes.count >= Self.earlyWriteBackBytes else { return try output.write(bytes) }
    for start in stride(from: 0, to: bytes.count, by: Self.pieceBytes) {
      let piece = start..<min(start + Self.pieceBytes, bytes.count)
      try output.write(UnsafeRawBufferPointer(rebasing: bytes[piece]), at: start)
      output.startWriteBack(of: piece)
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
