import Primitives

/// Writes a large transaction's files, not yet fsynced, on a second thread while the first seals the next ones.
final class FileStream: @unchecked Sendable {
  private let fileWriter: FileWriter
  private let smallestBackgroundBatch: Int
  private let system: any FileSystem
  private var writing: (any BackgroundWork)?
  /// Every file handed over, whether or not it has been written yet.
  private(set) var files: [FileID] = []
  /// The batch that may not be on the disk yet.
  private(set) var lastBatch: [SealedFile] = []

  init(for handle: Handle) {
    fileWriter = handle.fileWriter
    system = handle.layout.store.system
    smallestBackgroundBatch = handle.tuning.smallestBackgroundBatch
  }

  /// A failure may show only at the next call.
  func write(_ batch: [SealedFile]) throws {
    try finish()
    files += batch.lazy.map(\.id)
    lastBatch = batch
    let work: @Sendable () throws -> Void = { [fileWriter] in for file in batch { try fileWriter.write(file) }
    }
    guard batch.count >= smallestBackgroundBatch else { return try work() }
    writing = system.startInBackground(work)
  }

  func finish() throws { try writing?.wait() }
}
