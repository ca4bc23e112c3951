import Primitives

/// Writes a large transaction's files, not yet fsynced, on a second thread while the first seals the next ones.
final class FileStream {
  private let handle: Handle
  private var writing: FileBatch?
  /// The batch that may not be on the disk yet.
  private(set) var lastBatch: [SealedFile] = []

  init(for handle: Handle) { self.handle = handle }

  /// A failure may show only at the next call.
  func write(_ batch: [SealedFile]) throws {
    try finish()
    lastBatch = batch
    writing = FileBatch.start(batch, in: handle)
    if writing == nil { for file in batch { try handle.fileWriter.write(file) } }
  }

  func finish() throws { try writing?.finish() }
}
