import Primitives

/// Writes a large transaction's files, not yet fsynced, on a second thread while the first seals the next ones.
final class FileStream {
  private let handle: Handle
  private var writing: FileBatch?
  /// Every file handed over, whether or not it has been written yet.
  private(set) var files: [FileID] = []
  /// The batch that may not be on the disk yet.
  private(set) var lastBatch: [SealedFile] = []

  init(for handle: Handle) { self.handle = handle }

  /// A failure may show only at the next call.
  func write(_ batch: [SealedFile]) throws {
    try finish()
    files += batch.lazy.map(\.id)
    lastBatch = batch
    writing = FileBatch(batch, in: handle)
    if batch.count < handle.tuning.smallestBackgroundBatch { try finish() }
  }

  func finish() throws { try writing?.finish() }
}
