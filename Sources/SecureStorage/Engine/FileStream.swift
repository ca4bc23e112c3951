import Foundation

/// Writes a large transaction's files, unsynced, on a second thread while the first seals the next ones.
final class FileStream: @unchecked Sendable {
  private let deadFiles: DeadFiles
  private let smallestBackgroundBatch: Int
  private let system: any FileSystem
  private var writing: (any BackgroundWork)?
  /// Every file handed over, whether or not it has been written yet.
  private(set) var files: [FileID] = []
  /// The batch that may not be on the disk yet.
  private(set) var lastBatch: [SealedFile] = []

  init(for engine: Engine) {
    deadFiles = engine.deadFiles
    system = engine.layout.store.system
    smallestBackgroundBatch = engine.tuning.smallestBackgroundBatch
  }

  /// A failure may show only at the next call.
  func write(_ batch: [SealedFile]) throws {
    try finish()
    files += batch.lazy.map(\.id)
    lastBatch = batch
    let work: @Sendable () throws -> Void = { [deadFiles] in for file in batch { try deadFiles.write(file) } }
    guard batch.count >= smallestBackgroundBatch else { return try work() }
    writing = system.startInBackground(work)
  }

  func finish() throws { try writing?.wait() }
}
